package expect

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/expect/value"
	"reprobe/engine/textfile"
)

const maxRequestsPerDeclaration = 200

var statusPattern = regexp.MustCompile(`^[1-5](\d\d|xx)$`)

type node = textfile.Node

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

// choice is the values that one parameter takes in turn. Each is a list, since
// a query may repeat a name or leave it out.
type choice struct {
	at     *node
	inPath bool
	values [][]string
}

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
	p.Object(n, p.declarationFields(d, ask))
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

func (p *parser) choices(n *node, inPath bool) []choice {
	var choices []choice
	for _, member := range p.Members(n) {
		c := choice{at: member, inPath: inPath}
		for _, item := range textfile.Each(member) {
			var texts []string
			switch {
			case inPath:
				if texts = []string{p.Text(item)}; item.Text == "" || item.Text == "." || item.Text == ".." {
					p.Failf(item, "%q cannot be the value of a path parameter", item.Text)
				}
			case item.Kind != textfile.Null:
				for _, repeated := range textfile.Each(item) {
					texts = append(texts, p.Text(repeated))
				}
			}
			c.values = append(c.values, texts)
		}
		if c.values == nil {
			p.Failf(member, "%q is an empty list, so no request would be made", member.Key)
		}
		choices = append(choices, c)
	}
	return choices
}

// expand makes one request for each combination of values.
func (p *parser) expand(d *Declaration, ask *asking) {
	path, rawQuery, _ := strings.Cut(ask.route, "?")
	fixed, err := url.ParseQuery(strings.ReplaceAll(rawQuery, ";", "%3B"))
	if err != nil {
		p.Failf(d.node.Get("route"), "the query of this route cannot be read: %v", err)
	}
	d.template, d.hasQuery = value.ParseTemplate(path), len(fixed) > 0
	combinations := 1
	for _, c := range ask.choices {
		d.hasQuery = d.hasQuery || !c.inPath
		combinations = min(combinations*len(c.values), maxRequestsPerDeclaration+1)
		if c.inPath && !slices.Contains(d.template.Names, c.at.Key) {
			p.Failf(c.at, "the route %s has no parameter :%s", path, c.at.Key)
		} else if !c.inPath && fixed.Has(c.at.Key) {
			p.Failf(c.at, `duplicate key %q; it is also in the query of "route"`, c.at.Key)
		}
	}
	if combinations > maxRequestsPerDeclaration {
		p.Failf(d.node, "its lists of values make more than %d requests", maxRequestsPerDeclaration)
		return
	}
	route, _ := d.template.Fill(nil)
	for i := range combinations {
		params, query := combination(ask.choices, i)
		maps.Copy(query, fixed)
		filled, complete := d.template.Fill(params)
		request := Request{Target: joinTarget(filled, query), Route: route, Header: ask.header}
		d.requests = append(d.requests, declaredRequest{request, params, !complete})
		d.keys = append(d.keys, d.key(d.requests[i]))
	}
}

func combination(choices []choice, index int) (map[string]string, url.Values) {
	params, query := map[string]string{}, url.Values{}
	for _, c := range slices.Backward(choices) {
		texts := c.values[index%len(c.values)]
		index /= len(c.values)
		if c.inPath {
			params[c.at.Key] = texts[0]
		} else if texts != nil {
			query[c.at.Key] = texts
		}
	}
	return params, query
}

func (d *Declaration) allows(status int) bool {
	code := strconv.Itoa(status)
	return slices.Contains(d.statuses, code) || slices.Contains(d.statuses, code[:1]+"xx")
}

// onRoute says whether an answer came from the route that r names, whatever its query.
func (d *Declaration) onRoute(r declaredRequest, a Answer) bool {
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
	path, query := a.Request.split()
	if d.hasQuery {
		_, query = r.split()
	}
	return d.onRoute(r, a) && Request{Target: joinTarget(path, query), Header: r.Header}.Key() == a.Request.Key()
}
