package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

// unboundMethod mends a method that was handed on without its object, or not called at all.
func unboundMethod(c *crashContext) []fix {
	switch {
	case c.quoted(lacksSelf) != "":
		return calledOnClass(c, c.quoted(lacksSelf))
	case c.quoted(takesNoSelf) != "":
		return definedWithoutSelf(c, c.quoted(takesNoSelf))
	case c.quoted(unwantedKeyword) != "":
		return misnamedViewParam(c, c.quoted(unwantedKeyword))
	case c.quoted(uncalled) != "" && !c.says("is not a function"):
		return neverCalled(c)
	case c.is("TypeError"):
		return append(c.each(keep(lostReceivers(c), func(n node) bool { return n.Is("this") }), lostThis), swappedParams(c)...)
	}
	return nil
}

// lostReceivers lists the roots of the expressions that failed.
func lostReceivers(c *crashContext) []node {
	var roots []node
	for _, value := range slices.Concat(c.absent(), notCallable(c)) {
		roots = append(roots, value.ChainRoot(), c.Trace(value).Owner.ChainRoot())
	}
	if c.says("Receiver must be", "private member", "of 'this'", "(reading '#") {
		roots = append(roots, c.near("this")...)
	}
	return roots
}

func lostThis(c *crashContext, this node) []fix {
	fn := this.Function()
	for fn.Is("arrow_function") {
		fn = fn.Function()
	}
	if fn.Is("function_expression", "function") && code.CallTaking(fn).Exists() && fn.Function().Exists() {
		return always(
			"Make the callback an arrow function, which keeps `this`.",
			"`this` is meant to be the same as around the callback.",
			func(p *edit.Patch) {
				params, head := fn.Field("parameters"), ""
				if fn.HasToken("async") {
					head = "async "
				}
				p.Splice(fn.File(), fn.Start(), params.Start(), head)
				p.Wrap(code.First(fn.Field("return_type"), params), "", " =>")
			},
		)
	}
	name := fn.FunctionName()
	loose := keep(c.References(fn), func(reference node) bool {
		return !code.AccessOn(reference).Exists() && !isWritten(reference) && (!code.CallOf(reference).Exists() || code.IsVariable(reference))
	})
	summary, assumes := "Bind `"+name+"` to its object.", "`"+name+"` is meant to run on the object that it is taken from."
	atUse := attempt(summary, assumes, func(p *edit.Patch) bool {
		return all(loose, func(reference node) bool {
			object := code.Owner(reference)
			if binding := reference.Declaration(); len(binding.Path) == 1 {
				object = binding.Value
			}
			if code.CallOf(reference).Exists() {
				p.Replace(reference, object.Text()+"."+name)
			} else {
				p.Wrap(reference, "", ".bind("+object.Text()+")")
			}
			return object.Exists() && code.IsPlain(object) && code.VisibleAt(object, code.Statement(reference)) &&
				!reference.Parent().Is("export_specifier", "object")
		})
	})
	// Where the uses are out of sight, as behind a wrapper or an import, the method is bound where it is defined.
	if isSet(c, this) || len(loose) == 0 && (fn != c.Handler || !c.says("(reading '"+code.Key(code.AccessOn(this))+"')")) && c.Caller(fn).Exists() {
		return atUse
	}
	return append(atUse, attempt(summary, assumes, func(p *edit.Patch) bool { return bindAtDefinition(p, fn) })...)
}

// isSet says whether the error shows that `this` was there, and something on it was not.
func isSet(c *crashContext, this node) bool {
	property := c.quoted(readOfNothing)
	return property != "" && property != code.Key(code.AccessOn(this)) && this.Ancestor(code.Classes...).Exists()
}

func bindAtDefinition(p *edit.Patch, method node) bool {
	if object := code.Target(method.Ancestor("object")); code.IsVariable(object) && !method.Parent().Is("class_body") {
		for this := range method.Find("this") {
			p.Replace(this, object.Text())
		}
		return true
	}
	name, head := method.Field("name"), " = "
	if method.HasToken("async") {
		head += "async "
		p.Splice(method.File(), name.Start()-len("async "), name.Start(), "")
	}
	p.Wrap(name, "", head)
	p.Wrap(code.First(method.Field("return_type"), method.Field("parameters")), "", " =>")
	p.Wrap(method, "", edit.StyleOf(method).Semicolon)
	return method.Parent().Is("class_body") && len(method.Decorators()) == 0 && name.Text() != "constructor" && !method.HasToken("get")
}

// swappedParams mends a handler written (res, req).
func swappedParams(c *crashContext) []fix {
	return each(c.Reach(), func(fn node) []fix {
		first, second := code.Param(fn, 0), code.Param(fn, 1)
		if !code.Named(first, "res", "response", "reply") || !code.Named(second, "req", "request", "_req") || len(c.Callers(fn)) > 0 {
			return nil
		}
		return always("Take the request first, and the response second.", "The framework calls this function.", func(p *edit.Patch) {
			params := fn.Parameters()
			p.Replace(params[0].Node, params[1].Node.Text())
			p.Replace(params[1].Node, params[0].Node.Text())
		})
	})
}
