package expect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
)

// FlowSheet is a flow as an owner edits it, all in plain text.
type FlowSheet struct {
	Name  string      `json:"name"`
	Note  string      `json:"note"`
	Steps []StepSheet `json:"steps"`
}

// StepSheet is one step of a FlowSheet.
type StepSheet struct {
	As     string `json:"as"`
	Method string `json:"method"`
	Route  string `json:"route"`
	// BodyKey is the key that Body is the value of: send, sendForm or sendText.
	BodyKey  string    `json:"bodyKey"`
	Body     string    `json:"body"`
	Captures []Capture `json:"captures"`
	Rows     []Row     `json:"rows"`
	// More holds any other keys of the step, as a JSON object.
	More string `json:"more"`
}

// Capture names a value of a step's answer.
type Capture struct {
	Name  string `json:"name"`
	Where string `json:"where"`
}

var bodyKeys = []string{"send", "sendForm", "sendText"}

func hasOwnField(member *node) bool {
	return outsideRequest(member) || slices.Contains(bodyKeys, member.Key) ||
		slices.Contains([]string{"as", "method", "route", "capture"}, member.Key)
}

// FlowSheet lays a flow out in steps.
func (d *Declaration) FlowSheet() FlowSheet {
	sheet := FlowSheet{Name: d.flow}
	if note := d.node.Get("note"); note != nil {
		sheet.Note = note.Text
	}
	for _, step := range d.steps {
		s := StepSheet{As: step.sends.As, Method: step.sends.Method, Route: step.route, BodyKey: "send", Rows: step.Sheet().Rows}
		for _, member := range step.node.Items {
			switch member.Key {
			case "send", "sendForm":
				s.BodyKey, s.Body = member.Key, member.Pretty("")
			case "sendText":
				s.BodyKey, s.Body = member.Key, member.Text
			case "capture":
				for _, capture := range member.Items {
					s.Captures = append(s.Captures, Capture{capture.Key, capture.Text})
				}
			}
		}
		if more := slices.DeleteFunc(slices.Clone(step.node.Items), hasOwnField); len(more) > 0 {
			s.More = objectNode("", more...).Pretty("")
		}
		sheet.Steps = append(sheet.Steps, s)
	}
	return sheet
}

// Declaration puts the flow together. recorded tells, as for a Sheet, what each value was typed for.
func (s FlowSheet) Declaration(recorded []Recorded) (*Declaration, error) {
	flow, steps := objectNode("", textNode("flow", strings.TrimSpace(s.Name))), listNode("steps")
	if note := strings.TrimSpace(s.Note); note != "" {
		flow.Items = append(flow.Items, textNode("note", note))
	}
	for i, trial := range s.Try(recorded) {
		n, err := s.Steps[i].node(s.Steps[i].Rows, trial.document)
		if trial.Problem != "" {
			err = errors.New(trial.Problem)
		}
		if err != nil {
			return nil, fmt.Errorf("in step %d, %w", i+1, err)
		}
		steps.Items = append(steps.Items, n)
	}
	flow.Items = append(flow.Items, steps)
	return parseDeclaration(flow)
}

func (s StepSheet) node(rows []Row, document any) (*node, error) {
	step := objectNode("")
	if as := strings.TrimSpace(s.As); as != "" {
		step.Items = append(step.Items, textNode("as", as))
	}
	hasBody := strings.TrimSpace(s.Body) != ""
	if s.Method != http.MethodGet || hasBody {
		step.Items = append(step.Items, textNode("method", s.Method))
	}
	step.Items = append(step.Items, textNode("route", strings.TrimSpace(s.Route)))
	more, err := textfile.ParseJSON("", s.More)
	if err != nil || more != nil && (more.Kind != textfile.Object || slices.ContainsFunc(more.Items, hasOwnField)) {
		return nil, cmp.Or(err, errors.New(`other keys go in one object, such as { "headers": { "Accept": "text/csv" } }`))
	} else if more != nil {
		step.Items = append(step.Items, more.Items...)
	}
	if hasBody {
		body, err := s.body()
		if err != nil {
			return nil, err
		}
		step.Items = append(step.Items, body)
	}
	if err := addRows(step, rows, document); err != nil {
		return nil, err
	}
	captures := objectNode("capture")
	for _, capture := range s.Captures {
		name := strings.TrimSpace(capture.Name)
		if captures.Get(name) != nil {
			return nil, fmt.Errorf("two captures are named %q", name)
		}
		captures.Items = append(captures.Items, textNode(name, capture.Where))
	}
	if captures.Items != nil {
		step.Items = append(step.Items, captures)
	}
	return step, nil
}

func (s StepSheet) body() (*node, error) {
	if s.BodyKey != "send" && s.BodyKey != "sendForm" {
		return textNode("sendText", s.Body), nil
	}
	body, err := textfile.ParseJSON("", s.Body)
	if err != nil || body == nil {
		return nil, fmt.Errorf(
			`the body is no JSON: %w. A placeholder goes in quotes, "{{name}}", and keeps its value's type`,
			cmp.Or(err, errors.New("it holds no value")),
		)
	}
	body.Key = s.BodyKey
	return body, nil
}

// StepTrial is what came of a StepSheet on a flow's recorded answers.
type StepTrial struct {
	// Problem says why the step is not valid.
	Problem string
	// Answer is nil unless the step, and each before it, was recorded as it now reads.
	Answer *Recorded
	Trials []Trial

	document any
}

// Try holds each row of each step against that step's recorded answer.
func (s FlowSheet) Try(recorded []Recorded) []StepTrial {
	names := newFlowNames()
	for _, step := range s.Steps {
		names.actors[strings.TrimSpace(step.As)] = true
	}
	trials, known := make([]StepTrial, len(s.Steps)), map[string]any{}
	var history history
	for i, sheet := range s.Steps {
		trial := &trials[i]
		step, err := sheet.parse(names, nil, nil)
		var a *reading
		if err != nil {
			history.key = "not valid"
		} else if key := history.add(step.sends); i < len(recorded) && recorded[i].Key == key {
			trial.Answer, a = &recorded[i], &reading{Answer: recorded[i].answer()}
			a.known = step.knownBefore(known, a.Values)
		}
		// Even an answer to what the step was before tells which fields are numbers.
		if i < len(recorded) {
			trial.document = decoded(recorded[i].Body)
		}
		whole, err := sheet.parse(names, sheet.Rows, trial.document)
		if err != nil {
			trial.Problem, whole = err.Error(), &Declaration{}
		}
		for j := range sheet.Rows {
			trial.Trials = append(trial.Trials, sheet.tryRow(names, j, whole.statuses, a, trial.document))
		}
		for _, capture := range sheet.Captures {
			name := strings.TrimSpace(capture.Name)
			if names.captured[name] = true; a == nil {
				continue
			}
			if picked, found := scenario.Pick(scenario.Answer{Header: a.Header, Body: a.Body}, capture.Where); found {
				a.Values[name] = picked
			}
			if v, found := a.Values[name]; found {
				known = maps.Clone(known)
				known[name] = v
			}
		}
	}
	return trials
}

func (s StepSheet) parse(names *flowNames, rows []Row, document any) (*Declaration, error) {
	n, err := s.node(rows, document)
	if err != nil {
		return nil, err
	}
	p := &parser{names: names}
	return p.step(n), p.cause()
}

func (s StepSheet) tryRow(names *flowNames, row int, statuses []string, a *reading, document any) Trial {
	bare := StepSheet{Method: http.MethodGet, Route: "/"}
	step, err := bare.parse(names, s.Rows[row:row+1], document)
	switch {
	case err != nil:
		return Trial{Invalid: true, Message: err.Error()}
	case a == nil:
		return Trial{}
	case step.checks != nil:
		step.statuses = statuses
	}
	result := step.tryOn(a)
	return Trial{State: result.state, Message: result.text}
}

// FlowOf makes a flow that holds while a scenario's last step does not crash.
func FlowOf(name, note string, steps scenario.Scenario) (*Declaration, error) {
	list := listNode("steps")
	for _, step := range steps {
		list.Items = append(list.Items, valueNode("", step))
	}
	last := list.Items[len(list.Items)-1]
	last.Items = slices.DeleteFunc(last.Items, func(member *node) bool { return member.Key == "capture" })
	last.Items = append(last.Items, statusNode([]string{"2xx", "3xx", "4xx"}))
	return parseDeclaration(objectNode("", textNode("flow", name), textNode("note", note), list))
}
