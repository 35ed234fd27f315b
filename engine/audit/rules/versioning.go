package rules

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var pathsVersioned = rule{
	title:       "API paths carry a version",
	explanation: "Without one, the first change of an answer's shape breaks every client that has not been updated.",
	advice:      "Serve each API route under a version such as /api/v1 too, behind the same middleware, and keep its old path answering.",
	reads:       server,
	check:       checkVersions,
	fix:         addVersions,
}

var versionSegment = regexp.MustCompile(`^([vV]\d+([._]\d+)*(alpha|beta)?\d*|v?:(api)?[vV]ersion.*|\d{4}-\d\d-\d\d|v` + flow.Unknown + `)$`)

func isVersion(segment string) bool {
	return strings.ContainsAny(segment[:1], "vV:2") && versionSegment.MatchString(segment)
}

func versionOf(path string) string {
	for _, segment := range express.Segments(path) {
		if isVersion(segment) {
			return segment
		}
	}
	return ""
}

func isVersioned(layer *express.Layer) bool {
	return slices.ContainsFunc(layer.Paths, func(path string) bool { return versionOf(path) != "" })
}

// isFrontPage recognises "/" and routes that take whatever is left.
func isFrontPage(route *express.Layer) bool {
	return !route.Unread && !slices.ContainsFunc(route.Paths, func(path string) bool {
		segments := express.Segments(path)
		return len(segments) > 0 && !strings.Contains(segments[len(segments)-1], "*")
	})
}

// isAPI tells a route that programs call from a page, a probe or a document.
func (a *app) isAPI(route *express.Layer) bool {
	segments := express.Segments(route.Paths[0])
	if isOperational(route) || isFrontPage(route) || route.Method == "options" || path.Ext(route.Paths[0]) != "" ||
		slices.ContainsFunc(segments, func(s string) bool { return slices.Contains([]string{"docs", "api-docs", "swagger", ".well-known"}, s) }) {
		return false
	}
	if slices.Contains(segments, "api") {
		return true
	}
	last := route.Handlers[len(route.Handlers)-1]
	if pkg, _ := a.code.Maker(last); pkg == "passport" {
		return false
	}
	var page, data bool
	for call := range a.code.Reach(last, "call_expression") {
		name := flow.Name(call.Callee())
		markup := name == "send" && strings.HasPrefix(strings.TrimSpace(a.code.Spell(call.Argument(0))), "<")
		page, data = page || markup || name == "render" || name == "sendFile" || name == "redirect", data || name == "json"
	}
	return data || !page
}

func checkVersions(_ context.Context, a *app) appResult {
	result := skips("the app has no API routes, only pages and probes")
	for _, s := range a.servers() {
		for _, route := range s.Routes {
			switch {
			case isVersioned(route):
				result.skipped = ""
			case !a.isAPI(route):
			case route.Unread:
				result.skipped, result.err = "", notFollowed(route)
			case strings.HasPrefix(route.Paths[0], "/"+flow.Unknown):
				result.skipped, result.err = "", fmt.Errorf("the path of the route at %s could not be worked out", route.Call.Location())
			default:
				result.skipped = ""
				result.findings = append(result.findings, at(route.Call, "%s has no version in its path", routeName(route)))
			}
		}
	}
	return result
}

// addVersions gives each path a second, versioned spelling. Middleware gets one
// too, so that the new path is behind all that the old one is.
func addVersions(d *draft, _ []finding) error {
	version, err := d.currentVersion()
	if err != nil {
		return err
	}
	for _, s := range d.servers() {
		bare := slices.DeleteFunc(slices.Clone(s.Routes), func(route *express.Layer) bool { return isVersioned(route) || !d.isAPI(route) })
		first := map[string]bool{}
		for _, route := range bare {
			first[express.Segments(route.Paths[0])[0]] = true
		}
		for _, layer := range s.Layers {
			if err := d.refusePathTests(layer); err != nil {
				return err
			}
			segments := express.Segments(layer.Paths[0])
			if layer.Prefixed || len(segments) == 0 || isVersioned(layer) || strings.Contains(segments[0], "*") ||
				!slices.ContainsFunc(
					layer.Paths,
					func(path string) bool { return path != "/" && (first[express.Segments(path)[0]] || path[1] == ':') },
				) ||
				layer.Method != "" && layer.Method != "all" && !slices.Contains(bare, layer) {
				continue
			}
			if err := d.addVersion(layer, version); err != nil {
				return err
			}
		}
	}
	d.assume("Clients move to the %s paths; the old ones go on answering until they are removed.", version)
	return nil
}

func (d *draft) currentVersion() (string, error) {
	var versions []string
	for _, s := range d.servers() {
		for _, route := range s.Routes {
			if version := versionOf(route.Paths[0]); version != "" && !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	switch {
	case len(versions) == 0:
		return "v1", nil
	case len(versions) > 1 || strings.ContainsAny(versions[0], ":"+flow.Unknown):
		return "", choice("it is not settled which version the other routes belong to", versions)
	}
	return versions[0], nil
}

// refusePathTests finds middleware that tests the path itself, which a second spelling would slip past.
func (d *draft) refusePathTests(layer *express.Layer) error {
	if layer.Method != "" || !layer.Handlers[0].IsFunction() && !layer.Handlers[0].IsCall() {
		return nil
	}
	if flow.Name(layer.Handlers[0].Callee()) == "unless" ||
		flow.Any(d.code.Reach(layer.Handlers[0], "member_expression", "shorthand_property_identifier_pattern"), testsPath) {
		return leave("the middleware at %s decides by the request's path, and a new path could slip past it", layer.Call.Location())
	}
	return nil
}

func testsPath(n syntax.Node) bool {
	name := flow.Name(n) + n.Key()
	if !slices.Contains([]string{"path", "url", "originalUrl", "baseUrl"}, name) || n.Parent().Is("template_substitution", "pair") {
		return false
	}
	call := n.Parent().Parent()
	return !n.Parent().HasToken("+") && (!n.Parent().Is("arguments") || !slices.Contains(logMethods, flow.Name(call.Callee())))
}

func (d *draft) addVersion(layer *express.Layer, version string) error {
	path, plain := d.code.StringValue(layer.Path)
	if !plain || !strings.HasPrefix(path, "/") || strings.ContainsAny(path, `'"\`) {
		return leave("the path at %s is not a plain string", layer.Call.Location())
	}
	versioned := "/" + version + path
	if path == "/api" || strings.HasPrefix(path, "/api/") {
		versioned = "/api/" + version + path[len("/api"):]
	}
	template := "['%[1]s', %[2]s]"
	if layer.Method != "" && strings.Contains(path, ":") {
		// Express's types read a route's parameters from its path only when that is one string.
		template += "« as unknown as '%[3]s'»"
	}
	d.replace(layer.Path, written(layer.Path.File(), template, versioned, layer.Path.Text(), path))
	return nil
}
