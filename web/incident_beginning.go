package web

import (
	"context"
	"slices"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
)

// beginning is the two runs between which an incident's present spell began.
type beginning struct {
	regressed bool
	// before is nil if no earlier run could tell.
	first, before *store.Run
	// proven says that before looked for this very fault, and did not find it.
	proven bool
	// newRoute says that before did not have the route that crashes.
	newRoute bool
}

// beginningOf gives nil when no run is known to have begun the incident.
func (s *Server) beginningOf(ctx context.Context, of *incident.Incident, timeline []store.IncidentEvent) (*beginning, error) {
	at := spellStart(timeline)
	if at < 0 {
		return nil, nil
	}
	event := timeline[at]
	began := &beginning{regressed: event.Kind == incident.EventRegressed, first: event.Run, before: event.PreviousRun}
	if began.before == nil {
		return began, nil
	}
	earlier, err := unlessAbsent(s.store.Report(ctx, began.before.ID))
	if err != nil {
		return nil, err
	}
	began.proven = earlier != nil && rulesOut(earlier, of)
	began.newRoute = earlier != nil && of.Kind == incident.KindCrash && lacksRoute(earlier, of.Route)
	if resolver := resolvingRun(timeline[:at]); !began.proven && resolver != nil {
		began.before, began.proven = resolver, true
	}
	return began, nil
}

// spellStart is the index of the latest regression, or else of the opening, or else -1.
func spellStart(timeline []store.IncidentEvent) int {
	for i, event := range slices.Backward(timeline) {
		if event.Kind == incident.EventRegressed && event.Run != nil {
			return i
		}
	}
	return slices.IndexFunc(timeline, func(e store.IncidentEvent) bool { return e.Kind.Begins() && e.Run != nil })
}

// resolvingRun is the run that ended the timeline's last spell, if a run did.
func resolvingRun(timeline []store.IncidentEvent) *store.Run {
	for _, event := range slices.Backward(timeline) {
		if event.Kind == incident.EventResolved {
			return event.Run
		}
		if event.Kind.Begins() {
			break
		}
	}
	return nil
}

// lacksRoute believes only the live router, since the source need not show every route.
func lacksRoute(r *report.Report, name string) bool {
	return slices.ContainsFunc(r.Routes, func(route report.Route) bool { return slices.Contains(route.Sources, report.FromLive) }) &&
		!slices.ContainsFunc(r.Routes, func(route report.Route) bool { return route.Name() == name })
}

// rulesOut says whether a report shows that the incident's fault was absent.
func rulesOut(r *report.Report, of *incident.Incident) bool {
	if crash := of.Evidence.Crash; crash != nil {
		return !of.Intermittent && incident.RulesOutCrash(r, *crash)
	}
	return slices.ContainsFunc(checksIn(r.Answers, report.CheckHeld), func(c report.Check) bool {
		return incident.CheckFingerprint(c) == of.Fingerprint && c.Request == of.Evidence.Check.Request
	})
}
