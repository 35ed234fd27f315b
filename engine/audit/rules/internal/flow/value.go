package flow

import (
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

// Evaluator works out what expressions stand for, through calls of the project's own functions.
type Evaluator struct {
	*Code
	// Bound gives a parameter or a loop's variable, by its name's node or its
	// scope's, the value that it was last seen to take.
	Bound map[syntax.Node]syntax.Node
}

const maxValueDepth = 12

// Value is what an expression stands for when no argument of any call is known.
func (c *Code) Value(n syntax.Node) syntax.Node { return Evaluator{Code: c}.Value(n) }

// Value gives the last expression on the trail from n: a literal, a function, a
// call into a package, or a name that could not be followed.
func (e Evaluator) Value(n syntax.Node) syntax.Node { return e.value(n, maxValueDepth) }

func (e Evaluator) value(n syntax.Node, depth int) syntax.Node {
	if n = e.Resolve(n); depth == 0 || !n.Exists() {
		return n
	}
	if next := e.step(n, depth-1); next.Exists() && next != n {
		return e.value(next, depth-1)
	}
	return n
}

func (e Evaluator) step(n syntax.Node, depth int) syntax.Node {
	if object, name := n.Member(); name != "" {
		return e.member(e.value(object, depth), name)
	}
	if n.Is("call_expression") {
		return e.result(n, depth)
	}
	binding := n.Declaration()
	var whole syntax.Node
	switch binding.Kind {
	case syntax.BoundElement:
		whole = e.Bound[binding.Scope]
	case syntax.BoundParameter:
		for _, parameter := range binding.Scope.Parameters() {
			if parameter.Pattern.Contains(binding.Name) {
				whole = e.Bound[parameter.Pattern]
			}
		}
	case syntax.BoundVariable:
		if !binding.Reassigned {
			whole = binding.Value
		}
	}
	for _, key := range binding.Path {
		whole = e.member(e.value(whole, depth), key)
	}
	return whole
}

func (e Evaluator) result(call syntax.Node, depth int) syntax.Node {
	if Name(call.Callee()) == "bind" {
		return call.Receiver()
	}
	function := e.value(call.Callee(), depth)
	if !function.IsFunction() {
		return syntax.Node{}
	}
	e.bind(function, call.Arguments(), depth)
	if results := function.Returns(); len(results) > 0 {
		return results[len(results)-1]
	}
	return syntax.Node{}
}

// Bind gives a function's parameters the values of a call's arguments.
func (e Evaluator) Bind(function syntax.Node, arguments []syntax.Node) {
	e.bind(function, arguments, maxValueDepth)
}

func (e Evaluator) bind(function syntax.Node, arguments []syntax.Node, depth int) {
	if e.Bound == nil {
		return
	}
	for i, parameter := range function.Parameters() {
		if i < len(arguments) {
			e.Bound[parameter.Pattern] = e.value(arguments[i], depth/2)
		} else {
			e.Bound[parameter.Pattern] = parameter.Default
		}
	}
}

func (e Evaluator) member(of syntax.Node, name string) syntax.Node {
	if i, err := strconv.Atoi(name); err == nil && of.Is("array") {
		return of.Child(i)
	}
	if of.Is("new_expression") {
		of = e.Resolve(of.Callee())
	}
	if !of.IsClass() {
		return of.Property(name)
	}
	for entry := range of.Field("body").Each() {
		if entry.Field("name").Key() == name || entry.Field("property").Key() == name {
			if entry.IsFunction() {
				return entry
			} else if value := entry.Field("value"); value.Exists() {
				return value
			}
		}
	}
	for assignment := range of.Find("assignment_expression") {
		if assignment.Field("left").Dotted() == "this."+name {
			return assignment.Field("right")
		}
	}
	// TypeScript's constructor(private app) declares a field without assigning it.
	for parameter := range of.Find("required_parameter") {
		if parameter.Field("pattern").Text() == name && parameter.ChildOf("accessibility_modifier").Exists() {
			return parameter.Field("pattern")
		}
	}
	return syntax.Node{}
}

// Option is the value of a property of an options object, following spreads.
func (c *Code) Option(options syntax.Node, name string) syntax.Node {
	options = c.Value(options)
	if value := options.Property(name); value.Exists() || !options.Is("object") {
		return value
	}
	for entry := range options.Each() {
		if spread := c.Value(entry.Child(0)); entry.Is("spread_element") && spread.Property(name).Exists() {
			return spread.Property(name)
		}
	}
	return syntax.Node{}
}

// Maker names the package and export whose call made a value.
func (c *Code) Maker(n syntax.Node) (pkg, name string) {
	if value := c.Value(n); value.IsCall() {
		return c.Origin(value.Callee())
	}
	return "", ""
}

// Package names the package at the root of a chain of calls, members and base
// classes: mongoose for User.find().sort, where User is a mongoose.model.
func (c *Code) Package(n syntax.Node) string {
	for range maxValueDepth {
		if pkg, _ := c.Origin(n); pkg != "" {
			return pkg
		}
		value := c.Value(n)
		if pkg, _ := c.Origin(value); pkg != "" {
			return pkg
		}
		object, _ := value.Member()
		switch {
		case object.Exists():
			n = object
		case value.IsCall():
			n = value.Callee()
		case value.IsClass() && len(value.Bases()) > 0:
			n = value.Bases()[0]
		case value.Is("binary_expression"):
			// globalThis.prisma ?? new PrismaClient()
			n = value.Field("right")
		case value.Declaration().Kind == syntax.BoundVariable:
			n = value.Declaration().Value
		default:
			return ""
		}
	}
	return ""
}

// Followed says whether an evaluated handler is a function that can be read, or
// a package's. An alias that leads to no file looks like a package, and is none.
func (c *Code) Followed(handler syntax.Node) bool {
	if handler.IsFunction() || handler.Is("ternary_expression", "binary_expression") {
		return true
	}
	pkg := c.Package(handler)
	if pkg == "" || strings.HasPrefix(pkg, "@/") || pkg[0] == '~' || pkg[0] == '#' {
		return false
	}
	parts := strings.SplitN(pkg, "/", 3)
	if pkg = parts[0]; strings.HasPrefix(pkg, "@") && len(parts) > 1 {
		pkg += "/" + parts[1]
	}
	_, listed := c.DependsOn(handler.File().Path, pkg)
	return listed || handler.IsCall() && handler.Callee().Text() != "require"
}

// Unknown stands in a spelled string for a part that could not be worked out.
const Unknown = "…"

// Spell writes out a string as far as it is known. Of `a || b` with an unknown a, it gives b.
func (e Evaluator) Spell(n syntax.Node) string { return e.spell(n, 6) }

// Spell is Evaluator.Spell when no argument of any call is known.
func (c *Code) Spell(n syntax.Node) string { return Evaluator{Code: c}.Spell(n) }

func (e Evaluator) spell(n syntax.Node, depth int) string {
	switch n = e.Value(n); {
	case depth == 0:
	case n.IsString():
		text := ""
		for _, part := range n.StringParts() {
			if text += part.Text; part.Expression.Exists() {
				text += e.spell(part.Expression, depth-1)
			}
		}
		return text
	case n.Is("number"):
		return n.Text()
	case n.Is("binary_expression") && n.HasToken("+"):
		return e.spell(n.Field("left"), depth-1) + e.spell(n.Field("right"), depth-1)
	case n.IsFallback():
		if left := e.spell(n.Field("left"), depth-1); left != Unknown {
			return left
		}
		return e.spell(n.Field("right"), depth-1)
	}
	return Unknown
}
