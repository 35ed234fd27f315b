package repair

import (
	"regexp"
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

var (
	lacksSelf       = regexp.MustCompile(`(\w+)\(\) missing 1 required positional argument: 'self'`)
	takesNoSelf     = regexp.MustCompile(`(\w+)\(\) takes \d+ positional arguments? but \d+ (?:was|were) given`)
	unwantedKeyword = regexp.MustCompile(`got an unexpected keyword argument '(\w+)'`)
	uncalled        = regexp.MustCompile(`'?\b(builtin_function_or_method|method|function)'? (?:object |is not JSON|has no|and ')`)
)

func calledOnClass(c *crashContext, name string) []fix {
	var references []node
	for _, method := range c.Methods(name) {
		references = append(references, keep(c.References(method), func(reference node) bool {
			return c.Project.Resolve(code.Owner(reference)).IsClass() && !code.Named(code.Owner(reference), "self")
		})...)
	}
	return each(references, func(reference node) []fix {
		class := c.Project.Resolve(code.Owner(reference))
		return attempt("Call `"+name+"` on an instance.", "The class was named where its instance was meant.", func(p *edit.Patch) bool {
			for call := range reference.File().Root().Find("call") {
				instance := code.Target(call)
				if c.Project.Resolve(call.Callee()) == class && code.IsVariable(instance) &&
					code.VisibleAt(instance, code.Statement(reference)) {
					p.Replace(code.Owner(reference), instance.Text())
					return true
				}
			}
			// A name that was given the class itself lacks the call that makes the instance.
			made := code.First(code.Owner(reference).Declaration().Value, code.Owner(reference))
			if made.IsClass() {
				made = code.Owner(reference)
			}
			p.Wrap(made, "", "()")
			return all(c.Methods("__init__"), func(init node) bool { return !class.Contains(init) || len(init.Parameters()) == 1 })
		})
	})
}

func definedWithoutSelf(c *crashContext, name string) []fix {
	return each(c.Methods(name), func(method node) []fix {
		return attempt("Give `"+name+"` its `self` parameter.", "It is meant to be called on an instance.", func(p *edit.Patch) bool {
			if first := method.Field("parameters").Child(0); first.Exists() {
				p.Wrap(first, "self, ", "")
			} else {
				p.AddParam(method, "self")
			}
			return !code.Named(code.Param(method, 0), "self", "cls") && len(method.Decorators()) == 0
		})
	})
}

// misnamedViewParam renames the one parameter of a view that its route does not name.
func misnamedViewParam(c *crashContext, name string) []fix {
	var strangers []node
	for _, param := range c.Handler.Parameters() {
		if !slices.Contains(c.PathParams, param.Name) && param.Name != "self" && param.Name != "request" && !param.Default.Exists() {
			strangers = append(strangers, param.Pattern)
		}
	}
	if len(strangers) != 1 || !slices.Contains(c.PathParams, name) || code.Mentions(c.Handler, name) {
		return nil
	}
	return always(
		"Name the view's parameter `"+name+"`, as its route does.",
		brief(strangers[0])+" is meant to be the value in the path.",
		func(p *edit.Patch) {
			writes, reads := code.Occurrences(strangers[0])
			for _, n := range append(writes, reads...) {
				p.Replace(n, name)
			}
		},
	)
}

// neverCalled mends Python's `order.total` for `order.total()`.
func neverCalled(c *crashContext) []fix {
	var references []node
	for _, n := range c.InReach("attribute", "identifier") {
		fn := c.Function(n)
		if methods := c.Methods(code.Key(n)); len(methods) == 1 {
			fn = methods[0]
		}
		bare := fn.Exists() && len(fn.Decorators()) == 0 &&
			(len(fn.Parameters()) == 0 || len(fn.Parameters()) == 1 && code.Named(code.Param(fn, 0), "self"))
		builtin := n.Is("attribute") && code.Named(n, "items", "keys", "values", "upper", "lower", "strip", "isoformat", "all", "fetchall") &&
			c.says("builtin_function_or_method", "'method'")
		if (bare || builtin) && n.FieldName() != "attribute" && !code.CallOf(n).Exists() && !code.Binder(n).Exists() &&
			code.Key(n.Parent()) != "key" &&
			!code.IsCall(code.CallTaking(n), "Depends") {
			references = append(references, n)
		}
	}
	return each(references, func(reference node) []fix {
		return always(
			"Call "+brief(reference)+".",
			"Its result was meant, not the function itself.",
			func(p *edit.Patch) { p.Wrap(reference, "", "()") },
		)
	})
}
