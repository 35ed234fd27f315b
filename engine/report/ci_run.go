package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var (
	crashRule  = ciRule{"crash", "The app crashed", "The app answered 5xx, died or hung on this request, or on the last of these steps.", "error"}
	answerRule = ciRule{
		"expectation-failed",
		"A declared answer broke",
		"The app answered, but not as its expectations or its OpenAPI document say.",
		"error",
	}
	noRunRule = ciRule{"no-run", "The app never ran", "Nothing was checked, because the app could not be started.", "error"}
	doubtRule = ciRule{"inconclusive", "Reprobe could not tell", "Too little of the app was seen to call it healthy.", "error"}
)

// Digest prepares a concluded report for CI. Only a healthy run has no failure
// in it: under a verified fix, the code as given still crashes.
func (r *Report) Digest(place Place) *Digest {
	d := &Digest{
		command:    "run",
		headline:   fmt.Sprintf("%s (%s)", cmp.Or(r.Verdict, "no verdict"), r.ScopeText()),
		passed:     r.Verdict == Healthy,
		unfinished: r.Verdict == NoRun || r.Verdict == Inconclusive || !slices.Contains(Verdicts(), r.Verdict),
		millis:     r.Effort.Millis,
		place:      place,
	}
	if r.Mobile != nil {
		d.command = "mobile"
	}
	if r.PatchVerified {
		d.patch = r.Patch
	}
	r.stateFacts(d)
	d.cases = slices.Concat([]ciCase{r.verdictCase(d)}, r.crashCases(), r.routeCases(), r.answerCases())
	return d
}

func (r *Report) stateFacts(d *Digest) {
	d.state("Cause", r.Cause)
	d.state("What to do", r.Help...)
	if r.Mobile != nil {
		d.state("Device", r.Mobile.Device)
		d.state("Replay", r.Mobile.Replay)
		d.state("Fix", NoPatchOffered)
	} else if len(r.Crashes) > 0 {
		r.stateRepair(d)
	}
	d.state("Could not tell", r.furtherDoubts()...)
	if r.Served && r.Mobile == nil {
		d.state("Answers", r.Answers.counts())
		if len(r.RemainingCrashes) == 0 {
			d.state("Checked by status only", strings.Join(r.Answers.StatusOnly, ", "))
		}
		d.state("Edges", r.edgesFact())
	}
	d.state("Accepted", r.acceptedText())
	d.state("Seal", r.SealText())
	d.state("Read-only", r.ReadOnly.Meaning())
	d.state("Services", r.servicesText())
	d.state("Refused hosts", r.refusedText())
	d.state("Limits", r.Limits...)
	d.state("Notes", r.Notes...)
}

func (r *Report) stateRepair(d *Digest) {
	var mended, down []string
	for _, crash := range r.Crashes {
		if crash.Fixed {
			mended = append(mended, crashLine(crash))
		} else {
			down = append(down, crashLine(crash))
		}
	}
	if len(down) == 0 {
		down = []string{"nothing that was probed"}
	}
	d.state("Mended by the patch", mended...)
	d.state("Still down", down...)
	d.state("Review", r.reviewFact())
	d.state("Verification", r.verificationFact())
	d.state("Assumes", r.Assumes...)
}

func (r *Report) reviewFact() string {
	switch {
	case r.Review == nil:
		return "none"
	case r.Review.Passed:
		return r.Review.Reviewer + " passed the patch's text, which is an opinion and proves nothing"
	default:
		return r.Review.Reviewer + " objected: " + strings.Join(r.Review.Objections, "; ")
	}
}

func (r *Report) verificationFact() string {
	if r.PatchVerified {
		return "verified on a restarted app: the crash is gone, and what answered before answers the same"
	}
	return "no patch was verified"
}

func crashLine(crash Crash) string {
	line := crash.Label() + ": " + cmp.Or(crash.Error, crash.Cause)
	if crash.At != "" {
		line += " at " + crash.At
	}
	if crash.Intermittent {
		line += fmt.Sprintf(" (intermittent: %d of %d replays)", crash.Reproduced, crash.Replays)
	}
	return line
}

// verdictCase carries the problems that no crash and no answer accounts for.
func (r *Report) verdictCase(d *Digest) ciCase {
	c := ciCase{group: "verdict", name: "verdict", result: d.headline, note: r.Cause}
	if d.passed {
		c.state = casePassed
	}
	causes, rule := []string{}, doubtRule
	for _, doubt := range r.Doubts {
		causes = append(causes, doubt.Text)
	}
	if d.unfinished && len(causes) == 0 {
		causes = append(causes, r.Cause)
	}
	if r.Verdict == NoRun {
		rule = noRunRule
	}
	for _, cause := range causes {
		c.problems = append(c.problems, problem{rule: rule, message: d.headline + ": " + cause, detail: strings.Join(r.Help, "\n")})
	}
	return c
}

// crashCases has a case for each route that crashed, be it listed or not.
func (r *Report) crashCases() []ciCase {
	var cases []ciCase
	for _, crash := range r.Crashes {
		group, name := "routes", cmp.Or(crash.Route, crash.Label())
		if r.Mobile != nil {
			group, name = "actions", crash.Request
		}
		i := slices.IndexFunc(cases, func(c ciCase) bool { return c.name == name })
		if i < 0 {
			i, cases = len(cases), append(cases, ciCase{group: group, name: name, result: "crashed", note: crash.Cause})
		}
		cases[i].problems = append(cases[i].problems, crashProblem(crash))
	}
	return cases
}

func crashProblem(crash Crash) problem {
	message := crashLine(crash)
	if crash.Fixed {
		message += ". A verified patch is ready, and not yet applied."
	}
	detail := []string{crash.Cause, crash.Question, crash.OneCommand()}
	if len(crash.AlsoAt) > 0 {
		detail = append(detail, "Also at "+shortList(crash.AlsoAt))
	}
	for _, frame := range crash.Frames {
		if frame.App {
			detail = append(detail, fmt.Sprintf("  at %s (%s:%d)", cmp.Or(frame.Function, "<anonymous>"), frame.File, frame.Line))
		}
	}
	return problem{
		rule: crashRule, message: message, steps: crash.StepLines(), at: crash.At, fingerprint: crash.Fingerprint,
		detail: strings.Join(slices.DeleteFunc(detail, func(line string) bool { return line == "" }), "\n"),
	}
}

func (r *Report) routeCases() []ciCase {
	var cases []ciCase
	for _, route := range r.Routes {
		if slices.ContainsFunc(r.Crashes, func(crash Crash) bool { return crash.Route == route.Name() }) {
			continue
		}
		c := ciCase{group: "routes", name: route.Name()}
		switch {
		case slices.ContainsFunc(r.Crashes, func(crash Crash) bool { return slices.Contains(crash.AlsoAt, c.name) }):
			c.result, c.note = "crashed", "for the same cause as another route"
		case route.had(ProbeEnvironment):
			c.result, c.note = "could not tell", "it failed because its environment is not ready"
		case route.had(ProbeCrashed):
			c.result = "crashed"
		case route.State != Probed:
			c.state, c.result = caseSkipped, "unprobed"
			c.note = fmt.Sprintf("%s: %s", route.Reason, cmp.Or(route.Detail, route.Reason.Meaning()))
		case slices.ContainsFunc(r.Answers.Checks, func(check Check) bool { return check.Route == c.name && check.State == CheckBroken }):
			c.result = "answered wrongly"
		default:
			c.state, c.result = casePassed, "answered"
			if slices.Contains(r.Answers.StatusOnly, route.Path) {
				c.note = "checked by status only"
			}
		}
		cases = append(cases, c)
	}
	return cases
}

func (r Route) had(result ProbeResult) bool {
	return slices.ContainsFunc(r.Probes, func(p Probe) bool { return p.Result == result })
}

func (r *Report) answerCases() []ciCase {
	var cases []ciCase
	for _, check := range r.Answers.Checks {
		// The name must be the same whether the check holds or breaks.
		c := ciCase{group: "answers", name: fmt.Sprintf("%s [%s]", check.Request, check.ID), result: string(check.State), note: check.Message}
		switch check.State {
		case CheckHeld:
			c.state = casePassed
		case CheckBroken:
			p := problem{rule: answerRule, message: check.Message, detail: "Declared in " + check.Origin, fingerprint: check.ID}
			if i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.Name() == check.Route }); i >= 0 {
				p.at = r.Routes[i].DeclaredAt
			}
			c.problems = []problem{p}
		}
		cases = append(cases, c)
	}
	return cases
}
