package web

import (
	"slices"
	"time"

	"reprobe/engine/report"
	"reprobe/store"
)

// phaseStatus is also the phase's CSS class.
type phaseStatus string

const (
	phaseWaiting phaseStatus = "waiting"
	phaseRunning phaseStatus = "running"
	phaseDone    phaseStatus = "done"
	phaseStopped phaseStatus = "stopped"
)

type phaseView struct {
	phase       report.Phase
	label, text string
	status      phaseStatus
	// took adds up every time that the run was in the phase.
	took time.Duration
}

type progressView struct {
	phases    []phaseView
	routes    []report.Route
	crashes   []report.Crash
	restarted bool
	lastSeq   int
}

func waitingPhases() []phaseView {
	waiting := func(phase report.Phase, label string) phaseView {
		return phaseView{phase: phase, label: label, status: phaseWaiting}
	}
	return []phaseView{
		waiting(report.PhaseCopy, "Copy"), waiting(report.PhaseInstall, "Install"), waiting(report.PhaseBoot, "Boot"),
		waiting(report.PhaseRoutes, "Find routes"), waiting(report.PhaseProbe, "Probe"), waiting(report.PhaseReproduce, "Reproduce"),
		waiting(report.PhaseDraft, "Draft expectations"), waiting(report.PhasePropose, "Propose a fix"), waiting(report.PhaseReview, "Review"),
		waiting(report.PhaseVerify, "Verify"), waiting(report.PhaseAudit, "Try the audit's fixes"),
	}
}

// progressOf replays a run's events, from its last restart on.
func progressOf(run *store.Run, events []store.RunEvent) progressView {
	var p progressView
	start := 0
	for i, event := range events {
		p.lastSeq = event.Seq
		if event.Kind == store.EventRestart {
			start, p.restarted = i, true
		}
	}
	p.phases, p.routes, p.crashes = phasesOf(run, events[start:]), routesOf(events[start:]), crashesOf(events[start:])
	return p
}

func phasesOf(run *store.Run, events []store.RunEvent) []phaseView {
	phases := waitingPhases()
	var current *phaseView
	var since time.Time
	for _, event := range events {
		i := slices.IndexFunc(phases, func(p phaseView) bool { return p.phase == event.Phase })
		if event.Kind != report.EventPhase || i < 0 {
			continue
		}
		if current != nil {
			current.status, current.took = phaseDone, current.took+event.At.Sub(since)
		}
		current, since = &phases[i], event.At
		current.status, current.text = phaseRunning, event.Text
	}
	if run.FinishedAt == nil {
		return phases
	}
	if current != nil {
		current.status, current.took = phaseDone, current.took+run.FinishedAt.Sub(since)
		if run.State != store.Done || run.Verdict == report.NoRun {
			current.status = phaseStopped
		}
	}
	return slices.DeleteFunc(phases, func(p phaseView) bool { return p.status == phaseWaiting })
}

func routesOf(events []store.RunEvent) (routes []report.Route) {
	place := map[string]int{}
	for _, event := range events {
		if event.Kind != report.EventRoute || event.Route == nil {
			continue
		}
		if i, known := place[event.Route.Name()]; known {
			routes[i] = *event.Route
		} else {
			place[event.Route.Name()], routes = len(routes), append(routes, *event.Route)
		}
	}
	return routes
}

func crashesOf(events []store.RunEvent) (crashes []report.Crash) {
	for _, event := range events {
		if event.Kind != report.EventCrash || event.Crash == nil {
			continue
		}
		if i := slices.IndexFunc(crashes, func(c report.Crash) bool { return c.Fingerprint == event.Crash.Fingerprint }); i >= 0 {
			crashes[i] = *event.Crash
		} else {
			crashes = append(crashes, *event.Crash)
		}
	}
	return crashes
}
