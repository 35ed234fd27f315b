package inputs

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// value is what an expression is known to give: a string, a float64, a bool, a
// *place, a *test, a *model or one of the types below. Nil is not known.
type value any

type (
	null    struct{}
	pattern string
	// request is a request, or a context or parsed URL that leads to one.
	request struct{}
	// rawBody is the body, or a chunk of it, before it is parsed.
	rawBody struct{}
	// lengthOf and kindOf are the length of a place, and what typeof says of it.
	lengthOf struct{ *place }
	kindOf   struct{ *place }
	class    struct{ node syntax.Node }
	list     struct{ items []value }
	// resolver is a promise's resolve function.
	resolver struct{ result value }
)

type closure struct {
	node  syntax.Node
	scope *scope
	this  value
}

// object is an object, a dict, a call's keywords or an instance.
type object struct {
	keys   []string
	values map[string]value
	// spread lists the places whose fields were copied in.
	spread []*place
	class  syntax.Node
}

func (o *object) get(key string) value {
	if o == nil {
		return nil
	}
	return o.values[key]
}

func (o *object) set(key string, v value) {
	if o.values == nil {
		o.values = map[string]value{}
	}
	if _, has := o.values[key]; !has {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
}

func (o *object) include(v value) {
	switch v := v.(type) {
	case *place:
		o.spread = append(o.spread, v)
	case *object:
		for _, key := range v.keys {
			o.set(key, v.values[key])
		}
		o.spread = slices.Concat(o.spread, v.spread[:min(len(v.spread), maxDepth)])
	}
}

// outside is a name from a library or the language, or one link of a chain such as z.string().min(3).
type outside struct {
	pkg, name string
	from      *outside
	// call is set once it has been called.
	call *call
}

// links lists the chain from its start.
func (o *outside) links() []*outside {
	var links []*outside
	for ; o != nil && len(links) < maxItems; o = o.from {
		links = append(links, o)
	}
	slices.Reverse(links)
	return links
}

func (o *outside) owner() string {
	if o.from == nil {
		return ""
	}
	return o.from.name
}

type call struct {
	node     syntax.Node
	args     []value
	keywords *object
}

func (c *call) arg(i int) value {
	if c == nil || i < 0 || i >= len(c.args) {
		return nil
	}
	return c.args[i]
}

func (c *call) text(i int) string {
	text, _ := c.arg(i).(string)
	return text
}

// all gives the arguments, and then the keywords as one.
func (c *call) all() []value {
	if c == nil {
		return nil
	} else if c.keywords == nil {
		return c.args
	}
	return append(slices.Clip(c.args), c.keywords)
}

// scope holds variables by the identifier that declares them.
type scope struct {
	variables map[syntax.Node]value
	outer     *scope
	this      value
}

func newScope(outer *scope, this value) *scope {
	return &scope{variables: map[syntax.Node]value{}, outer: outer, this: this}
}

func (s *scope) holder(name syntax.Node) *scope {
	for ; s != nil; s = s.outer {
		if _, has := s.variables[name]; has {
			return s
		}
	}
	return nil
}

// fromRequest says whether a value is, or holds, some of the request.
func fromRequest(v value, depth int) bool {
	holds := func(inner value) bool { return depth < 3 && fromRequest(inner, depth+1) }
	switch v := v.(type) {
	case *place, request, rawBody, lengthOf, kindOf, *test:
		return true
	case *list:
		return slices.ContainsFunc(v.items, holds)
	case *object:
		return len(v.spread) > 0 || slices.ContainsFunc(v.keys, func(key string) bool { return holds(v.values[key]) })
	}
	return false
}

// prefer picks between two values that an expression may have: the request's, or else the first that is known.
func prefer(first, second value) value {
	if first == nil || first == (null{}) && second != nil || !fromRequest(first, 0) && fromRequest(second, 0) {
		return second
	}
	return first
}

// plain gives a value as decoded JSON would hold it, with nil for what is not constant.
func (r *reader) plain(v value, depth int) any {
	if depth > maxDepth || r.spent() {
		return nil
	}
	switch v := v.(type) {
	case string, float64, bool:
		return v
	case pattern:
		return string(v)
	case *list:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = r.plain(item, depth+1)
		}
		return items
	case *object:
		members := map[string]any{}
		for _, key := range v.keys {
			members[key] = r.plain(v.values[key], depth+1)
		}
		return members
	case class:
		if members := r.enumMembers(v.node); members != nil {
			return r.plain(members, depth+1)
		}
	}
	return nil
}

// constants gives the items of a list, the keys of a table or the members of an enum, if all are known.
func (r *reader) constants(v value) []any {
	var values []any
	switch v := v.(type) {
	case *list, class:
		values = listOf(r.plain(v, 0))
	case *object:
		for _, key := range v.keys {
			values = append(values, key)
		}
	}
	if slices.ContainsFunc(values, func(v any) bool { return TypeOf(v) == Object || TypeOf(v) == Array }) {
		return nil
	}
	return plainValues(values)
}
