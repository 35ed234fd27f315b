package expect

import (
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/expect/formula"
	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// subject is the part of an answer that a check looks at.
type subject int

const (
	ofJSON subject = iota
	ofBody
	ofHeader
)

// check is one entry under json, body or responseHeaders. It counts once,
// however many conditions it has.
type check struct {
	node    *node
	subject subject
	// name is the path as it was written, or the header's name.
	name       string
	path       value.Path
	conditions []condition
	// note is the owner's own word on why, which a broken check repeats.
	note string
	// written is set for a check of a step that holds placeholders.
	written *node
}

// checkResult is what came of a check. Its text lacks only the request.
type checkResult struct {
	state report.CheckState
	text  string
}

func held(format string, args ...any) checkResult {
	return checkResult{report.CheckHeld, fmt.Sprintf(format, args...)}
}

func broken(format string, args ...any) checkResult {
	return checkResult{report.CheckBroken, fmt.Sprintf(format, args...)}
}

func unchecked(format string, args ...any) checkResult {
	return checkResult{report.CheckUnchecked, fmt.Sprintf(format, args...)}
}

func (o checkResult) about(what string) checkResult {
	return checkResult{o.state, what + ": " + o.text}
}

// worst gives the first that broke, or else the first unchecked, or else the first.
func worst(outcomes []checkResult) checkResult {
	for _, state := range []report.CheckState{report.CheckBroken, report.CheckUnchecked} {
		if i := slices.IndexFunc(outcomes, func(o checkResult) bool { return o.state == state }); i >= 0 {
			return outcomes[i]
		}
	}
	return outcomes[0]
}

func (p *parser) jsonChecks(n *node) []*check {
	var checks []*check
	for _, item := range textfile.Each(n) {
		checks = append(checks, p.check(item, ofJSON, ""))
	}
	return checks
}

func (p *parser) bodyChecks(n *node) []*check {
	var checks []*check
	for _, item := range textfile.Each(n) {
		checks = append(checks, p.check(item, ofBody, "body"))
	}
	return checks
}

func (p *parser) headerChecks(n *node) []*check {
	var checks []*check
	for _, member := range p.Members(n) {
		checks = append(checks, p.check(member, ofHeader, strings.ToLower(member.Key)))
	}
	return checks
}

func (p *parser) checkFields(c *check) textfile.Fields {
	fields := textfile.Fields{"note": func(n *node) { c.note = prose.Line(p.Text(n), 120) }}
	if c.subject == ofJSON {
		fields["path"] = func(n *node) { c.name = strings.TrimSpace(p.Text(n)) }
	}
	for name, op := range operators() {
		if c.subject == ofJSON || slices.Contains(op.alsoOn, c.subject) {
			fields[name] = func(n *node) { c.conditions = append(c.conditions, p.condition(c, name, n)) }
		}
	}
	return fields
}

func (p *parser) check(n *node, of subject, name string) *check {
	c := &check{node: n, subject: of, name: name}
	defer p.collect()
	if names := p.names; names != nil && looseRef.MatchString(n.JSON()) {
		// Any number will do to find its faults. It is read again once the values are known.
		c.written, n, p.names = n, filled(n, func(string) any { return 0 }), nil
		defer func() { p.names = names }()
	}
	if of != ofJSON && n.Kind != textfile.Object {
		c.conditions = []condition{p.condition(c, "equals", n)}
		return c
	}
	fields := p.checkFields(c)
	if of != ofHeader && p.refuseBareFields(n, fields) || !p.object(n, fields) {
		return c
	}
	if c.conditions == nil {
		p.Failf(n, `this entry checks nothing; give it a condition such as "equals" or "contains"`)
	}
	if of == ofJSON {
		var err error
		if c.path, err = value.ParsePath(c.name); err != nil {
			p.Failf(n.Get("path"), "the path %q is not valid: %v", c.name, err)
		}
	}
	return c
}

// title reads like "total equals".
func (c *check) title() string { return c.describe(c.name) + " " + c.conditions[0].name }

func (c *check) describe(path string) string {
	switch {
	case c.subject == ofHeader:
		return "header " + c.name
	case path == "" || path == "$":
		return "the answer"
	default:
		return path
	}
}

// identity survives a change of layout, of key order and of the note.
func (c *check) identity() string {
	if c.written != nil {
		return fmt.Sprint(c.subject, " ", c.name, " ", value.JSON(c.written.Value()))
	}
	parts := []string{fmt.Sprint(c.subject, " ", c.name)}
	for _, condition := range c.conditions {
		parts = append(parts, condition.name+" "+condition.operand)
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

func (c *check) has(operator string) bool {
	return slices.ContainsFunc(c.conditions, func(cond condition) bool { return cond.name == operator })
}

func (c *check) run(a *reading, params map[string]string) checkResult {
	switch c.subject {
	case ofHeader:
		var found []value.Found
		if values := a.Header.Values(c.name); values != nil {
			found = []value.Found{{Value: strings.Join(values, ", ")}}
		}
		return c.apply(found, c.name, formula.Scope{})
	case ofBody:
		result := c.apply([]value.Found{{Path: c.name, Value: strings.TrimRight(string(a.Body), "\r\n")}}, c.name, formula.Scope{})
		// The beginning of a body can show that it contains something, and nothing else.
		if a.Truncated && (result.state != report.CheckHeld || len(c.conditions) > 1 || !c.has("contains")) {
			return unchecked(cutShort).about(c.title())
		}
		return result
	default:
		document, failure := a.json()
		if failure != nil {
			return failure.about(c.title())
		}
		_, query := a.Request.split()
		return c.applyWithin(value.Found{Value: document}, formula.Scope{
			Query: query, Params: params, Body: document, Captured: a.known, Sent: a.Sent.Send, SentForm: a.Sent.SendForm,
		})
	}
}

// applyWithin follows the check's path from owner. Where that leads nowhere, it says what is there instead.
func (c *check) applyWithin(owner value.Found, scope formula.Scope) checkResult {
	sought := c.name
	if owner.Path != "" {
		sought = owner.Path + "." + strings.TrimLeft(c.name, "$.")
	}
	found := c.path.Select(owner.Value, owner.Path)
	result := c.apply(found, sought, scope)
	if result.state == report.CheckHeld && len(found) == 0 && c.path.MeetsNoItem(owner.Value) {
		result = unchecked("there is no item, so there was nothing to check").about(sought + " " + c.conditions[0].name)
	}
	if len(found) == 0 && result.state != report.CheckHeld {
		last := c.path.LastFound(owner.Value, owner.Path)
		result.text += "; " + c.describe(last.Path) + " " + value.Outline(last.Value)
	}
	return result
}

// apply holds each value that was found against each condition.
func (c *check) apply(found []value.Found, sought string, scope formula.Scope) checkResult {
	var outcomes []checkResult
	for _, cond := range c.conditions {
		if len(found) == 0 {
			outcomes = append(outcomes, cond.onAbsent().about(c.describe(sought)+" "+cond.name))
		}
		for _, f := range found {
			result := cond.test(f, scope)
			if cond.name != "every" || result.state == report.CheckHeld {
				result = result.about(c.describe(f.Path) + " " + cond.name)
			}
			if outcomes = append(outcomes, result); result.state != report.CheckHeld {
				break
			}
		}
	}
	result := worst(outcomes)
	if result.state == report.CheckBroken && c.note != "" {
		result.text += " (" + c.note + ")"
	}
	return result
}

const cutShort = "the answer is longer than Reprobe reads"

// reading is an answer whose JSON is decoded at most once.
type reading struct {
	Answer
	// known holds what the earlier steps of its flow captured.
	known    map[string]any
	decoded  bool
	document any
	failure  *checkResult
}

func (a *reading) json() (any, *checkResult) {
	if a.decoded {
		return a.document, a.failure
	}
	a.decoded = true
	var err error
	if a.Truncated {
		a.failure = new(unchecked(cutShort))
	} else if a.document, err = value.Decode(a.Body); err != nil {
		a.failure = new(broken("expected JSON, got %s", value.Show(string(a.Body))))
	}
	return a.document, a.failure
}
