package expect

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
)

const maxFlowSteps = 100

// Flow is the name of a flow, and empty for any other declaration.
func (d *Declaration) Flow() string { return d.flow }

func flowKey(name string) string { return "flow " + name }

func isFlow(n *node) bool { return n.Get("flow") != nil || n.Get("steps") != nil }

// flowNames is what a step may put in a placeholder.
type flowNames struct {
	captured map[string]bool
	// actors each bring values of their own, such as user.email.
	actors map[string]bool
}

func newFlowNames() *flowNames {
	return &flowNames{map[string]bool{}, map[string]bool{scenario.User: true, scenario.Other: true}}
}

func (p *parser) flowFields(d *Declaration) textfile.Fields {
	return textfile.Fields{
		"flow":    func(n *node) { d.flow = strings.Join(strings.Fields(p.Text(n)), " ") },
		"steps":   func(n *node) { d.steps = p.steps(n) },
		"draft":   func(n *node) { d.Draft = p.Bool(n) },
		"note":    func(n *node) { p.Text(n) },
		"$schema": func(n *node) { p.Text(n) },
	}
}

func (p *parser) flow(d *Declaration) {
	fields, n := p.flowFields(d), d.node
	members := slices.DeleteFunc(slices.Clone(n.Items), func(member *node) bool {
		misplaced := fields[member.Key] == nil && p.stepFields(nil, nil)[member.Key] != nil
		if misplaced {
			p.Failf(member, `%q belongs in one of the flow's "steps"`, member.Key)
			p.collect()
		}
		return misplaced
	})
	switch sound := p.object(objectNode("", members...), fields); {
	case !sound:
	case d.flow == "":
		p.Failf(n, `this flow needs a name, such as "flow": "an order takes stock"`)
	case d.steps == nil:
		p.Failf(n, `the flow %q needs "steps", a list of requests`, d.flow)
	}
	d.keys = []string{flowKey(d.flow)}
}

func (p *parser) steps(n *node) []*Declaration {
	items := textfile.Each(n)
	if len(items) > maxFlowSteps {
		p.Failf(n, "a flow has at most %d steps", maxFlowSteps)
		return nil
	}
	p.names = newFlowNames()
	defer func() { p.names = nil }()
	for _, item := range items {
		if as := item.Get("as"); as != nil {
			p.names.actors[as.Text] = true
		}
	}
	var steps []*Declaration
	for _, item := range items {
		step := p.step(item)
		steps = append(steps, step)
		for name := range step.sends.Capture {
			p.names.captured[name] = true
		}
	}
	return steps
}

// step reads a declaration of one request, which may use what earlier steps captured.
func (p *parser) step(n *node) *Declaration {
	d, ask := &Declaration{node: n, isStep: true}, &asking{}
	defer p.collect()
	p.refuseUnknownNames(n)
	if !p.object(n, p.stepFields(d, ask)) {
		return d
	}
	if ask.route == "" {
		p.Failf(n, `this step needs a "route"`)
		return d
	}
	d.route = ask.route
	d.sends.Method, d.sends.Route = cmp.Or(d.sends.Method, http.MethodGet), p.stepTarget(d, ask)
	d.sends.Headers = flatten(ask.header)
	p.refuseOddBodies(d)
	return d
}

func flatten(header http.Header) map[string]string {
	if len(header) == 0 {
		return nil
	}
	flat := map[string]string{}
	for name := range header {
		flat[name] = header.Get(name)
	}
	return flat
}

func (p *parser) refuseUnknownNames(n *node) {
	if slices.Contains([]string{"note", "capture"}, n.Key) {
		return
	}
	for _, item := range n.Items {
		p.refuseUnknownNames(item)
	}
	for _, found := range looseRef.FindAllStringSubmatch(n.Text, -1) {
		name := found[1]
		switch actor := ActorOf(name); {
		case !p.names.captured[name] && (actor == "" || !p.names.actors[actor] && !spareActor.MatchString(actor)):
			p.Failf(n, "no earlier step captures %q%s", name, p.names.hint(name))
		case found[0] != scenario.Ref(name):
			p.Failf(n, "write %s without spaces", scenario.Ref(name))
		}
		p.collect()
	}
}

func (names *flowNames) hint(name string) string {
	if len(names.captured) == 0 {
		return `; a step keeps a value of its answer with "capture": { "` + name + `": "id" }`
	}
	return "; by then there is " + strings.Join(slices.Sorted(maps.Keys(names.captured)), ", ")
}

// filled gives n with values in place of its placeholders. In an expression, a placeholder is the bare name.
func filled(n *node, values func(name string) any) *node {
	out := *n
	out.Items = make([]*node, len(n.Items))
	for i, item := range n.Items {
		out.Items[i] = filled(item, values)
	}
	if n.Kind != textfile.String || n.Key == "note" || !looseRef.MatchString(n.Text) {
		return &out
	}
	if n.Key == "equalsExpr" {
		out.Text = looseRef.ReplaceAllString(n.Text, "$1")
		return &out
	}
	step, known := scenario.Step{Send: n.Text}, map[string]any{}
	for _, name := range step.Uses() {
		known[name] = values(name)
	}
	written := valueNode("", step.Fill(known).Send)
	out.Kind, out.Text, out.Items = written.Kind, written.Text, written.Items
	return &out
}

// Scenario gives a flow's requests. A step that names no actor has none.
func (d *Declaration) Scenario() scenario.Scenario {
	steps := make(scenario.Scenario, len(d.steps))
	for i, step := range d.steps {
		steps[i] = step.sends
	}
	return steps
}

// SameFlow says that both are flows, with one name or, under two names, with the same requests.
func (d *Declaration) SameFlow(other *Declaration) bool {
	if d.flow == "" || other.flow == "" {
		return false
	}
	outline := func(flow *Declaration) (requests []string) {
		for _, step := range flow.steps {
			requests = append(requests, step.sends.Method+looseRef.ReplaceAllString(step.sends.Path(), ""))
		}
		return requests
	}
	return d.flow == other.flow || slices.Equal(outline(d), outline(other))
}
