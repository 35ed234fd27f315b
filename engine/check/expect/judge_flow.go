package expect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/value"
)

// stepCheck is one thing that a step is held to.
type stepCheck struct {
	node            *node
	identity, title string
	judge           func(a *reading) checkResult
}

func (d *Declaration) stepChecks() []stepCheck {
	var checks []stepCheck
	if d.statuses != nil {
		checks = append(checks, stepCheck{d.node.Get("status"), d.statusIdentity(), "status", d.judgeStatus})
	} else if d.checks == nil {
		checks = append(checks, stepCheck{d.node, "accepted", "status", judgeAccepted})
	}
	for _, c := range d.checks {
		checks = append(checks, stepCheck{c.node, c.identity(), c.title(), func(a *reading) checkResult {
			bound, err := c.bind(a.known)
			if err != nil {
				return unchecked("%v", err).about(c.title())
			}
			return d.judgeCheck(bound, a)
		}})
	}
	return checks
}

// judgeAccepted is for a step that says nothing of its answer. Being sent to the login is under 400, and no success.
func judgeAccepted(a *reading) checkResult {
	if !a.reached() {
		return unchecked("%s", cmp.Or(a.Unreached, "there was no answer")).about("status")
	}
	if a.Status < 400 && a.AskedForLogin {
		return broken("expected the request to be accepted, got %d%s", a.Status, a.redirection()).about("status")
	}
	return verdict(a.Status < 400, "an answer under 400", fmt.Sprint(a.Status)).about("status")
}

// bind gives the check with captured values in place of its placeholders.
func (c *check) bind(known map[string]any) (bound *check, err error) {
	if c.written == nil {
		return c, nil
	}
	n := filled(c.written, func(name string) any {
		if _, has := known[name]; !has {
			err = fmt.Errorf("the run has no value for {{%s}}", name)
		}
		return known[name]
	})
	p := &parser{}
	bound = p.check(n, c.subject, c.name)
	return bound, cmp.Or(err, p.cause())
}

// stepID survives a change of any other step, and of the ids that a run captures.
func stepID(flow string, step *Declaration, identity string) string {
	return digest(flowKey(flow), step.sends.As, step.sends.Key(), identity)
}

const captureMark = "capture-"

func captureID(flow string, step *Declaration) string {
	return captureMark + stepID(flow, step, value.JSON(step.sends.Capture))
}

// IsMissedCapture tells the one kind of check that a run has only when it breaks.
func IsMissedCapture(check report.Check) bool { return strings.HasPrefix(check.ID, captureMark) }

// flow judges each step until one breaks or gets no answer.
func (j *judgement) flow(e entry) {
	answers := j.scripts[flowKey(e.flow)]
	result := report.Flow{Name: e.flow, Origin: e.origin(e.node), State: report.CheckHeld}
	var stopped string
	var known map[string]any
	for i, step := range e.steps {
		a := &reading{Answer: Answer{Sent: step.sends, Unreached: "the flow was not run"}}
		if i < len(answers) {
			a = answers[i]
		}
		a.known, known = step.knownBefore(known, a.Values), a.Values
		var outcomes []checkResult
		record := func(n *node, id string, o checkResult) {
			outcomes = append(outcomes, o)
			j.add(report.Check{
				ID: id, Request: a.Sent.Route, Route: a.Route, Origin: e.origin(n), Flow: e.flow, Step: i + 1,
				State: o.state, Message: o.about(fmt.Sprintf("%s, step %d, %s", e.flow, i+1, step.stepLabel())).text,
			})
		}
		for _, c := range step.stepChecks() {
			if id := stepID(e.flow, step, c.identity); stopped != "" {
				record(c.node, id, unchecked("%s", stopped).about(c.title))
			} else {
				record(c.node, id, c.judge(a))
			}
		}
		if missing := step.missedCapture(a); missing != "" && worst(outcomes).state == report.CheckHeld {
			record(step.node.Get("capture"), captureID(e.flow, step), broken("%s", missing))
		}
		state := worst(outcomes).state
		result.Steps = append(result.Steps, j.masker.flowStep(a.Answer, state, stopped == ""))
		result.State = worst([]checkResult{{state: result.State}, {state: state}}).state
		switch {
		case stopped != "":
		case state == report.CheckBroken:
			stopped = fmt.Sprintf("step %d broke", i+1)
		case !a.reached() && state != report.CheckHeld:
			stopped = fmt.Sprintf("step %d could not be checked", i+1)
		}
		if state != report.CheckUnchecked && a.succeeded() && slices.ContainsFunc(step.checks, func(c *check) bool { return c.subject != ofHeader }) {
			j.looked(a)
		}
	}
	j.result.Flows = append(j.result.Flows, result)
}

// knownBefore hides a step's own captures from its checks, which would else compare a value with itself.
func (d *Declaration) knownBefore(before, after map[string]any) map[string]any {
	known := map[string]any{}
	maps.Copy(known, after)
	for name := range d.sends.Capture {
		delete(known, name)
	}
	maps.Copy(known, before)
	return known
}

func (d *Declaration) missedCapture(a *reading) string {
	for _, name := range slices.Sorted(maps.Keys(d.sends.Capture)) {
		if _, captured := a.Values[name]; captured {
			continue
		}
		missing := fmt.Sprintf("capture %s: expected a value at %s, but there is none", name, d.sends.Capture[name])
		if document, notJSON := a.json(); notJSON == nil {
			missing += "; the answer " + value.Outline(document)
		}
		return missing
	}
	return ""
}

func (d *Declaration) stepLabel() string {
	if d.sends.As == "" {
		return d.sends.String()
	}
	return d.sends.String() + " as " + d.sends.As
}
