package rules

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var rootInBoundary = rule{
	title:       "The root is rendered inside an error boundary",
	explanation: "Without one, an error in any component unmounts the whole app and leaves a blank page.",
	advice:      "Wrap what is passed to render() in a class with getDerivedStateFromError, or in react-error-boundary's ErrorBoundary.",
	reads:       source,
	check:       checkBoundary,
	fix:         addBoundary,
}

// roots lists what the app hands to React to render.
func (a *app) roots() (roots []syntax.Node) {
	for _, call := range a.code.Calls("render", "hydrateRoot", "hydrate") {
		if !strings.HasPrefix(a.code.Package(call.Callee()), "react-dom") {
			continue
		}
		if flow.Name(call.Callee()) == "hydrateRoot" {
			roots = append(roots, call.Argument(1))
		} else {
			roots = append(roots, call.Argument(0))
		}
	}
	return slices.DeleteFunc(roots, func(root syntax.Node) bool { return !root.Exists() })
}

func checkBoundary(_ context.Context, a *app) (result appResult) {
	roots := a.roots()
	if len(roots) == 0 {
		return cannotTell(errors.New("no call that renders the root was found in the source of " + a.manifestPath()))
	}
	for _, root := range roots {
		if a.protection(root, 0) != protected {
			result.findings = append(result.findings, at(root, "the root is not inside an error boundary"))
		}
	}
	return result
}

// protection is how a tree stands to error boundaries. Of several parts, the greatest counts.
type protection int

const (
	// inert has none of the app's own components, like a library's toaster.
	inert protection = iota
	protected
	exposed
)

func (a *app) protection(tree syntax.Node, depth int) protection {
	const deepest = 12
	switch tree = a.code.Resolve(tree); {
	case depth > deepest:
		return exposed
	case tree.Is("ternary_expression"):
		return a.worst([]syntax.Node{tree.Field("consequence"), tree.Field("alternative")}, depth)
	case tree.Is("binary_expression"):
		return a.protection(tree.Field("right"), depth+1)
	case flow.Name(tree.Callee()) == "createElement":
		return a.component(tree.Argument(0), tree, tree.Arguments()[min(2, len(tree.Arguments())):], depth)
	case tree.Is(elementKinds...):
		return a.component(tagOf(tree), tree, contentOf(tree), depth)
	case flow.Name(tree) == "children":
		return exposed
	}
	return inert
}

func (a *app) worst(trees []syntax.Node, depth int) (result protection) {
	for _, tree := range trees {
		result = max(result, a.protection(tree, depth+1))
	}
	return result
}

func (a *app) component(tag, element syntax.Node, content []syntax.Node, depth int) protection {
	definition := a.code.Resolve(tag)
	for flow.Name(definition.Callee()) == "memo" || flow.Name(definition.Callee()) == "observer" {
		definition = a.code.Resolve(definition.Argument(0))
	}
	pkg, name := a.code.Origin(tag)
	switch {
	case a.isBoundary(tag) && len(content) > 0, flow.Name(definition.Callee()) == "withErrorBoundary":
		return protected
	case name == "RouterProvider" && a.routerCatches(attributeOf(element, "router")):
		return protected
	case name == "RouterProvider":
		return exposed
	case pkg != "" || !tag.Exists() || strings.ToLower(tag.Text()) == tag.Text():
		return a.worst(content, depth)
	case definition.IsFunction() && a.worst(definition.Returns(), depth) == protected:
		return protected
	case a.worst(content, depth) == protected:
		// One of the app's providers, around the boundary.
		return protected
	}
	return exposed
}

func (a *app) isBoundary(tag syntax.Node) bool {
	if pkg, name := a.code.Origin(tag); pkg != "" {
		return strings.HasSuffix(name, "ErrorBoundary") || pkg == "react-error-boundary"
	}
	class := a.code.Resolve(tag)
	return class.IsClass() && flow.Any(class.Field("body").Each(), func(member syntax.Node) bool {
		name := member.Field("name").Text() + member.Field("property").Text()
		return name == "getDerivedStateFromError" || name == "componentDidCatch"
	})
}

// routerCatches says whether a data router has a page of the app's own for errors in all of its routes.
func (a *app) routerCatches(router syntax.Node) bool {
	made := a.code.Value(router)
	if a.code.Option(made.Argument(0), "defaultErrorComponent").Exists() {
		return true
	}
	for _, call := range a.code.Calls("createRootRoute", "createRootRouteWithContext") {
		if a.code.Option(call.Argument(0), "errorComponent").Exists() || a.code.Option(call.Parent().Argument(0), "errorComponent").Exists() {
			return true
		}
	}
	routes := a.code.Value(made.Argument(0))
	if routes.IsCall() {
		return attributeOf(routes.Argument(0).Unwrap(), "errorElement").Exists()
	}
	return routes.Is("array") && !flow.Any(routes.Each(), func(route syntax.Node) bool {
		return !a.code.Option(route, "errorElement").Exists() && !a.code.Option(route, "ErrorBoundary").Exists() &&
			!a.isCatchAll(a.code.Option(route, "path"))
	})
}

const boundaryCode = `import { Component«, type ReactNode» } from 'react';

export default class ErrorBoundary extends Component«<{ children: ReactNode }, { failed: boolean }>» {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    if (this.state.failed) {
      return <p role="alert">Something went wrong. Please reload the page.</p>;
    }
    return this.props.children;
  }
}
`

func addBoundary(d *draft, found []finding) error {
	home := found[0].node.File()
	extension := ".jsx"
	if home.IsTypeScript() {
		extension = ".tsx"
	}
	module := d.freshFile(home, "ErrorBoundary", extension)
	d.write(module, written(home, boundaryCode))
	for _, f := range found {
		root, file := f.node.Unwrap(), f.node.File()
		if !strings.HasSuffix(path.Ext(file.Path), "x") {
			return leave("%s cannot hold JSX", file.Path)
		}
		name := d.importInto(file, d.specifier(file, module), "default", "ErrorBoundary")
		inner := root.Text()
		if !root.Is(elementKinds...) {
			inner = "{" + inner + "}"
		}
		if _, indent := lineStart(d.text(file.Path), root.Start()); strings.Contains(inner, "\n") {
			inner = "\n" + indent + indentOf(file) + indented(inner, indentOf(file)) + "\n" + indent
		}
		d.replace(root, "<"+name+">"+inner+"</"+name+">")
	}
	return nil
}
