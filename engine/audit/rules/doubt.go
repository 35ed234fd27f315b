package rules

import (
	"fmt"
	"slices"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// doubt says why the source does not show whether a rule holds.
type doubt struct {
	text string
	at   report.Finding
	// testable says that the running app can settle it.
	testable bool
}

func (d *doubt) Error() string { return d.text }

func unsure(n syntax.Node, format string, args ...any) finding {
	return at(n, format, args...).inDoubt()
}

func (f finding) inDoubt() finding {
	f.doubt = &doubt{text: "could not tell at " + f.Location() + ": " + f.Message, at: f.Finding}
	return f
}

func (f finding) testable() finding {
	f.doubt.testable = true
	return f
}

func isDoubt(f finding) bool { return f.doubt != nil }

func anyFault(found []finding) bool {
	return slices.ContainsFunc(found, func(f finding) bool { return !isDoubt(f) })
}

// withoutDoubts turns doubts into the result's error. Beside a fault they change nothing, since the rule fails either way.
func (o appResult) withoutDoubts() appResult {
	if anyFault(o.findings) || len(o.findings) == 0 {
		o.findings = slices.DeleteFunc(o.findings, isDoubt)
		return o
	}
	if o.err != nil {
		return cannotTell(o.err)
	}
	all := *o.findings[0].doubt
	if more := len(o.findings) - 1; more > 0 {
		all.text += fmt.Sprintf(" (and %d more)", more)
	}
	all.testable = !slices.ContainsFunc(o.findings, func(f finding) bool { return !f.doubt.testable })
	return cannotTell(&all)
}

// protector is a kind of middleware that routes must be behind.
type protector struct {
	name string
	is   func(handler syntax.Node) bool
	// unclear says what cannot be worked out of such a handler's settings, if anything.
	unclear func(handler syntax.Node) string
	exempt  func(route *express.Layer) bool
}

// protectedBy reports the routes that lack a protector, or else one whose protector may not take effect.
func (a *app) protectedBy(s *express.Server, p protector) []finding {
	if found := guarded(s, p.name, p.is, p.exempt); len(found) > 0 {
		return found
	}
	var sure []*express.Layer
	var doubtful []mounted
	for _, layer := range s.Having(p.is) {
		m := mounted{express.Behind([]*express.Layer{layer}), layer.Call, s.Conditions(a.code, layer), a.whyUnsure(p, layer.Handlers[0])}
		if m.why == "" && len(m.conditions) == 0 {
			sure = append(sure, layer)
		} else {
			doubtful = append(doubtful, m)
		}
	}
	if len(s.Routes) == 0 && len(sure) == 0 && len(doubtful) > 0 {
		return doubtful[0].doubt(p)
	}
	behindSure := express.Behind(sure)
	for _, route := range s.Routes {
		if behindSure(route) || p.exempt(route) {
			continue
		}
		if found := a.doubtAt(s, route, p, doubtful); found != nil {
			return found
		}
	}
	return nil
}

// mounted is a protector that may not take effect.
type mounted struct {
	covers     func(route *express.Layer) bool
	call       syntax.Node
	conditions []flow.Condition
	why        string
}

func (m mounted) doubt(p protector) []finding {
	if m.why == "" {
		return []finding{unsure(m.call, "%s is mounted only under a condition that the source does not settle", p.name)}
	}
	return []finding{unsure(m.call, "%s is mounted here, but %s", p.name, m.why)}
}

func (a *app) doubtAt(s *express.Server, route *express.Layer, p protector, doubtful []mounted) (found []finding) {
	for _, handler := range route.Handlers[:max(len(route.Handlers)-1, 0)] {
		if !p.is(handler) {
			continue
		}
		why := a.whyUnsure(p, handler)
		if why == "" {
			return nil
		}
		found = mounted{call: route.Call, why: why}.doubt(p)
	}
	given := s.Conditions(a.code, route)
	for _, m := range doubtful {
		if !m.covers(route) {
			continue
		}
		// A route that is added under the same conditions is never without it.
		if m.why == "" && !slices.ContainsFunc(m.conditions, func(c flow.Condition) bool { return !slices.Contains(given, c) }) {
			return nil
		}
		found = m.doubt(p)
	}
	return found
}

func (a *app) whyUnsure(p protector, handler syntax.Node) string {
	if a.onlySometimes(handler, p.is) {
		return "code decides whether it runs"
	}
	if p.unclear == nil {
		return ""
	}
	return p.unclear(handler)
}

// onlySometimes recognises a handler that is, or calls, the real middleware in some of its branches alone.
func (a *app) onlySometimes(handler syntax.Node, is func(syntax.Node) bool) bool {
	switch value := a.code.ProductionValue(handler); {
	case value.Is("ternary_expression"):
		return !is(a.code.Value(value.Field("consequence"))) || !is(a.code.Value(value.Field("alternative")))
	case value.IsCall():
		return value.Parent().Is("return_statement") && slices.ContainsFunc(value.Function().Returns(), func(other syntax.Node) bool {
			return !a.code.OffInProduction(other) && !is(a.code.Value(other))
		})
	case value.IsFunction():
		var uses []syntax.Node
		for call := range a.code.Reach(value, "call_expression") {
			if made := a.code.Value(call.Callee()); made.IsCall() && is(made) {
				uses = append(uses, call)
			}
		}
		return len(uses) > 0 && !slices.ContainsFunc(uses, a.alwaysRuns)
	}
	return false
}

// alwaysRuns says whether production runs a node whenever it calls the node's function.
func (a *app) alwaysRuns(n syntax.Node) bool { return len(a.code.Conditions(n, n.Function())) == 0 }
