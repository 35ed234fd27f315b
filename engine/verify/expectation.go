package verify

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// Broken lists the declared checks that the code as given breaks.
func (v *Verifier) Broken() []report.Check {
	return slices.DeleteFunc(slices.Clone(v.checksBefore()), func(check report.Check) bool { return check.State != report.CheckBroken })
}

func (v *Verifier) checksBefore() []report.Check {
	if v.before == nil {
		v.before = new(v.Checks.Before(v.Reads))
	}
	return v.before.Checks
}

func isAbout(check report.Check, x *execute.Exchange) bool {
	return check.Request == x.Target() && x.Sent.Reads() || check.Route != "" && routes.Shape(check.Route) == routes.Shape(x.Route)
}

// corrects lets a route with a broken check answer with other values. Whether the check now holds is seen later.
func (t *trial) corrects(change compare.Change, x *execute.Exchange) bool {
	if change.Kind == DataChanged || !x.Answered() {
		return false
	}
	wasLocked := change.Before.Status == http.StatusUnauthorized || change.Before.Status == http.StatusForbidden
	isAllowed := false
	for _, check := range t.Broken() {
		mayChange := change.Before.Status == x.Status || x.Step.Intent.Varied && isRefusal(x) || check.Request == x.Target() && !wasLocked
		if check.Flow == "" && isAbout(check, x) && mayChange {
			t.corrected[check.ID], isAllowed = append(t.corrected[check.ID], change.Text), true
		}
	}
	return isAllowed
}

// brokenChecks names the declared answers that held before, or concern a mended request, and do not hold now.
func (t *trial) brokenChecks(ctx context.Context) (report.Answers, []string) {
	held := heldAmong(t.checksBefore())
	patched, repaired := slices.Clone(t.Reads), map[string]bool{}
	for i, before := range patched {
		if after := t.after[before]; after != nil {
			asked := *after
			asked.Sent = before.Sent
			patched[i], repaired[before.Target()] = &asked, repaired[before.Target()] || before.Failed() && !after.Failed()
		}
	}
	answers, broken := t.Checks.After(ctx, t.changes, patched)
	for _, check := range answers.Checks {
		if check.State != report.CheckHeld && (held[check.ID] || repaired[check.Request]) {
			broken = append(broken, check.Message)
		}
	}
	// An answer that changed is excused only by a check that it now meets.
	holds, excused := heldAmong(answers.Checks), map[string]bool{}
	for id, texts := range t.corrected {
		for _, text := range texts {
			excused[text] = excused[text] || holds[id]
		}
	}
	for _, text := range slices.Sorted(maps.Keys(excused)) {
		if !excused[text] {
			broken = append(broken, text)
		}
	}
	return answers, broken
}

func heldAmong(checks []report.Check) map[string]bool {
	held := map[string]bool{}
	for _, check := range checks {
		held[check.ID] = check.State == report.CheckHeld
	}
	return held
}

// stillBroken says why a check that the patch must meet is not met, or is met by a trick.
func (t *trial) stillBroken(answers report.Answers) string {
	for _, wanted := range t.wanted {
		i := slices.IndexFunc(answers.Checks, func(check report.Check) bool { return check.ID == wanted.ID })
		switch {
		case i < 0:
			return "this expectation can no longer be checked: " + wanted.Message
		case answers.Checks[i].State != report.CheckHeld:
			return "an expectation is still not met: " + answers.Checks[i].Message
		}
		for _, before := range t.Reads {
			if after := t.after[before]; after != nil && before.Target() == wanted.Request {
				if why := t.meetsByTrick(before, after); why != "" {
					return before.Sent.String() + " meets its expectation, but " + why
				}
			}
		}
	}
	return ""
}

func (t *trial) meetsByTrick(before, after *execute.Exchange) string {
	f := crash.Finding{Exchange: before, Crash: report.Crash{Route: before.Route, Steps: scenario.Scenario{before.Sent}}}
	if len(before.Handled) > 0 && after.Status < 400 && !slices.Contains(after.Handled, before.Handled[0]) {
		return "its handler no longer runs"
	}
	if why := t.singlesOut(f, after); why != "" {
		return why
	}
	return t.workReplaced(f, after)
}
