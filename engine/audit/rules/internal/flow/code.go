// Package flow answers what the rules ask about JavaScript and TypeScript:
// what a value is, which package made it, and what it is made from.
package flow

import (
	"iter"
	"slices"
	"sync"

	"reprobe/engine/source/syntax"
)

// Code is the source of one app. It is safe to share between goroutines.
type Code struct {
	*Graph
	// Own are the app's files, as against those of other apps in the project.
	Own []*syntax.File
	// ConfigFromEnvironment says that the package "config" is set up to read the environment, which it does not by itself.
	ConfigFromEnvironment bool

	indexOnce sync.Once
	calls     map[string][]syntax.Node
}

// Name is the last name of an identifier or a member: "listen" for app.listen.
func Name(n syntax.Node) string {
	if n = n.Unwrap(); n.Is("identifier", "shorthand_property_identifier") {
		return n.Text()
	}
	_, name := n.Member()
	return name
}

func (c *Code) index() {
	c.indexOnce.Do(func() {
		c.calls = map[string][]syntax.Node{}
		for call := range c.Find("call_expression", "new_expression") {
			name := Name(call.Callee())
			c.calls[name] = append(c.calls[name], call)
		}
	})
}

// Calls lists the calls of any function or method with one of the names.
func (c *Code) Calls(names ...string) []syntax.Node {
	c.index()
	var calls []syntax.Node
	for _, name := range names {
		calls = append(calls, c.calls[name]...)
	}
	return calls
}

// CallsInto lists the calls of what one of the packages exports, under any local name.
func (c *Code) CallsInto(packages ...string) []syntax.Node {
	var calls []syntax.Node
	for _, file := range c.Own {
		if !c.Imports(file, packages...) {
			continue
		}
		for call := range file.Root().Find("call_expression", "new_expression") {
			if pkg, _ := c.Origin(call.Callee()); slices.Contains(packages, pkg) {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// Find yields the nodes of the given kinds in all of the app's files.
func (c *Code) Find(kinds ...string) iter.Seq[syntax.Node] {
	return func(yield func(syntax.Node) bool) {
		for _, file := range c.Own {
			for n := range file.Root().Find(kinds...) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// Reach yields the nodes of the given kinds in a function and in the project's
// own functions that it calls, however indirectly.
func (c *Code) Reach(function syntax.Node, kinds ...string) iter.Seq[syntax.Node] {
	const mostFunctions = 40
	return func(yield func(syntax.Node) bool) {
		queue := []syntax.Node{function}
		for i := 0; i < len(queue); i++ {
			for n := range queue[i].Find(kinds...) {
				if !yield(n) {
					return
				}
			}
			for call := range queue[i].Find("call_expression") {
				called := c.Resolve(call.Callee())
				if called.IsFunction() && len(queue) < mostFunctions && !slices.Contains(queue, called) {
					queue = append(queue, called)
				}
			}
		}
	}
}

// NeverRuns says whether a node lies in a function that is neither exported nor named anywhere.
func NeverRuns(n syntax.Node) bool {
	for function := n.Function(); function.Exists(); function = function.Function() {
		declaration := function
		if holder := function.Parent(); holder.Is("variable_declarator") {
			declaration = holder
		}
		exported := declaration.Parent().Is("export_statement") || declaration.Parent().Parent().Is("export_statement")
		if declaration.Is("function_declaration", "variable_declarator") && !exported && len(declaration.Field("name").Declaration().Uses()) == 0 {
			return true
		}
	}
	return false
}

// Any says whether the test holds for some node.
func Any(nodes iter.Seq[syntax.Node], test func(syntax.Node) bool) bool {
	for n := range nodes {
		if test(n) {
			return true
		}
	}
	return false
}
