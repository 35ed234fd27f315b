package engine

import (
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/repair"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

const (
	maxErrorBytes = 4000
	// maxAlso bounds the further failures that a strategy is shown.
	maxAlso = 40
)

// problem gathers what the strategies need of a crash, which shows as now on top of the base patch.
func (m *fixer) problem(original, now crash.Finding, base patch) repair.Problem {
	examiner := m.examinerFor(base)
	problem := repair.Problem{
		Failure: failureOf(examiner, now), Project: examiner.Project, Secrets: m.masker.Values(),
		Listed: original.Exchange.Step.Intent.Existing,
	}
	problem.Crash.Steps = original.Crash.Steps
	for _, transcript := range m.explored.Transcripts {
		for _, x := range transcript.Exchanges {
			if x.Route == original.Crash.Route && x.Accepted() {
				problem.Accepted = append(problem.Accepted, x.Sent)
			}
		}
	}
	for _, x := range now.Exchange.Transcript.Exchanges[:now.Exchange.Position] {
		if !x.Sent.HasSafeMethod() && x.Accepted() {
			problem.Earlier = append(
				problem.Earlier,
				repair.Failure{Crash: report.Crash{Route: x.Route}, Sent: x.Sent, Handler: examiner.Handler(x.Route)},
			)
		}
	}
	for _, x := range m.alike(original, base) {
		failure := failureOf(examiner, examiner.Diagnose(x))
		if len(base.changes) > 0 {
			// The patch so far has moved lines. The cause is the same, and so is its place.
			failure.Crash.Frames = slices.Clone(now.Crash.Frames)
			for i := range failure.Crash.Frames {
				failure.Crash.Frames[i].Column = 0
			}
		}
		problem.Also = append(problem.Also, failure)
	}
	return problem
}

// alike lists the other failures of a crash's cause and, while their lines are still true, of its route.
func (m *fixer) alike(f crash.Finding, base patch) []*execute.Exchange {
	failures := append([]*execute.Exchange{f.Exchange}, f.Also...)
	for _, other := range m.findings {
		if len(base.changes) == 0 && other.Key() != f.Key() && other.Crash.Route == f.Crash.Route {
			failures = append(append(failures, other.Exchange), other.Also...)
		}
	}
	return failures[1:min(len(failures), maxAlso)]
}

func failureOf(examiner crash.Examiner, f crash.Finding) repair.Failure {
	failure := repair.Failure{Crash: f.Crash, Sent: f.Exchange.Sent, Handler: examiner.Handler(f.Crash.Route)}
	if title := f.Error.Title(); title != "" {
		failure.Crash.Error = title[:min(len(title), maxErrorBytes)]
	}
	return failure
}
