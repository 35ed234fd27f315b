package incident

import (
	"maps"
	"slices"
	"time"

	"reprobe/engine/report"
)

// Run is what the lifecycle needs to know of a run that has ended.
type Run struct {
	ID, ProjectID int64
	Main, Mobile  bool
	// Began orders runs, since that is when a run took its code.
	Began time.Time
	// Report is nil when Reprobe could not finish.
	Report *report.Report
	// Patch is the verified patch, byte for byte.
	Patch []byte
}

// Update is an incident as a run leaves it. A new one has no ID yet.
type Update struct {
	*Incident
	Events []Event
	// Seen says that the run counts as one of its occurrences.
	Seen     bool
	WasMuted bool
}

// ChangesState says that the run opened, regressed or resolved the incident.
func (u Update) ChangesState() bool {
	return slices.ContainsFunc(u.Events, func(e Event) bool {
		return e.Kind == EventOpened || e.Kind == EventRegressed || e.Kind == EventResolved
	})
}

// Apply gives what a run makes of its project's incidents, and leaves those that it is given as they are.
// known must hold each that has not ended, and each that has one of the report's Fingerprints.
func Apply(known []Incident, run Run, now time.Time) (updates []Update) {
	unseen := map[identity]*Incident{}
	for _, i := range known {
		unseen[i.key()] = &i
	}
	for _, s := range sightings(run.Report) {
		if i := unseen[s.identity]; i != nil || run.Main {
			updates = append(updates, run.saw(i, s, now))
		}
		delete(unseen, s.identity)
	}
	for _, i := range known {
		if unseen[i.key()] != nil && run.mayRecheck(&i) {
			updates = append(updates, run.missed(&i))
		}
	}
	return updates
}

// decides says whether the run's word on the incident is the newest of the main branch.
func (r Run) decides(i *Incident) bool {
	return r.Main && (r.Began.After(i.DecidedAt) || r.Began.Equal(i.DecidedAt) && r.ID > i.DecidedRunID)
}

// mayRecheck keeps a phone's run from speaking for the backend, and the reverse.
func (r Run) mayRecheck(i *Incident) bool {
	return r.decides(i) && !i.State.Ended() && r.Mobile == (i.Kind == KindMobile)
}

func (r Run) saw(i *Incident, s sighting, now time.Time) Update {
	var events []Event
	if i == nil {
		i = &Incident{ProjectID: r.ProjectID, Kind: s.kind, Fingerprint: s.fingerprint, State: Open, FirstSeen: r.Began, OpenSince: r.Began}
		events = append(events, Event{Kind: EventOpened})
	} else if r.Main && r.Began.Before(i.FirstSeen) {
		i.FirstSeen = r.Began
		events = append(events, Event{Kind: EventSeenEarlier})
	}
	if r.decides(i) {
		events = append(events, r.renew(i, s)...)
	}
	i.countOccurrence(r.Began, now)
	return Update{Incident: i, Events: events, Seen: true}
}

// renew takes the run as the newest evidence that the incident is there.
func (r Run) renew(i *Incident, s sighting) (events []Event) {
	if i.State.Ended() {
		i.State, i.OpenSince, i.EndedAt, i.Regressions = Regressed, r.Began, nil, i.Regressions+1
		i.Evidence, i.Patch, i.FixRunID = Evidence{}, nil, nil
		events = append(events, Event{Kind: EventRegressed})
	}
	i.LastSeen, i.DecidedAt, i.DecidedRunID = r.Began, r.Began, r.ID
	i.Unchecked, i.UncheckedRunID = "", nil
	i.describe(s, r.Report)
	if s.fixed() {
		if i.FixRunID == nil {
			events = append(events, Event{Kind: EventFixVerified})
		}
		i.FixRunID, i.Patch = &r.ID, r.Patch
		i.Evidence.Assumes, i.Evidence.Review = r.Report.Assumes, r.Report.Review
	}
	return events
}

func (r Run) missed(i *Incident) Update {
	update := Update{Incident: i, WasMuted: i.State == Muted}
	result, why := i.recheck(r.Report)
	if result != report.RecheckNotChecked {
		i.DecidedAt, i.DecidedRunID = r.Began, r.ID
	}
	if result == report.RecheckCleared {
		i.end(Resolved, r.Began)
		update.Events = []Event{{EventResolved, why}}
		return update
	}
	if i.Unchecked != why {
		update.Events = []Event{{EventNotRechecked, why}}
	}
	i.Unchecked, i.UncheckedRunID = why, &r.ID
	return update
}

func (i *Incident) countOccurrence(at, now time.Time) {
	days := map[string]int{}
	maps.Copy(days, i.RecentDays)
	days[at.UTC().Format(time.DateOnly)]++
	oldest := now.AddDate(0, 0, -recentDayCount).Format(time.DateOnly)
	maps.DeleteFunc(days, func(day string, _ int) bool { return day < oldest })
	i.Occurrences, i.RecentDays = i.Occurrences+1, days
}
