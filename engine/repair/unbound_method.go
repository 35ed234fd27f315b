package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

// unboundMethod mends a method that was handed on without its object, or not called at all.
func unboundMethod(s *scene) []fix {
	switch {
	case s.quoted(lacksSelf) != "":
		return s.calledOnClass(s.quoted(lacksSelf))
	case s.quoted(takesNoSelf) != "":
		return s.definedWithoutSelf(s.quoted(takesNoSelf))
	case s.quoted(unwantedKeyword) != "":
		return s.misnamedViewParam(s.quoted(unwantedKeyword))
	case s.quoted(uncalled) != "" && !s.says("is not a function"):
		return s.neverCalled()
	case s.is("TypeError"):
		return append(each(keep(s.lostReceivers(), func(n node) bool { return n.Is("this") }), s.lostThis), s.swappedParams()...)
	}
	return nil
}

// lostReceivers lists the roots of the expressions that failed.
func (s *scene) lostReceivers() []node {
	var roots []node
	for _, value := range slices.Concat(s.absent(), s.notCallable()) {
		roots = append(roots, code.Root(value), code.Root(s.Trace(value).Owner))
	}
	if s.says("Receiver must be", "private member", "of 'this'", "(reading '#") {
		roots = append(roots, s.near("this")...)
	}
	return roots
}

func (s *scene) lostThis(this node) []fix {
	fn := this.Function()
	for fn.Is("arrow_function") {
		fn = fn.Function()
	}
	if fn.Is("function_expression", "function") && code.CallTaking(fn).Exists() && fn.Function().Exists() {
		return always("Make the callback an arrow function, which keeps `this`.", "`this` is meant to be the same as around the callback.", func(p *edit.Patch) {
			params, head := fn.Field("parameters"), ""
			if fn.HasToken("async") {
				head = "async "
			}
			p.Splice(fn.File(), fn.Start(), params.Start(), head)
			p.Wrap(code.First(fn.Field("return_type"), params), "", " =>")
		})
	}
	name := fn.FunctionName()
	loose := keep(s.References(fn), func(reference node) bool {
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
			return object.Exists() && code.IsPlain(object) && code.VisibleAt(object, code.Statement(reference)) && !reference.Parent().Is("export_specifier", "object")
		})
	})
	// Where the uses are out of sight, as behind a wrapper or an import, the method is bound where it is defined.
	if s.isSet(this) || len(loose) == 0 && (fn != s.Handler || !s.says("(reading '"+code.Key(code.AccessOn(this))+"')")) && s.Caller(fn).Exists() {
		return atUse
	}
	return append(atUse, attempt(summary, assumes, func(p *edit.Patch) bool { return bindAtDefinition(p, fn) })...)
}

// isSet says whether the error shows that `this` was there, and something on it was not.
func (s *scene) isSet(this node) bool {
	property := s.quoted(readOfNothing)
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
func (s *scene) swappedParams() []fix {
	return each(s.Reach(), func(fn node) []fix {
		first, second := code.Param(fn, 0), code.Param(fn, 1)
		if !code.Named(first, "res", "response", "reply") || !code.Named(second, "req", "request", "_req") || len(s.Callers(fn)) > 0 {
			return nil
		}
		return always("Take the request first, and the response second.", "The framework calls this function.", func(p *edit.Patch) {
			params := fn.Parameters()
			p.Replace(params[0].Node, params[1].Node.Text())
			p.Replace(params[1].Node, params[0].Node.Text())
		})
	})
}
