package rules

import (
	"context"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var corsFromEnvironment = rule{
	title:       "Allowed CORS origins are taken from the environment, and none is *",
	explanation: "A wildcard lets any site read the API's answers, and a fixed list cannot differ between staging and production.",
	advice:      "Allow only the origins that an environment key lists, and add that key to .env.example.",
	reads:       server,
	check:       checkCORS,
	fix:         fixCORS,
}

const allowOrigin = "Access-Control-Allow-Origin"

// corsSetting is one place that decides who may call the app.
type corsSetting struct {
	call syntax.Node
	// origin is none where the package's default, a wildcard, applies.
	origin syntax.Node
	// options are what the cors package is given, if anything.
	options syntax.Node
	header  bool
}

func (a *app) corsSettings() []corsSetting {
	var settings []corsSetting
	seen := map[syntax.Node]bool{}
	for _, s := range a.servers() {
		for _, layer := range s.Layers {
			for _, handler := range layer.Handlers {
				if !seen[handler] && (layer.Method == "" || handler.IsCall()) {
					seen[handler] = true
					settings = append(settings, a.corsBehind(handler)...)
				}
			}
		}
	}
	// socket.io hands its option to the same package.
	for _, call := range a.code.CallsInto("socket.io") {
		for _, argument := range call.Arguments() {
			if options := a.code.Option(argument, "cors"); options.Exists() {
				settings = append(settings, a.corsWith(call, options))
			}
		}
	}
	for _, call := range a.code.Calls(headerMethods...) {
		if origin := a.headerSetBy(call, allowOrigin); origin.Exists() && !a.code.OffInProduction(call) {
			settings = append(settings, corsSetting{call: call, origin: origin, header: true})
		}
	}
	return settings
}

func (a *app) corsBehind(handler syntax.Node) (settings []corsSetting) {
	for _, call := range a.callsBehind(handler) {
		if pkg, _ := a.code.Origin(call.Callee()); pkg == "cors" {
			settings = append(settings, a.corsWith(call, call.Argument(0)))
		}
	}
	return settings
}

func (a *app) corsWith(call, options syntax.Node) corsSetting {
	setting := corsSetting{call: call, origin: options, options: options}
	if a.code.Value(options).Is("object") {
		setting.origin = a.code.Option(options, "origin")
	}
	return setting
}

func (a *app) wildcards(origin syntax.Node) []syntax.Node {
	return slices.DeleteFunc(a.code.Ingredients(origin), func(n syntax.Node) bool {
		text, _ := n.Literal()
		return text != "*" && (!n.Is("true") || !n.Parent().IsFallback() && !n.Parent().Is("ternary_expression"))
	})
}

// isRequestOrigin recognises req.headers.origin and req.get('Origin').
func isRequestOrigin(n syntax.Node) bool {
	header, _ := n.Argument(0).Literal()
	return strings.HasSuffix(n.Dotted(), ".headers.origin") || strings.EqualFold(header, "origin")
}

// corsFault says what is wrong with a setting, if anything.
func (a *app) corsFault(s corsSetting) string {
	switch value := a.code.Value(s.origin); {
	case !s.origin.Exists():
		return "cors has no `origin`, so it allows every one"
	case value.Is("false"):
		return ""
	case value.Is("true") || len(a.wildcards(s.origin)) > 0:
		return "every origin is allowed, or is when a key is not set"
	case a.admitsStranger(s) == yes:
		return "any origin that asks is allowed"
	case a.code.FromEnvironment(s.origin):
		return ""
	case s.header && slices.ContainsFunc(a.originTests(s), a.code.FromEnvironment) && !slices.ContainsFunc(a.code.Literals(s.origin), isOrigin):
		// The request's own origin is sent back once it has been found in a list.
		return ""
	}
	return "the allowed origins do not come from the environment"
}

func isOrigin(literal syntax.Node) bool { return strings.Contains(literal.Text(), "://") }

// originTests lists what decides whether a header is set.
func (a *app) originTests(s corsSetting) []syntax.Node {
	tests := []syntax.Node{a.code.Value(s.origin).Field("condition")}
	for _, condition := range a.code.Conditions(s.call, s.call.Function()) {
		tests = append(tests, condition.Test)
	}
	return tests
}

func checkCORS(_ context.Context, a *app) (result appResult) {
	settings := a.corsSettings()
	result.findings = a.unreadCORS(settings)
	if len(settings)+len(result.findings) == 0 {
		return skips("the app sets up no CORS, so browsers allow it no other origin")
	}
	for _, s := range settings {
		if fault := a.corsFault(s); fault != "" {
			result.findings = append(result.findings, at(s.call, "%s", fault))
			continue
		}
		keys := a.code.EnvKeysIn(s.origin)
		for _, test := range a.originTests(s) {
			keys = append(keys, a.code.EnvKeysIn(test)...)
		}
		result.findings = append(result.findings, a.setToWildcard(keys)...)
		if onlyMode(keys) {
			result.findings = append(result.findings, unsure(s.call, "of the environment, only NODE_ENV was seen to have a part in the origins"))
		} else if a.admitsStranger(s) == maybe {
			doubt := unsure(s.call, "code decides which origins are allowed, and the source does not show that it refuses a foreign one")
			if a.meetsEveryRequest(s) {
				doubt = doubt.testable()
			}
			result.findings = append(result.findings, doubt)
		}
	}
	return result
}

// meetsEveryRequest says whether a setting is for all paths and methods, so that any request tests it.
func (a *app) meetsEveryRequest(setting corsSetting) bool {
	s := a.servers()[0]
	return !setting.header && !a.code.Value(setting.options).IsFunction() && slices.ContainsFunc(s.Middleware, func(layer *express.Layer) bool {
		first := len(s.Routes) == 0 || layer.Index < s.Routes[0].Index
		return layer.Handlers[0] == setting.call && layer.Paths[0] == "/" && first && len(s.Conditions(a.code, layer)) == 0
	})
}

// unreadCORS finds signs of CORS that led to none of the settings.
func (a *app) unreadCORS(settings []corsSetting) (found []finding) {
	for _, call := range a.code.CallsInto("cors") {
		seen := slices.ContainsFunc(settings, func(s corsSetting) bool { return s.call == call })
		if !seen && !a.code.OffInProduction(call) && !flow.NeverRuns(call) {
			found = append(found, unsure(call, "where this use of cors is mounted could not be followed"))
		}
	}
	if len(settings) > 0 {
		return found
	}
	for text := range a.code.Find("string") {
		if name, _ := text.Literal(); strings.EqualFold(name, allowOrigin) && !a.code.OffInProduction(text) {
			found = append(found, unsure(text, "what this header is set to could not be followed"))
		}
	}
	for _, s := range a.servers() {
		for _, layer := range s.Middleware {
			name := layer.Written[0].Dotted() + layer.Written[0].Callee().Dotted() + a.code.Package(layer.Handlers[0])
			if strings.Contains(strings.ToLower(name), "cors") && !layer.Handlers[0].IsFunction() {
				found = append(found, unsure(layer.Call, "which origins this middleware allows could not be followed"))
			}
		}
	}
	return found
}

func fixCORS(d *draft, found []finding) error {
	if i := slices.IndexFunc(found, func(f finding) bool { return f.subject != "" }); i >= 0 {
		return leave("only the owner knows which origins %s should name at %s", found[i].subject, found[i].Location())
	}
	for _, s := range d.corsSettings() {
		if d.corsFault(s) == "" {
			continue
		}
		if err := d.fixOrigin(s); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) fixOrigin(s corsSetting) error {
	if wild := d.wildcards(s.origin); len(wild) > 0 && d.code.FromEnvironment(s.origin) {
		for _, n := range wild {
			d.replace(n, written(n.File(), "''"))
		}
		d.assume("The key that lists the allowed origins is set; without it, no other origin is allowed.")
		return nil
	}
	origin := d.code.Resolve(s.origin)
	var fixed []string
	for _, literal := range d.code.Literals(origin) {
		if text, _ := literal.Literal(); text != "*" {
			fixed = append(fixed, text)
		}
	}
	if origin.Exists() && s.origin == s.options {
		return leave("the settings at %s are not an object with an `origin`", s.call.Location())
	}
	if origin.Exists() && !origin.IsString() && !origin.Is("true") && (!origin.Is("array") || len(fixed) != len(origin.Children())) ||
		s.header && len(fixed) > 1 {
		return leave("the origins at %s are chosen by code", s.call.Location())
	}
	key, template := "CORS_ORIGINS", "(process.env.%s || '').split(',').map((origin) => origin.trim()).filter(Boolean)"
	if s.header {
		key, template = "CORS_ORIGIN", "process.env.%s || ''"
	}
	list := strings.Join(fixed, ",")
	d.needEnv(envKey{name: key, example: list, was: list})
	d.assume("%s names the front ends that may call the app; while it is empty, no other origin may.", key)
	switch options := d.code.Value(s.options); {
	case origin.Exists():
		d.replace(origin, written(origin.File(), template, key))
	case options.Exists():
		d.splice(options.File().Path, options.Start()+1, options.Start()+1, " origin: "+written(options.File(), template, key)+",")
	default:
		d.replace(s.call.Field("arguments"), "({ origin: "+written(s.call.File(), template, key)+" })")
	}
	return nil
}
