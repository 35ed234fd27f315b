package expect

import (
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/value"
)

// maxShownBody bounds a body in the report. A Recording has more.
const maxShownBody = 600

// Recording is what a run got for one declaration: an answer, or one for each step of a flow.
type Recording struct {
	// Key is among the Keys of that declaration.
	Key     string
	Answers []Recorded
}

// Keys name what d asks.
func (d *Declaration) Keys() []string { return d.keys }

// Record keeps, for each declaration in force, the answers that an owner edits it beside.
func (s *Set) Record(answers []Answer, secrets []string) []Recording {
	j, masker := newJudgement(s, answers), drafter{secrets: secrets}
	var recordings []Recording
	done, keys := map[*Declaration]bool{}, map[string]bool{}
	for _, e := range s.inForce() {
		var recording Recording
		switch {
		case done[e.Declaration] || e.access != nil:
		case e.flow != "":
			var played []Answer
			for _, a := range j.scripts[e.keys[0]] {
				played = append(played, a.Answer)
			}
			recording = Recording{e.keys[0], masker.recordFlow(e.Declaration, played)}
		default:
			if own := j.answersTo(e); len(own) > 0 && own[0].Status != 0 {
				recorded := masker.record(own[0].Answer)
				recorded.Key = e.key(e.request)
				recording = Recording{recorded.Key, []Recorded{recorded}}
			}
		}
		if recording.Answers != nil && !keys[recording.Key] {
			recordings, done[e.Declaration], keys[recording.Key] = append(recordings, recording), true, true
		}
	}
	return recordings
}

// Answers says whether a recorded answer is to one of d's very requests.
func (d *Declaration) Answers(recorded Recorded) bool {
	return slices.Contains(d.keys, recorded.Key) ||
		recorded.Key == "" && slices.ContainsFunc(d.requests, func(r declaredRequest) bool { return d.covers(r, recorded.answer()) })
}

func (d drafter) recordFlow(flow *Declaration, answers []Answer) []Recorded {
	var recorded []Recorded
	var history history
	for i, a := range answers {
		r := d.record(a)
		r.Key, r.Values = history.add(flow.steps[i].sends), map[string]string{}
		for name, captured := range a.Values {
			n := valueNode(name, captured)
			d.maskJSON(n, false)
			r.Values[name] = n.JSON()
		}
		recorded = append(recorded, r)
	}
	return recorded
}

// history names a step by all that decides its answer: what it and the steps before it send.
type history struct {
	key      string
	captures map[string]string
}

func (h *history) add(step scenario.Step) string {
	parts := []string{h.key, step.As, step.Key()}
	for _, name := range step.Uses() {
		parts = append(parts, h.captures[name])
	}
	if h.key = digest(parts...); h.captures == nil {
		h.captures = map[string]string{}
	}
	for name, where := range step.Capture {
		h.captures[name] = h.key + where
	}
	return h.key
}

// sentBody gives what a step sent, as JSON with its secrets masked.
func (d drafter) sentBody(step scenario.Step) string {
	var body any
	switch {
	case step.Send != nil:
		body = step.Send
	case step.SendForm != nil:
		body = step.SendForm
	default:
		return printable(d.mask(step.SendText))
	}
	n := valueNode("", body)
	d.maskJSON(n, false)
	return n.JSON()
}

func (d drafter) flowStep(a Answer, state report.CheckState, counted bool) report.FlowStep {
	step := report.FlowStep{As: a.Sent.As, Method: a.Sent.Method, Request: a.Sent.Route, State: state}
	if counted {
		r := d.record(a)
		step.Sent, step.Status, step.Got = beginning(r.Sent), a.Status, beginning(r.Body)
	}
	return step
}

// beginning ends between words, so that it leaves no part of a secret for masking to miss.
func beginning(body string) string {
	cut := prose.Cut(body, maxShownBody)
	if cut == body {
		return body
	}
	return cut[:strings.LastIndexAny(cut, " \",\n")+1] + "…"
}

// FlowResult is what came of one flow that was tried by itself, so far.
type FlowResult struct {
	// Answers has one entry for each step that was taken, and Judged counts the checks of all.
	Answers []Recorded
	Judged  report.Answers
}

// Result judges a flow on the answers to its first steps.
func (d *Declaration) Result(answers []Answer, secrets []string) FlowResult {
	judged, _ := d.Set().Judge(answers, nil)
	return FlowResult{drafter{secrets: secrets}.recordFlow(d, answers), judged}
}

// Set gives the set in which a flow is all that is declared.
func (d *Declaration) Set() *Set { return &Set{entries: []entry{{Declaration: d, approved: true}}} }

func decoded(text string) any {
	v, _ := value.Decode([]byte(text)) // What is no JSON has no value.
	return v
}
