package expect

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

var statusPattern = regexp.MustCompile(`^[1-5](\d\d|xx)$`)

// Declaration is one entry of an expectations file.
type Declaration struct {
	// Draft says that no owner has approved it, so it decides nothing.
	Draft bool

	node        *node
	fingerprint string
	template    value.Template
	requests    []declaredRequest
	// keys name the requests, to compare them with another file's.
	keys     []string
	hasQuery bool
	// statuses are written "200" or "2xx".
	statuses []string
	checks   []*check
}

// declaredRequest is one combination of a declaration's parameters and query.
type declaredRequest struct {
	Request
	params map[string]string
	// open says that a path parameter has no value. Such a request cannot be
	// fired, and stands for those that the run makes by itself.
	open bool
}

type parser struct{ textfile.Reader }

// asking gathers the keys that say what to ask.
type asking struct {
	route   string
	choices []choice
	header  http.Header
}

func (p *parser) declarationFields(d *Declaration, ask *asking) textfile.Fields {
	return textfile.Fields{
		"route":           func(n *node) { ask.route = p.route(n) },
		"method":          func(n *node) { p.method(n, p.Text(n)) },
		"params":          func(n *node) { ask.choices = append(ask.choices, p.choices(n, true)...) },
		"query":           func(n *node) { ask.choices = append(ask.choices, p.choices(n, false)...) },
		"headers":         func(n *node) { ask.header = p.requestHeader(n) },
		"status":          func(n *node) { d.statuses = p.statuses(n) },
		"responseHeaders": func(n *node) { d.checks = append(d.checks, p.headerChecks(n)...) },
		"body":            func(n *node) { d.checks = append(d.checks, p.bodyChecks(n)...) },
		"json":            func(n *node) { d.checks = append(d.checks, p.jsonChecks(n)...) },
		"draft":           func(n *node) { d.Draft = p.Bool(n) },
		"note":            func(n *node) { p.Text(n) },
		"$schema":         func(n *node) { p.Text(n) },
	}
}

func (p *parser) declaration(n *node) *Declaration {
	d, ask := &Declaration{node: n, fingerprint: digest(value.JSON(n.Value()))}, &asking{}
	p.object(n, p.declarationFields(d, ask))
	switch {
	case ask.route == "":
		p.Failf(n, `this declaration needs a "route"`)
	case d.statuses == nil && d.checks == nil:
		p.Failf(n, `the declaration for %s checks nothing; give it "status", "json", "body" or "responseHeaders"`, ask.route)
	case p.Err == nil:
		p.expand(d, ask)
	}
	return d
}

func (p *parser) method(n *node, method string) {
	if !strings.EqualFold(method, http.MethodGet) {
		p.Failf(n, "Reprobe fires only GET, so it cannot check a %s", method)
	}
}

func (p *parser) route(n *node) string {
	route := strings.TrimSpace(p.Text(n))
	if method, rest, found := strings.Cut(route, " "); found && !strings.Contains(method, "/") {
		p.method(n, method)
		route = strings.TrimSpace(rest)
	}
	if !strings.HasPrefix(route, "/") || strings.HasPrefix(route, "//") || strings.Contains(route, "#") {
		p.Failf(n, `"route" must be a path of the app, such as /orders/:id, not %q`, route)
	}
	return route
}

func (p *parser) statuses(n *node) []string {
	var statuses []string
	for _, item := range textfile.Each(n) {
		status := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(item.Text)), ".0")
		if !statusPattern.MatchString(status) {
			p.Failf(item, `"status" must be a code such as 200, a class such as "2xx", or a list of them, not %.40s`, item.JSON())
		}
		statuses = append(statuses, status)
	}
	if statuses == nil {
		p.Failf(n, `"status" is an empty list`)
	}
	return statuses
}

func (p *parser) requestHeader(n *node) http.Header {
	header := http.Header{}
	for _, member := range p.Members(n) {
		text := p.Text(member)
		switch {
		case !httpguts.ValidHeaderFieldName(member.Key) || !httpguts.ValidHeaderFieldValue(text):
			p.Failf(member, "%q cannot be sent as a header: its name or value holds a character that HTTP forbids", member.Key)
		case header.Values(member.Key) != nil:
			p.Failf(member, "duplicate key %q; the names of headers ignore case", member.Key)
		case strings.Contains(text, "${"):
			p.Failf(member, "${NAME} is not read in this file; put the header under `headers` in .reprobe/config.yaml")
		}
		header.Set(member.Key, text)
	}
	return header
}

func (d *Declaration) allows(status int) bool {
	code := strconv.Itoa(status)
	return slices.Contains(d.statuses, code) || slices.Contains(d.statuses, code[:1]+"xx")
}

// spansRoute says that c is held against every 2xx of the route, whatever its query.
func (d *Declaration) spansRoute(c *check) bool { return c.has("equalsExpr") && !d.hasQuery }

// onRoute says whether an answer came from the route that r names, whatever its query.
func (d *Declaration) onRoute(r declaredRequest, a Answer) bool {
	if !d.template.MayMatch(a.Request.Target) {
		return false
	}
	path, _ := a.Request.split()
	params, fits := d.template.Match(path)
	for name, want := range r.params {
		fits = fits && params[name] == want
	}
	// /orders/summary fits /orders/:id, and may yet be another route.
	return fits && (!r.open || a.Route == "" || len(value.ParseTemplate(a.routePath()).Names) >= len(d.template.Names))
}

// covers says whether a is an answer to r, or to one that an open r stands for.
func (d *Declaration) covers(r declaredRequest, a Answer) bool {
	if !r.open {
		return r.Key() == a.Request.Key()
	}
	if !d.onRoute(r, a) {
		return false
	}
	path, query := a.Request.split()
	if d.hasQuery {
		_, query = r.split()
	}
	return Request{Target: joinTarget(path, query), Header: r.Header}.Key() == a.Request.Key()
}
