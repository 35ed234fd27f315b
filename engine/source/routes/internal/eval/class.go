package eval

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Class is one of the project's classes.
type Class struct {
	Node  syntax.Node
	Bases []Value

	scope *scope
	// members holds its methods and its static values.
	members Object
	// instance is the first that was made.
	instance *Object
}

func (m *Machine) class(n syntax.Node, s *scope) *Class {
	class := &Class{Node: n, scope: s, members: Object{born: m.steps}}
	for _, base := range n.Bases() {
		if base.Is("subscript") {
			base = base.Child(0) // Base[T]
		}
		class.Bases = append(class.Bases, m.eval(base, s))
	}
	if n.File().IsPython() {
		body := m.newScope(s, true)
		m.execAll(n.Field("body"), body)
		class.members = body.vars
		for _, v := range class.members.values {
			// A method does not see the names in its class's body.
			if function, ok := v.(*Function); ok && function.scope == body {
				function.scope = s
			}
		}
	} else {
		m.defineMembers(class)
	}
	for _, name := range class.members.keys {
		if method, ok := class.members.Get(name).(*Function); ok && method.class == nil {
			method.class = class
			m.leave(method.Node, func() { m.callMethodUnprompted(class, name) })
		}
	}
	m.hooks.Class(class)
	return class
}

func (m *Machine) defineMembers(class *Class) {
	static := m.newScope(class.scope, true)
	static.vars.set("this", class)
	static.vars.set(class.Node.Field("name").Text(), class)
	for member := range class.Node.Field("body").Each() {
		if member.IsFunction() && !member.HasToken("set") {
			class.members.set(member.MemberName(), m.function(member, class.scope))
		} else if member.HasToken("static") {
			class.members.set(member.MemberName(), m.eval(member.Field("value"), static))
		}
	}
	for member := range class.Node.Field("body").Each() {
		if value := member.Field("value"); value.Exists() && !member.HasToken("static") {
			m.leave(member, func() { m.Instance(class) })
		}
	}
}

func (m *Machine) callMethodUnprompted(class *Class, name string) {
	if instance := m.Instance(class); name != "constructor" && name != "__init__" {
		if method, ok := m.Get(instance, name).(*Function); ok {
			m.callUnprompted(method)
		}
	}
}

// Instance gives an instance of a class: the first that the program made, or else a new
// one, for which each parameter that is typed as a class is injected.
func (m *Machine) Instance(class *Class) *Object {
	if class.instance != nil {
		return class.instance
	}
	// Classes that need each other get this one while the other is made.
	class.instance = &Object{Class: class, open: true}
	c := &Call{}
	if constructor := class.constructor(); constructor != nil {
		bound := *constructor
		bound.this = class
		c = m.unprompted(&bound)
		for i, parameter := range bound.Parameters() {
			if injected, ok := m.eval(parameter.Type, constructor.scope).(*Class); ok {
				c.Args[i] = m.Instance(injected)
			}
		}
	}
	class.instance = nil
	m.construct(class, c)
	return class.instance
}

// Lineage lists the class and the project's classes that it extends, nearest first.
func (c *Class) Lineage() []*Class {
	lineage := []*Class{c}
	for i := 0; i < len(lineage); i++ {
		for _, base := range lineage[i].Bases {
			if parent, ok := base.(*Class); ok && !slices.Contains(lineage, parent) {
				lineage = append(lineage, parent)
			}
		}
	}
	return lineage
}

// OutsideBases lists the classes from outside that it extends, at any remove.
func (c *Class) OutsideBases() []*Outside {
	var bases []*Outside
	for _, class := range c.Lineage() {
		for _, base := range class.Bases {
			if outside, ok := base.(*Outside); ok {
				bases = append(bases, outside)
			}
		}
	}
	return bases
}

// Members names the methods and static values that the class itself defines.
func (c *Class) Members() []string { return c.members.keys }

func (c *Class) member(name string) (Value, bool) {
	for _, class := range c.Lineage() {
		if v, ok := class.members.lookup(name); ok {
			return v, true
		}
	}
	return nil, false
}

func (c *Class) constructor() *Function {
	name := "constructor"
	if c.Node.File().IsPython() {
		name = "__init__"
	}
	member, _ := c.member(name)
	function, _ := member.(*Function)
	return function
}

func (m *Machine) construct(class *Class, c *Call) Value {
	instance := m.newObject()
	instance.Class, instance.open = class, true
	if class.instance == nil {
		class.instance = instance
	}
	if m.frame.depth >= maxCallDepth || !m.hasBudget(hostShare) || m.exhausted() {
		return instance
	}
	m.frame.depth++
	defer func() { m.frame.depth-- }()
	constructor := class.constructor()
	if constructor == nil {
		m.constructOutside(instance, class, c)
		instance.spread(c.named()) // a dataclass or a model
	}
	for _, ancestor := range slices.Backward(class.Lineage()) {
		m.initFields(instance, ancestor)
	}
	if constructor != nil {
		m.Call(m.bound(constructor, instance), c)
	}
	if slices.ContainsFunc(class.OutsideBases(), func(base *Outside) bool { return base.Last() == "BaseSettings" }) {
		m.readSettings(instance)
	}
	return instance
}

func (m *Machine) initFields(instance *Object, class *Class) {
	s := m.newScope(class.scope, true)
	s.vars.set("this", instance)
	for member := range class.Node.Field("body").Each() {
		if value := member.Field("value"); value.Exists() && !member.HasToken("static") {
			instance.set(member.MemberName(), m.eval(value, s))
		}
	}
}

func (m *Machine) constructOutside(instance *Object, class *Class, c *Call) {
	for _, base := range class.OutsideBases() {
		if made := m.hooks.Call(base, c); made != nil {
			instance.inner = made
			return
		}
	}
}

func (m *Machine) callSuper(name string, c *Call, s *scope) Value {
	class, inMethod := s.value("super").(*Class)
	instance, hasInstance := s.value("this").(*Object)
	if !inMethod || !hasInstance {
		return nil
	}
	for _, ancestor := range class.Lineage()[1:] {
		if method, ok := ancestor.members.lookup(name); ok {
			return m.Call(m.bound(method, instance), c)
		}
	}
	if name == "constructor" || name == "__init__" {
		m.constructOutside(instance, class, c)
		return nil
	}
	return m.method(instance.inner, name, c)
}

func isInstance(v Value) bool {
	object, ok := v.(*Object)
	return ok && object.Class != nil
}

// callBase answers Python's Base.__init__(self, ...).
func (m *Machine) callBase(base Value, c *Call) Value {
	instance, ok := c.Arg(0).(*Object)
	if !ok {
		return nil
	}
	rest := c.with(c.From(1)...)
	switch base := base.(type) {
	case *Outside:
		if made := m.hooks.Call(base, rest); made != nil {
			instance.inner = made
		}
	case *Class:
		if constructor := base.constructor(); constructor != nil {
			m.Call(m.bound(constructor, instance), rest)
		} else {
			m.constructOutside(instance, base, rest)
		}
	}
	return nil
}
