package rules

import (
	"context"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var apiBaseFromEnvironment = rule{
	title:       "The API's base URL comes from import.meta.env",
	explanation: "A fixed address makes every build call the same backend, which is often the developer's own.",
	advice:      "Build each request's URL from a VITE_ key, and list that key in .env.example.",
	reads:       source,
	check:       checkAPIBase,
	fix:         moveHosts,
}

var noBackendHost = rule{
	title:       "The source names no backend host",
	explanation: "A host in the source, even to fall back on, ships in the bundle, and is called whenever a key is forgotten.",
	advice:      "Take each address from a VITE_ key with nothing to fall back on, and list that key in .env.example.",
	reads:       source,
	check:       checkHosts,
	fix:         moveHosts,
}

var (
	originPrefix = regexp.MustCompile(`^(?:https?|wss?)://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?`)
	backendName  = regexp.MustCompile(
		`^(localhost|\[.*|(.*[.-])?(api|backend)[.-].*\..*|.*\.(local|internal|herokuapp\.com|onrender\.com|railway\.app|fly\.dev|azurewebsites\.net|run\.app|ngrok[\w.-]*))$`,
	)
)

// requestURLs lists the expressions that say where the app sends requests.
func (a *app) requestURLs() (urls []syntax.Node) {
	for _, call := range a.code.Calls("fetch", "WebSocket", "EventSource") {
		if receiver := call.Receiver(); !receiver.Exists() || receiver.Text() == "window" {
			urls = append(urls, call.Argument(0))
		}
	}
	for _, call := range slices.Concat(a.code.CallsInto("axios", "ky", "superagent", "ofetch", "wretch", "socket.io-client", "graphql-request", "swr"), a.code.Calls("get", "post", "put", "patch", "delete")) {
		pkg, name := a.code.Origin(call.Callee())
		if pkg == "" && a.code.Package(call.Callee()) != "axios" || slices.Contains([]string{"create", "isAxiosError", "isCancel", "gql"}, name) ||
			strings.Contains(name, ".") {
			continue
		}
		if first := call.Argument(0); a.code.Value(first).Is("object") {
			urls = append(urls, a.code.Option(first, "url"))
		} else {
			urls = append(urls, first)
		}
	}
	for n := range a.code.Find("pair", "assignment_expression", "shorthand_property_identifier") {
		key := n.Key() + n.Field("key").Key() + flow.Name(n.Field("left"))
		value := n
		if !n.Is("shorthand_property_identifier") {
			value = n.Child(1)
		}
		if key == "baseURL" || key == "prefixUrl" || (key == "baseUrl" || key == "uri") && n.Parent().Parent().Is("arguments") {
			urls = append(urls, value)
		}
	}
	return slices.DeleteFunc(urls, func(url syntax.Node) bool { return !url.Exists() || a.code.OffInProduction(url) })
}

// headOf is a string's text up to its first interpolation.
func headOf(literal syntax.Node) string {
	if parts := literal.StringParts(); len(parts) > 0 {
		return parts[0].Text
	}
	return ""
}

// addressesIn lists the strings with a host that a URL may begin with.
func (a *app) addressesIn(url syntax.Node) []syntax.Node {
	return slices.DeleteFunc(a.code.Literals(url), func(literal syntax.Node) bool { return !originPrefix.MatchString(headOf(literal)) })
}

func checkAPIBase(_ context.Context, a *app) appResult {
	result := skips("the app names no API other than on its own origin")
	for _, url := range a.requestURLs() {
		addresses := a.addressesIn(url)
		if a.code.FromEnvironment(url) {
			result.skipped = ""
			// A key in the query does not make up for a fixed host ahead of it.
			addresses = slices.DeleteFunc(addresses, func(n syntax.Node) bool {
				return n.Parent().Is("ternary_expression") || n.FieldName() == "right" || n.Parent().Is("arguments") && n != url.Unwrap()
			})
		}
		for _, address := range addresses {
			result.skipped = ""
			result.findings = append(result.findings, at(address, "requests go to %s, whatever the environment says", hostOf(address)))
		}
	}
	result.findings = append(result.findings, a.unfollowedURLs()...)
	if len(result.findings) > 0 {
		result.skipped = ""
	}
	return result
}

// unfollowedURLs finds requests whose address begins with something from outside the source, such as a JSON file or a global.
func (a *app) unfollowedURLs() (found []finding) {
	for _, url := range a.requestURLs() {
		if a.code.FromEnvironment(url) || !strings.HasPrefix(a.code.Spell(url), flow.Unknown) {
			continue
		}
		if slices.ContainsFunc(a.code.Ingredients(url), func(n syntax.Node) bool {
			owner, name := n.Member()
			global := (owner.Text() == "window" || owner.Text() == "globalThis") && name != "location" && name != "origin"
			return global || strings.HasSuffix(n.Declaration().Import.Module, ".json")
		}) {
			found = append(found, unsure(url, "the address of this request comes from outside the source"))
		}
	}
	return found
}

// hostOf leaves out all else of a URL, where a credential could stand.
func hostOf(literal syntax.Node) string {
	head := headOf(literal)
	if _, rest, _ := strings.Cut(head, "://"); strings.Contains(strings.Split(rest, "/")[0], "@") {
		return "a fixed host"
	}
	return originPrefix.FindString(head)
}

func checkHosts(_ context.Context, a *app) (result appResult) {
	requested := map[syntax.Node]bool{}
	for _, url := range a.requestURLs() {
		for _, address := range a.addressesIn(url) {
			requested[address] = true
		}
	}
	for literal := range a.code.Find("string", "template_string") {
		if text := literal.File().Source[literal.Start()+1:]; len(text) == 0 || text[0] != 'h' && text[0] != 'w' {
			continue
		}
		head := headOf(literal)
		found := originPrefix.FindStringSubmatch(head)
		if found == nil || literal.Parent().Is("literal_type") || a.code.OffInProduction(literal) {
			continue
		}
		local := found[1] == "localhost" || net.ParseIP(found[1]) != nil
		// A link or a picture from somebody's API host is not a call to the backend.
		name := literal.Parent().Field("key").Key() + literal.Ancestor("jsx_attribute").Child(0).Text()
		shown := slices.Contains([]string{"href", "to", "src", "placeholder", "avatar", "image"}, name)
		if requested[literal] || local && name != "placeholder" ||
			!shown && (backendName.MatchString(found[1]) || strings.HasPrefix(head[len(found[0]):]+"/", "/api/")) {
			result.findings = append(result.findings, at(literal, "%s is named here", hostOf(literal)))
		}
	}
	result.findings = append(result.findings, a.unfollowedURLs()...)
	return result
}

func moveHosts(d *draft, found []finding) error {
	origins := map[string][]syntax.Node{}
	for _, f := range found {
		literal := f.node
		if parent := literal.Parent(); parent.IsFallback() && literal.FieldName() == "right" && d.code.FromEnvironment(parent.Field("left")) {
			d.splice(f.File, parent.Field("left").End(), parent.End(), "")
			d.assume("%s is set for every build, since the address to fall back on is gone.", flow.Name(parent.Field("left")))
		} else {
			origins[hostOf(literal)] = append(origins[hostOf(literal)], literal)
		}
	}
	if len(origins) > 1 {
		return choice("the source names several hosts, and it is not settled which of them is the app's API", slices.Collect(maps.Keys(origins)))
	}
	for origin, literals := range origins {
		key := d.freshKey("VITE_API_URL", origin)
		if key != "VITE_API_URL" {
			return choice("the app already reads an address, which may or may not be "+origin, []string{"VITE_API_URL", "a new key"})
		}
		for _, literal := range literals {
			if err := d.readOrigin(literal, origin, key); err != nil {
				return err
			}
		}
		d.needEnv(envKey{name: key, example: origin, was: origin})
		d.assume("%s is set when the app is built or served for development; it was %s.", key, origin)
	}
	return nil
}

func (d *draft) readOrigin(literal syntax.Node, origin, key string) error {
	rest, plain := strings.CutPrefix(literal.Text()[1:len(literal.Text())-1], origin)
	if !plain || strings.HasPrefix(rest, ":") || literal.Is("string") && (strings.Contains(rest, "`") || strings.Contains(rest, "${")) {
		return leave("the address at %s is put together from parts", literal.Location())
	}
	code := "import.meta.env." + key
	if rest != "" {
		code = "`${" + code + "}" + rest + "`"
	}
	if literal.Parent().Is("jsx_attribute") {
		code = "{" + code + "}"
	}
	d.replace(literal, code)
	return nil
}
