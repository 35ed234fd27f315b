// Package flow follows a value back to where it came from: the request, a
// look-up or the app's data. It reads through variables, destructuring, the
// parameters and results of helpers, callbacks and imports.
package flow

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

type node = syntax.Node

// Kind is a sort of place that values come from.
type Kind int

// The kinds of Origin.
const (
	// Computed is any expression that is none of the others.
	Computed Kind = iota
	// Request is a parameter, header, cookie or field of the body.
	Request
	// Lookup is a search that may find nothing.
	Lookup
	// Field is a named part of a record.
	Field
	// Element is each member of a collection in turn.
	Element
	// Position is a collection's member at a fixed place, such as the first.
	Position
)

// Input is one named part of a request.
type Input struct {
	// In is path, query, header, cookie or body.
	In string
	// Name is empty for a piece that the app cuts from the URL by itself.
	Name string
}

// Origin is where a value came from.
type Origin struct {
	Kind Kind
	// Node is the expression or pattern that produced it.
	Node node
	// Owner is the record or collection that it was taken from.
	Owner node
	Key   string
	Input Input
	// Selectors are the expressions that say what a Lookup searches for.
	Selectors []node
	// Trail is each expression that held the value, from its use back to Node.
	Trail []node
}

// Tracer answers questions about the handling of one request.
type Tracer struct {
	Project *syntax.Project
	// Handler is the route's function, when known.
	Handler node
	// Stack is the statements that were running, from the innermost outwards.
	Stack []node
	// PathParams are the names in the route's path.
	PathParams []string

	// entered remembers the call by which a trace went into each helper.
	entered map[node]node

	// The rest are answers that were worked out once.
	references map[node][]node
	byKind     map[string][]node
	used       map[string]bool
	traced     map[node]Origin
	reach      []node
}

// NewTracer makes a Tracer that knows nothing of the request yet. It is for one goroutine.
func NewTracer(project *syntax.Project) *Tracer {
	return &Tracer{
		Project: project, entered: map[node]node{}, references: map[node][]node{},
		byKind: map[string][]node{}, used: map[string]bool{}, traced: map[node]Origin{},
	}
}

// Trace finds the origin of an expression's value.
func (t *Tracer) Trace(n syntax.Node) Origin {
	n = n.Unwrap()
	if origin, seen := t.traced[n]; seen || !n.Exists() {
		return origin
	}
	// The entry stands in while the trace runs, which ends a cycle.
	t.traced[n] = Origin{Node: n}
	origin := t.step(n)
	origin.Node = code.First(origin.Node, n)
	origin.Trail = append([]node{n}, origin.Trail...)
	t.traced[n] = origin
	return origin
}

func (t *Tracer) step(n node) Origin {
	switch {
	case n.Is(code.Patterns...) || code.IsVariable(n) && code.Binder(n).Exists():
		return t.bound(n)
	case code.IsVariable(n):
		return t.variable(n)
	case n.Is(code.Accesses...):
		return t.access(n)
	case n.IsCall():
		return t.call(n)
	case n.Is("named_expression"):
		return t.Trace(n.Field("value"))
	case n.IsFallback() && code.IsNothing(n.Field("right")):
		return t.Trace(n.Field("left"))
	}
	return Origin{}
}

func (t *Tracer) variable(use node) Origin {
	if use.Declaration().Kind == syntax.BoundImport {
		return t.Trace(t.Project.Resolve(use))
	}
	writes, _ := code.Occurrences(use)
	if earlier := slices.DeleteFunc(slices.Clone(writes), func(write node) bool {
		binder := code.Binder(write)
		return write.Function() == use.Function() && code.Assigned(binder).Exists() && binder.End() > use.Start()
	}); len(earlier) > 0 {
		writes = earlier
	}
	if len(writes) == 0 {
		return Origin{}
	}
	last := writes[len(writes)-1]
	initial, test := code.Assigned(code.Binder(writes[0])).Unwrap(), last.Ancestor("if_statement")
	startsEmpty := len(writes) > 1 && (!initial.Exists() || code.IsNothing(initial)) || len(writes) == 1 && initial.Exists()
	if startsEmpty && inSearch(test) && !test.Contains(use) {
		return Origin{Kind: Lookup, Selectors: []node{code.Condition(test)}}
	}
	return t.Trace(last)
}

// inSearch says whether an if statement picks from a loop.
func inSearch(test node) bool {
	loop := test.Ancestor(code.Loops...)
	return loop.Exists() && loop.Function() == test.Function() || code.Iterated(test.Function()).Exists()
}

// bound finds the value that a name or pattern is given where it is written.
func (t *Tracer) bound(target node) Origin {
	holder := target
	if holder.Parent().Is("assignment_pattern", "object_assignment_pattern") {
		holder = holder.Parent()
	}
	switch parent, binder := holder.Parent(), code.Binder(target); {
	case parent.Is("pair_pattern"):
		return t.field(parent.Parent(), code.Key(parent))
	case parent.Is("object_pattern"):
		return t.field(parent, target.Text())
	case parent.Is(code.Patterns...):
		return t.unpacked(parent, holder)
	case binder.Is("for_statement", "for_in_statement", "for_in_clause"):
		return t.element(binder.Field("right"))
	case binder.Is("as_pattern"):
		return t.Trace(binder.Child(0))
	case binder.IsFunction() && binder.Field("name") != target:
		return t.parameter(binder, target)
	case binder.IsFunction() || binder.IsClass():
		return Origin{Node: binder}
	default:
		return t.Trace(code.Assigned(binder))
	}
}

// element is a look-up where the collection was made of one look-up for each of another's members.
func (t *Tracer) element(collection node) Origin {
	source := t.Trace(collection).Node
	made := code.First(t.Function(source.Argument(0)).Returns()...)
	if source.Is("list_comprehension") {
		made = source.Field("body")
	} else if !code.IsCall(source, "map") {
		made = node{}
	}
	if origin := t.Trace(made); origin.Kind == Lookup && !made.Function().HasToken("async") && !t.Callee(made).HasToken("async") {
		return origin
	}
	return Origin{Kind: Element, Owner: collection}
}

func (t *Tracer) unpacked(pattern, part node) Origin {
	whole := t.Trace(pattern)
	values := whole.Node
	if code.IsCall(values, "all", "gather") && values.Argument(0).Is("array") {
		values = values.Argument(0)
	}
	switch i := slices.Index(pattern.Elements(), part); {
	case whole.Kind == Element:
		return Origin{Kind: Element, Owner: whole.Owner}
	case values.Is("array", "tuple", "expression_list") && values.Child(i).Exists():
		return t.Trace(values.Child(i))
	}
	return t.position(pattern)
}

func (t *Tracer) access(n node) Origin {
	owner, index := code.Owner(n), code.Index(n)
	if key := code.Key(n); key != "" {
		return t.field(owner, key)
	}
	if key, constant := t.Project.StringValue(index); constant {
		return t.field(owner, key)
	}
	if index.Is(code.Numbers...) || index.Is("unary_operator") || isSizeOf(index.Field("left"), owner) {
		return t.position(owner)
	}
	if index.Is("slice") {
		return Origin{}
	}
	return Origin{Kind: Lookup, Owner: owner, Selectors: []node{index}}
}

func isSizeOf(size, collection node) bool {
	return size.Exists() && code.Sized(size).Text() == collection.Text()
}

// position takes the first of what a filter or query returned as a look-up.
func (t *Tracer) position(collection node) Origin {
	source := t.Trace(collection)
	if source.Kind == Field && source.Key == "rows" {
		source = t.Trace(source.Owner)
	}
	var selectors []node
	switch found := source.Node; {
	case source.Kind == Lookup:
		selectors = source.Selectors
	case code.IsCall(found, searches...):
		selectors = chainArguments(found)
	case found.Is(code.Comprehensions...):
		selectors = slices.Collect(found.Find("if_clause"))
	}
	// A list that is also counted is one that is expected to have any number of members.
	counted := slices.ContainsFunc(code.Reads(collection), func(read node) bool {
		return code.Sized(code.First(code.AccessOn(read), code.CallTaking(read))).Exists()
	})
	if len(t.Inputs(selectors...)) > 0 && !counted {
		return Origin{Kind: Lookup, Owner: collection, Selectors: selectors}
	}
	return Origin{Kind: Position, Owner: collection}
}

func (t *Tracer) field(owner node, key string) Origin {
	if in := t.bag(owner); in != "" {
		return Origin{Kind: Request, Owner: owner, Key: key, Input: Input{in, key}}
	}
	if t.isRequest(owner) && slices.Contains(urlFields, key) {
		return Origin{Kind: Request, Input: Input{In: "path"}}
	}
	record := t.Trace(owner)
	if value := record.Node.Property(key); value.Exists() && !code.IsNothing(value) {
		return t.Trace(value)
	}
	if value := t.attached(owner, key); value.Exists() {
		return t.Trace(value)
	}
	return Origin{Kind: Field, Owner: owner, Key: key}
}

// attached finds what a middleware hung on the request, as in req.order = find().
func (t *Tracer) attached(owner node, key string) node {
	if !t.isRequest(owner) && !code.Named(owner, "locals", "state", "g") {
		return node{}
	}
	var values []node
	for assignment := range t.All(code.Assignments...) {
		left := assignment.Field("left")
		if code.Key(left) == key && code.Name(code.Owner(left)) == code.Name(owner) {
			values = append(values, assignment.Field("right"))
		}
	}
	if len(values) == 1 {
		return values[0]
	}
	return node{}
}
