package rules

import (
	"slices"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var helmetFirst = rule{
	title:       "helmet is mounted ahead of the first route",
	explanation: "It sets the headers that make browsers refuse framing, sniffing and injected scripts; a route ahead of it gets none.",
	advice:      "Call app.use(helmet()) before any route or router is added.",
	reads:       server,
	check:       eachServer(checkHelmet),
	fix:         mendEachServer(checkHelmet, mountHelmet),
}

// helmetCall finds the call of helmet itself ("") or of one of its parts behind a handler.
func (a *app) helmetCall(handler syntax.Node, parts ...string) syntax.Node {
	for _, call := range a.callsBehind(handler) {
		if pkg, name := a.code.Origin(call.Callee()); pkg == "helmet" && slices.Contains(parts, name) {
			return call
		}
	}
	return syntax.Node{}
}

func (a *app) isHelmet() func(syntax.Node) bool {
	return remembered(func(handler syntax.Node) bool { return a.helmetCall(handler, "").Exists() })
}

func checkHelmet(a *app, s *express.Server) []finding {
	return a.protectedBy(s, protector{name: "helmet", is: a.isHelmet(), exempt: noRoute})
}

func mountHelmet(d *draft, s *express.Server) error {
	start, err := atStart(s)
	if err != nil {
		return err
	}
	for _, late := range s.Having(d.isHelmet()) {
		statement, err := statementOf(late.Call)
		if err == nil && statement.Parent() == start.statement.Parent() && !late.Path.Exists() && len(late.Call.Arguments()) == 1 &&
			statement.Child(0) == late.Call && !late.Call.Receiver().IsCall() && !usesLaterName(late.Call, start.statement) {
			d.remove(statement)
			d.put(start, statement.Text())
			return nil
		}
		if d.helmetCall(late.Handlers[0], "").Argument(0).Exists() {
			return leave("helmet has settings of its own at %s, and cannot simply be moved", late.Call.Location())
		}
	}
	d.put(start, written(start.file(), "%s.use(%s());", start.app, d.importInto(start.file(), "helmet", "default", "helmet")))
	d.assume("Pages that the app serves have no inline script and load none from another origin; otherwise configure helmet's contentSecurityPolicy.")
	return d.needPackage("helmet")
}

// usesLaterName says whether code names a variable that is not yet set at a statement.
func usesLaterName(code, statement syntax.Node) bool {
	return flow.Any(code.Find("identifier", "shorthand_property_identifier"), func(name syntax.Node) bool {
		binding := name.Declaration()
		return binding.Kind == syntax.BoundVariable && binding.Name.Start() > statement.End() && !code.Contains(binding.Name)
	})
}
