package eval

import (
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// Call is a call with its arguments evaluated.
type Call struct {
	Node syntax.Node
	Args []Value
	// Keywords holds Python's keyword arguments, and may be nil.
	Keywords *Object
}

// Arg gives a positional argument, or else the first of the keywords that was passed, or else Nothing.
func (c *Call) Arg(i int, keywords ...string) Value {
	if i >= 0 && i < len(c.Args) {
		return c.Args[i]
	}
	return c.Keyword(keywords...)
}

// Keyword gives the first of the keywords that was passed, or Nothing.
func (c *Call) Keyword(names ...string) Value {
	for _, name := range names {
		if c.Keywords.Has(name) {
			return c.Keywords.Get(name)
		}
	}
	return Nothing{}
}

// From gives the positional arguments from one on.
func (c *Call) From(i int) []Value { return c.Args[min(i, len(c.Args)):] }

func (c *Call) named() *Object {
	if c.Keywords == nil {
		return &Object{}
	}
	return c.Keywords
}

func (c *Call) with(args ...Value) *Call {
	return &Call{Node: c.Node, Args: args, Keywords: c.Keywords}
}

func (m *Machine) arguments(n syntax.Node, s *scope) *Call {
	c := &Call{Node: n, Args: m.evalItems(n.Arguments(), s)}
	if !n.Is("call") {
		return c
	}
	c.Keywords = m.newObject()
	for argument := range n.Field("arguments").Each() {
		if argument.Is("keyword_argument") {
			c.Keywords.set(argument.Field("name").Text(), m.eval(argument.Field("value"), s))
		} else if argument.Is("dictionary_splat") {
			c.Keywords.spread(m.eval(argument.Child(0), s))
		}
	}
	return c
}

func (m *Machine) evalCall(n syntax.Node, s *scope) Value {
	callee := n.Callee()
	object, name := callee.Member()
	switch {
	case callee.Is("import"):
		return m.importDynamically(n.File(), m.arguments(n, s).Arg(0))
	case callee.Is("super"):
		return m.callSuper("constructor", m.arguments(n, s), s)
	case object.Is("super"), object.Is("call") && object.Callee().Text() == "super":
		return m.callSuper(name, m.arguments(n, s), s)
	case name == "__init__" && isInstance(s.value("this")):
		return m.callBase(m.eval(object, s), m.arguments(n, s))
	case n.Is("new_expression"), !object.Exists():
		return m.callOrConstruct(m.eval(callee, s), n, s)
	}
	receiver := m.eval(object, s)
	if name == "" {
		key := m.eval(subscriptOf(callee), s)
		if name, _ = StringOf(key); name == "" {
			if _, isHost := receiver.(Host); !isHost {
				return m.Call(m.index(receiver, key), m.arguments(n, s))
			}
			name = UnknownMethod
		}
	}
	return m.method(receiver, name, m.arguments(n, s))
}

// UnknownMethod is the method that a Host is called with when its name cannot be worked out.
const UnknownMethod = "?"

func (m *Machine) callOrConstruct(callee Value, n syntax.Node, s *scope) Value {
	function, ok := callee.(*Function)
	if !ok || !n.Is("new_expression") {
		return m.Call(callee, m.arguments(n, s))
	}
	instance, constructor := m.newObject(), *function
	instance.open, constructor.this = true, instance
	instance.spread(function.properties.Get("prototype"))
	if result := m.Call(&constructor, m.arguments(n, s)); weight(result) > textWeight {
		return result
	}
	return instance
}

// Call calls a value.
func (m *Machine) Call(callee Value, c *Call) Value {
	// A Host may call back without evaluating anything.
	if m.steps++; m.tooDeep() {
		return nil
	}
	m.nesting++
	defer func() { m.nesting-- }()
	switch callee := callee.(type) {
	case *Function:
		return m.callFunction(callee, c)
	case *Class:
		return m.construct(callee, c)
	case *Outside:
		return m.callOutside(callee, c)
	case *choice:
		m.eachOption(callee, c.Node, func(entry Value) { m.Call(entry, c) })
	case *Object:
		if callee.Class != nil {
			return m.method(callee, "__call__", c)
		}
	case Host:
		return callee.Call("", c)
	case nil:
		m.visitCallbacks(c)
	}
	return nil
}

func (m *Machine) callOutside(callee *Outside, c *Call) Value {
	if v := m.hooks.Call(callee, c); v != nil {
		return v
	}
	if v, ok := m.library(callee, c); ok {
		return v
	}
	m.visitCallbacks(c)
	if callee.Call != nil {
		return &Outside{Package: callee.Package, From: callee, Call: c}
	}
	return &Outside{Package: callee.Package, Name: callee.Name, From: callee.From, Call: c}
}

// visitCallbacks runs the functions that a handler gives to code which cannot be read.
// Hosts that follow one are its arguments, as in setImmediate(route, req, res).
func (m *Machine) visitCallbacks(c *Call) {
	for i, argument := range c.Args {
		if function, ok := argument.(*Function); ok && m.exploring {
			args := make([]Value, len(function.Node.Parameters()))
			copy(args, slices.DeleteFunc(slices.Clone(c.From(i+1)), func(v Value) bool { return !isHost(v) }))
			m.maybe(func() flow {
				m.callFunction(function, &Call{Args: args})
				return onward
			})
		}
	}
}

func (m *Machine) method(receiver Value, name string, c *Call) Value {
	switch name {
	case "then":
		return m.Call(c.Arg(0), c.with(receiver))
	case "catch", "finally":
		m.visitCallbacks(c)
		return receiver
	}
	switch v := receiver.(type) {
	case *Object:
		if member, _ := m.ownProperty(v, name); member != nil && member != (Nothing{}) {
			return m.Call(member, c)
		} else if v.Class == nil && !v.Has(name) && !isHost(v) {
			return m.objectMethod(v, name, c)
		}
		return m.method(v.inner, name, c)
	case *Function:
		return m.functionMethod(v, name, c)
	case *Class:
		if member := m.Get(v, name); member != nil {
			return m.Call(member, c)
		}
		// Class.as_view() and its like: the class stays within reach, as the first argument.
		return &Outside{Name: name, From: &Outside{}, Call: c.with(slices.Concat([]Value{v}, c.Args)...)}
	case *List:
		if item, ok := v.get(name).(*Function); ok {
			return m.Call(item, c)
		}
		return m.listMethod(v, name, c)
	case Text:
		if _, ok := c.Arg(1).(*Function); ok && strings.HasPrefix(name, "replace") {
			return m.replaceWith(v, c)
		}
		return textMethod(v, name, c)
	case Regexp:
		return regexpMethod(v, name, c)
	case *choice:
		if name == "get" {
			return m.index(v, c.Arg(0))
		}
		return m.Call(m.Get(v, name), c)
	case Host:
		m.visitCallbacks(c)
		return v.Call(name, c)
	case *Outside:
		result := m.Call(m.outsideMember(v, name), c)
		if _, unanswered := result.(*Outside); !unanswered {
			return result
		}
		if fallback := m.strayMethod(v, name, c); fallback != nil {
			return fallback
		}
		return result
	}
	m.visitCallbacks(c)
	return m.strayMethod(nil, name, c)
}

func (m *Machine) strayMethod(receiver Value, name string, c *Call) Value {
	if !m.exploring {
		m.hooks.Stray(receiver, name, c)
	}
	switch name {
	case "forEach", "map":
		if !m.exploring {
			return m.listMethod(&List{[]Value{nil}}, name, c)
		}
	case "get", "getOrThrow":
		// config.get("API_PREFIX", "/api")
		if key, ok := StringOf(c.Arg(0)); ok {
			return m.Setting(key, c.Arg(1, "default"))
		}
	}
	return nil
}
