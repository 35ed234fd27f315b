package eval

import (
	"slices"

	"reprobe/engine/source/syntax"
)

// Function is one of the project's functions, with the variables that it closes over.
type Function struct {
	Node syntax.Node
	// MadeBy is the call that returned it, as a wrapper or a decorator returns one.
	MadeBy *Call
	// Decorators holds the values of its Python decorators that come from outside.
	Decorators []*Outside

	scope      *scope
	properties *Object
	class      *Class
	this       Value
	// leading holds the arguments that bind gave it.
	leading []Value
}

func (m *Machine) function(n syntax.Node, s *scope) *Function {
	function := &Function{Node: n, scope: s, properties: m.newObject()}
	if !n.Parent().Is("class_body") && !isPythonMethod(n) {
		m.leave(n, func() { m.callUnprompted(function) })
	}
	return function
}

func isPythonMethod(n syntax.Node) bool {
	return n.Is("function_definition") && n.Ancestor("class_definition", "function_definition").IsClass()
}

// callUnprompted calls a function that nothing in the project was seen to call.
func (m *Machine) callUnprompted(function *Function) {
	m.Call(function, m.unprompted(function))
}

func (m *Machine) unprompted(function *Function) *Call {
	c := &Call{}
	for _, parameter := range function.Parameters() {
		argument := m.hooks.Argument(parameter)
		if argument == nil && parameter.Default.Exists() {
			argument = guess(m.eval(parameter.Default, function.scope))
		}
		c.Args = append(c.Args, argument)
	}
	return c
}

// Parameters lists the parameters that a caller passes, which leaves out a bound self.
func (f *Function) Parameters() []syntax.Parameter {
	parameters := f.Node.Parameters()
	if f.this != nil && f.Node.File().IsPython() && len(parameters) > 0 && !parameters[0].Rest {
		return parameters[1:]
	}
	return parameters
}

// Wrapped is the function that this one was made around, or nil.
func (f *Function) Wrapped() *Function {
	if f.MadeBy == nil {
		return nil
	}
	for _, argument := range slices.Backward(f.MadeBy.Args) {
		if inner, ok := argument.(*Function); ok {
			return inner
		}
	}
	return nil
}

// isDecorated says whether one of the Decorators has one of the names.
func (f *Function) isDecorated(names ...string) bool {
	return slices.ContainsFunc(f.Decorators, func(d *Outside) bool { return slices.Contains(names, d.Last()) })
}

func (f *Function) takesReceiver(receiver Value) bool {
	if !f.Node.File().IsPython() {
		return !f.Node.Is("arrow_function")
	}
	object, isObject := receiver.(*Object)
	return f.isDecorated("classmethod") || isObject && object.Class != nil && f.class != nil && !f.isDecorated("staticmethod")
}

// frame is a call in progress.
type frame struct {
	caller   *frame
	function *Function
	args     []Value
	depth    int
	// budget is how many steps may pass from start without progress.
	start, budget int
	loops         int
	result        Value
	gave          bool
}

func (f *frame) give(result Value) {
	if f.gave {
		// A function's last return is its usual one.
		result = either(result, f.result)
	}
	f.result, f.gave = result, true
}

func isHost(v Value) bool {
	_, ok := Inner(v).(Host)
	return ok
}

func (m *Machine) mayCall(function *Function, c *Call) bool {
	const maxRecursion, helperDepth = 4, 6
	if m.isPursued(function, c) {
		return m.mayPursue(function, c)
	}
	active := 0
	for at := m.frame; at != nil; at = at.caller {
		if at.function != nil && at.function.Node == function.Node {
			active++
		}
	}
	switch {
	case m.frame.depth >= maxCallDepth, m.exhausted(), active >= maxRecursion, active > 0 && m.exploring:
		return false
	case slices.ContainsFunc(c.Args, isHost):
		return m.hasBudget(hostShare)
	case m.exploring && m.frame.depth > helperDepth:
		return false
	}
	return m.hasBudget(1)
}

// hostShare is how many budgets a call gets that may declare something: one that is given a Host, or a constructor.
const hostShare = 8

func (m *Machine) hasBudget(share int) bool { return m.idleSince(m.frame.start) < share*m.frame.budget }

func (m *Machine) callFunction(function *Function, c *Call) Value {
	if function.leading != nil {
		c = c.with(slices.Concat(function.leading, c.Args)...)
	}
	if !m.mayCall(function, c) {
		return nil
	}
	n, assumed := function.Node, m.assumed
	if !m.exploring {
		m.ran[n] = true
	} else if assumed != nil && !assumed.Callee.Exists() && isHost(c.Arg(0)) && isHost(c.Arg(1)) {
		assumed.Callee = n
	}
	const leastBudget = 2_000
	m.frame = &frame{
		caller:   m.frame,
		function: function,
		args:     c.Args,
		depth:    m.frame.depth + 1,
		start:    m.steps,
		budget:   max(m.frame.budget/2, leastBudget),
	}
	s := m.newScope(function.scope, true)
	m.passArguments(function, c, s)
	if body := n.Field("body"); !body.Is("statement_block", "block") {
		m.frame.give(m.eval(body, s))
	} else if m.execAll(body, s) != returned && !m.frame.gave && !n.HasToken("*") && !yields(n) {
		m.frame.give(Nothing{})
	}
	result := m.frame.result
	m.frame, m.assumed = m.frame.caller, assumed
	if made, ok := result.(*Function); ok && n.Contains(made.Node) && made.MadeBy == nil {
		made.MadeBy = c
	}
	return result
}

func yields(function syntax.Node) bool {
	for range function.FindOwn("yield") {
		return true
	}
	return false
}

func (m *Machine) passArguments(function *Function, c *Call, s *scope) {
	args := c.Args
	switch python := function.Node.File().IsPython(); {
	case python && function.this != nil:
		args = slices.Concat([]Value{function.this}, args)
		fallthrough
	case !python && !function.Node.Is("arrow_function"):
		s.vars.set("this", function.this)
	}
	if function.class != nil {
		s.vars.set("super", function.class)
	}
	parameters := function.Node.Parameters()
	for i, parameter := range parameters {
		var v Value = Nothing{}
		switch {
		case parameter.Rest && parameter.Pattern.Parent().Is("dictionary_splat_pattern"):
			v = otherKeywords(c.named(), parameters)
		case parameter.Rest:
			v, args = &List{args[min(i, len(args)):]}, nil
		case c.Keywords.Has(parameter.Name):
			v = c.Keywords.Get(parameter.Name)
		case i < len(args):
			v = args[i]
		}
		v = m.orDefault(v, parameter.Default, s)
		m.bind(parameter.Pattern, v, s, s)
		// TypeScript's `constructor(private app)` declares a property too.
		if parameter.Node.ChildOf("accessibility_modifier").Exists() || parameter.Node.HasToken("readonly") {
			m.setIndex(function.this, Text{S: parameter.Name}, v)
		}
	}
}

func otherKeywords(keywords *Object, parameters []syntax.Parameter) *Object {
	others := &Object{open: keywords.open}
	for _, key := range keywords.keys {
		if !slices.ContainsFunc(parameters, func(p syntax.Parameter) bool { return p.Name == key }) {
			others.set(key, keywords.Get(key))
		}
	}
	return others
}

func (m *Machine) functionMethod(function *Function, name string, c *Call) Value {
	if member, ok := function.properties.lookup(name); ok {
		return m.Call(member, c)
	}
	method := *function
	method.this = c.Arg(0)
	switch name {
	case "bind":
		method.leading = slices.Concat(function.leading, c.From(1))
		return &method
	case "call":
		return m.Call(&method, c.with(c.From(1)...))
	case "apply":
		return m.Call(&method, c.with(Items(c.Arg(1))...))
	}
	return nil
}

// decorate defines a Python function or class, and applies its decorators. One
// that cannot be read is taken to leave it as it is.
func (m *Machine) decorate(definition syntax.Node, s *scope) Value {
	v := m.eval(definition, s)
	for _, expression := range slices.Backward(definition.Decorators()) {
		decorator := m.eval(expression, s)
		if outside, ok := decorator.(*Outside); ok {
			if function, ok := v.(*Function); ok {
				function.Decorators = append(function.Decorators, outside)
			}
			continue
		}
		switch result := m.Call(decorator, &Call{Node: expression, Args: []Value{v}}).(type) {
		case *Function, *Class:
			v = result
		}
	}
	return v
}
