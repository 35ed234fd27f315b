package expect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Sheet is a declaration as an owner edits it: one row for each check, all in plain text.
type Sheet struct {
	// Request is the rest of the declaration, as a JSON object.
	Request string `json:"request"`
	Rows    []Row  `json:"rows"`
}

// Row is one check of a Sheet.
type Row struct {
	// Subject is the declaration's key: status, json, responseHeaders or body.
	Subject string `json:"subject"`
	// Name is a JSON path or a header's name.
	Name string `json:"name"`
	// Operator is empty when Operand holds a whole check, in JSON.
	Operator string `json:"operator"`
	Operand  string `json:"operand"`
}

// Trial is what came of a Row on a recorded answer. It is either Invalid or has a State.
type Trial struct {
	State   report.CheckState `json:"state"`
	Invalid bool              `json:"invalid"`
	Message string            `json:"message"`
}

// subjectKeys are in the order of the subjects.
var subjectKeys = []string{"json", "body", "responseHeaders"}

// plainOperands are typed as they are, and never in quotes.
var plainOperands = []string{"equalsExpr", "matches", "type"}

func outsideRequest(member *node) bool {
	return member.Key == "status" || member.Key == "draft" || slices.Contains(subjectKeys, member.Key)
}

// Sheet lays the declaration out in rows.
func (d *Declaration) Sheet() Sheet {
	request := slices.DeleteFunc(slices.Clone(d.node.Items), outsideRequest)
	sheet := Sheet{Request: objectNode("", request...).JSON()}
	if d.statuses != nil {
		sheet.Rows = []Row{{Subject: "status", Operator: "equals", Operand: strings.Join(d.statuses, ", ")}}
	}
	for _, c := range d.checks {
		sheet.Rows = append(sheet.Rows, c.row())
	}
	return sheet
}

func (c *check) row() Row {
	row := Row{Subject: subjectKeys[c.subject], Name: c.name}
	operand := c.node
	if c.written != nil && c.node.Get("path") != nil {
		row.Name = c.node.Get("path").Text
	}
	if c.node.Kind != textfile.Object {
		row.Operator = "equals"
	} else if members := slices.DeleteFunc(slices.Clone(c.node.Items), func(n *node) bool { return n.Key == "path" }); len(members) == 1 {
		row.Operator, operand = members[0].Key, members[0]
	} else {
		operand = objectNode("", members...)
	}
	row.Operand = operand.JSON()
	// Text is shown bare only where it reads back the same.
	if bare := operand.Text; operand.Kind == textfile.String && row.takesText() && bare == strings.TrimSpace(bare) &&
		bare != "" && !strings.ContainsAny(bare[:1], `"[`) && !strings.ContainsAny(bare, "\r\n") {
		row.Operand = bare
	}
	return row
}

func (r Row) takesText() bool {
	return slices.Contains(plainOperands, r.Operator) ||
		r.Subject != "json" && slices.Contains([]string{"equals", "notEquals", "contains", "notContains"}, r.Operator)
}

// Declaration puts the sheet together. recorded tells what a value was typed
// for: where the app answered a number, what is no JSON is an expression.
func (s Sheet) Declaration(recorded Recorded) (*Declaration, error) {
	document, _ := (&reading{Answer: recorded.answer()}).json() // Without one, bare text is text.
	return s.declaration(document)
}

func (s Sheet) declaration(document any) (*Declaration, error) {
	declaration, err := textfile.ParseJSON("", s.Request)
	if err != nil || declaration == nil || declaration.Kind != textfile.Object {
		return nil, cmp.Or(err, errors.New(`the request must be an object, such as { "route": "/orders" }`))
	}
	if i := slices.IndexFunc(declaration.Items, outsideRequest); i >= 0 {
		return nil, fmt.Errorf("%q is no part of the request; add a check instead", declaration.Items[i].Key)
	}
	if isFlow(declaration) || declaration.Get("access") != nil {
		return nil, errors.New("flows and access have pages of their own")
	}
	if err := addRows(declaration, s.Rows, document); err != nil {
		return nil, err
	}
	return parseDeclaration(declaration)
}

func addRows(declaration *node, rows []Row, document any) error {
	for _, row := range rows {
		if err := row.addTo(declaration, document); err != nil {
			return err
		}
	}
	if body := declaration.Get("body"); body != nil && body.Kind == textfile.List && len(body.Items) == 1 {
		*body = *body.Items[0]
		body.Key = "body"
	}
	return nil
}

func (r Row) addTo(declaration *node, document any) error {
	if r.Subject == "status" {
		return addStatus(declaration, r.Operand)
	}
	entry, err := r.entry(document)
	if err != nil {
		return err
	}
	group := declaration.Get(r.Subject)
	if group == nil {
		group = listNode(r.Subject)
		declaration.Items = append(declaration.Items, group)
	}
	switch name := strings.TrimSpace(r.Name); r.Subject {
	case "json":
		entry.Items = append([]*node{textNode("path", cmp.Or(name, "$"))}, entry.Items...)
	case "responseHeaders":
		if group.Kind = textfile.Object; name == "" || group.Get(name) != nil {
			return errors.New("name a header that has no check yet")
		}
		if len(entry.Items) == 1 && entry.Items[0].Key == "equals" {
			entry = entry.Items[0]
		}
		entry.Key = name
	}
	group.Items = append(group.Items, entry)
	return nil
}

func addStatus(declaration *node, typed string) error {
	if declaration.Get("status") != nil {
		return errors.New("there is a check of the status already; list several codes in it")
	}
	status := statusNode(strings.Fields(strings.ReplaceAll(typed, ",", " ")))
	if status.Kind == textfile.List && len(status.Items) == 0 {
		return errors.New("type a status, such as 200")
	}
	declaration.Items = append(declaration.Items, status)
	return nil
}

func (r Row) entry(document any) (*node, error) {
	typed := strings.TrimSpace(r.Operand)
	if typed == "" && (r.Operator == "exists" || r.Operator == "absent") {
		typed = "true"
	} else if typed == "" {
		return nil, errors.New(`type a value; empty text is written ""`)
	}
	operand, err := textfile.ParseJSON("", typed)
	// All of it must be the value: "1 # 2" is no number with a comment.
	isJSON := err == nil && operand != nil && operand.End-operand.Start == len(typed)
	switch {
	case r.Operator == "" && (!isJSON || operand.Kind != textfile.Object):
		return nil, cmp.Or(err, errors.New(`write conditions such as { "min": 1, "max": 5 }`))
	case r.Operator == "":
		return operand, nil
	case isJSON && (!r.takesText() || operand.Kind == textfile.String || r.Operator == "type" && operand.Kind == textfile.List):
		operand.Key = r.Operator
		return objectNode("", operand), nil
	case r.takesText(), strings.HasPrefix(typed, "{{"):
	case strings.ContainsAny(typed[:1], `"[{`) && err != nil:
		return nil, err
	case r.Operator == "equals" && (typed[0] == '=' || r.selectsNumber(document)):
		return objectNode("", textNode("equalsExpr", strings.TrimSpace(strings.TrimPrefix(typed, "=")))), nil
	}
	return objectNode("", textNode(r.Operator, typed)), nil
}

func (r Row) selectsNumber(document any) bool {
	path, err := value.ParsePath(strings.TrimSpace(r.Name))
	return err == nil && slices.ContainsFunc(path.Select(document, ""), func(f value.Found) bool { return value.Type(f.Value) == "number" })
}

// Try holds each row by itself against a recorded answer, as a run would.
func (s Sheet) Try(recorded Recorded) []Trial {
	a := &reading{Answer: recorded.answer()}
	document, _ := a.json() // A row that needs it reports why there is none.
	var statuses []string
	if i := slices.IndexFunc(s.Rows, func(r Row) bool { return r.Subject == "status" }); i >= 0 {
		if d, err := (Sheet{s.Request, s.Rows[i : i+1]}).declaration(nil); err == nil {
			statuses = d.statuses
		}
	}
	trials := make([]Trial, len(s.Rows))
	for i := range s.Rows {
		d, err := Sheet{s.Request, s.Rows[i : i+1]}.declaration(document)
		if err != nil {
			trials[i] = Trial{Invalid: true, Message: err.Error()}
			continue
		}
		d.statuses = statuses
		result := d.try(recorded, a)
		trials[i] = Trial{State: result.state, Message: result.text}
	}
	return trials
}

// try judges a declaration of one check.
func (d *Declaration) try(recorded Recorded, a *reading) checkResult {
	if recorded.Status == 0 {
		return unchecked("there is no recorded answer; the next run will tell")
	}
	wholeRoute := slices.ContainsFunc(d.checks, d.spansRoute)
	if !d.Answers(recorded) && (!wholeRoute || !d.onRouteOf(recorded)) {
		return unchecked("the recorded answer is to another request; the next run will tell")
	}
	return d.tryOn(a)
}

func (d *Declaration) tryOn(a *reading) checkResult {
	if len(d.checks) == 0 {
		return d.judgeStatus(a)
	}
	c, err := d.checks[0].bind(a.known)
	if err != nil {
		return unchecked("%v", err)
	}
	result := d.judgeCheck(c, a)
	needsNoValue := result.state == report.CheckHeld && (c.has("type") || c.has("exists"))
	switch {
	case strings.HasSuffix(result.text, cutShort):
		return unchecked("only the beginning of this answer was recorded; the next run will tell")
	case strings.Contains(result.text, Masked) && !needsNoValue, c.missesMasked(a, result):
		return unchecked("the value is masked in the recorded answer; the next run will tell")
	default:
		return result
	}
}

// missesMasked says that the outcome may hang on a secret that its message does not
// show, or on the layout of a JSON answer, which masking changes.
func (c *check) missesMasked(a *reading, result checkResult) bool {
	document, notJSON := a.json()
	if c.subject == ofBody {
		found := result.state == report.CheckHeld && len(c.conditions) == 1 && c.has("contains")
		return bytes.Contains(a.Body, []byte(Masked)) && (notJSON == nil || !found)
	}
	return c.subject == ofJSON && c.has("notContains") && result.state == report.CheckHeld &&
		slices.ContainsFunc(c.path.Select(document, ""), func(f value.Found) bool { return strings.Contains(value.JSON(f.Value), Masked) })
}

// Applies says whether a Row of that subject can have that operator.
func Applies(operator, subjectKey string) bool {
	of := subject(slices.Index(subjectKeys, subjectKey))
	return (&parser{}).checkFields(&check{subject: of})[operator] != nil
}
