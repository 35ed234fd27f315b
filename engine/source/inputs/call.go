package inputs

import (
	"bytes"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// unknownPackage owns the methods of values that are not known.
const unknownPackage = "?"

func (r *reader) evalCall(n syntax.Node, s *scope) value {
	ownerNode, name := n.Callee().Member()
	if n.Callee().Text() == "require" {
		return r.resolve(n)
	}
	owner := r.eval(ownerNode, s)
	c := &call{node: n, args: r.evalItems(n.Arguments(), s)}
	if n.File().IsPython() {
		if keywords := r.evalObject(n.Field("arguments").Children(), s); len(keywords.keys)+len(keywords.spread) > 0 {
			c.keywords = keywords
		}
	}
	if !ownerNode.Exists() {
		return r.call(r.eval(n.Callee(), s), c)
	}
	if v, answered := r.callMethod(owner, name, c); answered {
		return v
	}
	callee := r.member(owner, name)
	if callee == nil {
		callee = r.resolve(n.Callee())
	}
	if _, isOwn := callee.(*closure); !isOwn {
		if v, answered := r.callStorage(ownerNode, owner, name, c); answered {
			return v
		}
	}
	if callee == nil {
		callee = &outside{pkg: unknownPackage, name: name}
	}
	return r.call(callee, c)
}

// callMethod answers for the values that this package models.
func (r *reader) callMethod(owner value, name string, c *call) (v value, answered bool) {
	if callback, ok := c.arg(0).(*closure); ok && name == "then" {
		return r.invoke(callback, &call{args: []value{owner}}), true
	} else if name == "catch" || name == "finally" {
		return owner, true
	}
	switch owner := owner.(type) {
	case request:
		return r.requestCall(name, c), true
	case rawBody:
		return owner, true
	case method:
		return owner, true
	case *place:
		return r.placeCall(owner, name, c), true
	case *list:
		return r.listCall(owner, name, c), true
	case pattern:
		return matches(c.arg(0), anchored(string(owner), name, c)), true
	case *closure:
		if name == "call" {
			return r.invoke(owner, &call{args: c.args[min(1, len(c.args)):]}), true
		}
		return owner, name == "bind"
	case *object:
		if owner.get(name) == nil && !owner.class.Exists() {
			return r.objectCall(owner, name, c)
		}
	}
	return r.callSchema(owner, name, c)
}

func (r *reader) call(callee value, c *call) value {
	switch callee := callee.(type) {
	case *closure:
		if c.node.Is("new_expression") {
			instance := &object{}
			r.invoke(&closure{node: callee.node, scope: callee.scope, this: instance}, c)
			return instance
		}
		if isWorthCalling(callee, c) {
			return r.invoke(callee, c)
		}
		return nil
	case class:
		return r.construct(callee, c)
	case *resolver:
		callee.result = prefer(callee.result, c.arg(0))
		return nil
	}
	if c.node.Is("new_expression") && fromRequest(c.arg(0), 0) {
		if m := r.modelOf(c.node.Callee(), callee); m != nil {
			r.store(m, c.arg(0), true)
			return m
		}
	}
	link, _ := callee.(*outside)
	if link != nil && link.call != nil && c.arg(0) == (request{}) {
		r.readLibraryMiddleware(link) // upload.single("photo")(req, res, done)
	} else if link != nil {
		if v, answered := r.callLibrary(link, c); answered {
			return v
		}
	}
	// A library may call back at once, and the callback may go on to read the request.
	for _, arg := range c.args {
		if callback, ok := arg.(*closure); ok && callback.scope.outer != nil {
			r.invoke(callback, &call{})
		}
	}
	if link == nil {
		return nil
	} else if link.call != nil {
		link = &outside{pkg: link.pkg, from: link}
	}
	return &outside{pkg: link.pkg, name: link.name, from: link.from, call: c}
}

// isWorthCalling spends the budget on code that can get at the request, and on small helpers.
func isWorthCalling(function *closure, c *call) bool {
	const small = 600
	source := function.node.File().Source[function.node.Start():function.node.End()]
	return len(source) < small || bytes.Contains(source, []byte("req")) || fromRequest(function.this, 0) ||
		slices.ContainsFunc(c.all(), func(arg value) bool {
			_, isCallback := arg.(*closure)
			return isCallback || fromRequest(arg, 0)
		})
}

func (r *reader) invoke(function *closure, c *call) value {
	if len(r.running) > maxCallDepth || slices.Contains(r.running, function.node) {
		return nil
	}
	caller, guards := r.frame, r.guards
	r.frame, r.running = &frame{}, append(r.running, function.node)
	defer func() { r.frame, r.guards, r.running = caller, guards, r.running[:len(r.running)-1] }()
	if function.node == r.branch.Body {
		defer r.record()()
	}
	// A scope with an outer one is that of a call.
	s := newScope(function.scope, function.this)
	r.bindParameters(function, c, s)
	if body := function.node.Field("body"); body.Is("statement_block", "block") {
		r.run(body, s)
	} else {
		r.frame.result = r.eval(body, s)
	}
	if len(r.frame.given) > 0 {
		return &test{ifTrue: slices.Concat(r.frame.given, testOf(r.frame.result).ifTrue)}
	}
	return r.frame.result
}

func (r *reader) bindParameters(function *closure, c *call, s *scope) {
	for i, parameter := range ownParameters(function.node) {
		v := c.arg(i)
		switch {
		case strings.HasPrefix(parameter.Node.Text(), "**"):
			if v = nil; c.keywords != nil {
				v = c.keywords
			}
		case parameter.Rest:
			v = &list{slices.Clone(c.args[min(i, len(c.args)):])}
		case i >= len(c.args) && c.keywords != nil:
			v = r.member(c.keywords, parameter.Name)
		}
		if p, ok := v.(*place); ok && parameter.Default.Exists() && !function.node.File().IsPython() {
			r.fallBack(p, r.eval(parameter.Default, s))
		} else if v == nil && i >= len(c.args) {
			v = r.eval(parameter.Default, s)
		}
		r.bind(parameter.Pattern, v, s, true)
	}
	if all := function.node.Parameters(); len(all) > len(ownParameters(function.node)) {
		self := function.this
		if self == nil {
			self = &object{class: function.node.Ancestor("class_definition")}
		}
		r.bind(all[0].Pattern, self, s, true)
	}
}

// ownParameters leaves out Python's self.
func ownParameters(function syntax.Node) []syntax.Parameter {
	parameters := function.Parameters()
	if len(parameters) > 0 && function.File().IsPython() && (parameters[0].Name == "self" || parameters[0].Name == "cls") {
		return parameters[1:]
	}
	return parameters
}

func (r *reader) listCall(l *list, name string, c *call) value {
	callback, _ := c.arg(0).(*closure)
	switch {
	case callback != nil:
		var results []value
		r.each(l, func(item value) { results = append(results, r.invoke(callback, &call{args: []value{item}})) })
		return combine(name, results)
	case name == "includes", name == "has", name == "indexOf":
		return r.contains(l, c.arg(0))
	case name == "push", name == "append":
		if len(l.items) < maxItems && fromRequest(c.arg(0), 0) {
			l.items = append(l.items, c.arg(0))
		}
	case name == "join" && slices.Contains(l.items, value(rawBody{})):
		return rawBody{}
	case name == "concat", name == "slice", name == "sort":
		return l
	}
	return nil
}

// combine gives the result of a method that calls back for each item.
func combine(method string, results []value) value {
	switch method {
	case "every":
		return everyOf(results)
	case "some", "filter", "find", "findIndex":
		return anyOf(results)
	case "map":
		return &list{results}
	}
	return nil
}

func (r *reader) objectCall(o *object, name string, c *call) (v value, answered bool) {
	switch name {
	case "keys", "values", "items", "entries":
		return entriesOf(o, name), true
	case "has", "hasOwnProperty":
		return r.contains(o, c.arg(0)), true
	case "get":
		if t, ok := r.contains(o, c.arg(0)).(*test); ok {
			return t, true
		}
		return r.member(o, c.text(0)), true
	}
	return nil, false
}

func entriesOf(o *object, kind string) value {
	if len(o.keys) == 0 {
		return nil
	}
	entries := &list{}
	for _, key := range o.keys {
		switch kind {
		case "keys":
			entries.items = append(entries.items, key)
		case "values":
			entries.items = append(entries.items, o.values[key])
		default:
			entries.items = append(entries.items, &list{[]value{key, o.values[key]}})
		}
	}
	return entries
}
