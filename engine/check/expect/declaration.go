package expect

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/scenario"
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
	// sends holds the actor, the method, the body and the captures. A step's also has its route and headers.
	sends  scenario.Step
	isStep bool
	// route is a step's, as it was typed.
	route string

	// A flow has a name and steps, and an access declaration has rules. Neither has requests.
	flow   string
	steps  []*Declaration
	access []accessRule
}

// declaredRequest is one combination of a declaration's parameters and query.
type declaredRequest struct {
	Request
	params map[string]string
	// open says that a path parameter has no value. Such a request cannot be
	// fired, and stands for those that the run makes by itself.
	open bool
}

// asking gathers the keys that say what to ask.
type asking struct {
	route   string
	choices []choice
	header  http.Header
}

func (p *parser) declarationFields(d *Declaration, ask *asking) textfile.Fields {
	fields := p.stepFields(d, ask)
	fields["access"] = func(n *node) { d.access = p.accessRules(n) }
	fields["draft"] = func(n *node) { d.Draft = p.Bool(n) }
	fields["$schema"] = func(n *node) { p.Text(n) }
	return fields
}

func (p *parser) declaration(n *node) *Declaration {
	d, ask := &Declaration{node: n, fingerprint: digest(value.JSON(n.Value()))}, &asking{}
	defer p.collect()
	if isFlow(n) {
		p.flow(d)
		return d
	}
	sound := p.object(n, p.declarationFields(d, ask))
	d.sends.Method = cmp.Or(d.sends.Method, http.MethodGet)
	switch {
	case !sound:
	case ask.route == "":
		p.Failf(n, `this declaration needs a "route"`)
	case d.access != nil:
		p.accessDeclaration(d, ask)
	case d.statuses == nil && d.checks == nil:
		p.Failf(n, `the declaration for %s checks nothing; give it "status", "json", "body" or "responseHeaders"`, ask.route)
	default:
		p.refuseOddBodies(d)
		p.expandAlone(d, ask)
	}
	return d
}

// expandAlone refuses what only a step of a flow can have.
func (p *parser) expandAlone(d *Declaration, ask *asking) {
	step := d.sends
	step.Route, step.Headers = ask.route, flatten(ask.header)
	for _, name := range step.Uses() {
		if !strings.Contains(name, ".") && d.asks().scripted() {
			p.Failf(d.node, `no earlier step captures %q; only the "steps" of a "flow" can use what another request answered`, name)
		}
	}
	if p.expand(d, ask); p.Err == nil && d.requests[0].open && d.requests[0].Body != "" {
		p.Failf(d.node, `%s needs "params", or a flow whose earlier step makes the record`, ask.route)
	}
}

// asks gives what all of d's requests share, beside their headers.
func (d *Declaration) asks() Request {
	r := Request{As: d.sends.As, Body: membersOf(d.node, "send", "sendForm", "sendFiles", "sendText", "page")}
	if d.sends.Method != http.MethodGet {
		r.Method = d.sends.Method
	}
	return r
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

func (d *Declaration) allows(status int) bool { return allows(d.statuses, status) }

func allows(statuses []string, status int) bool {
	code := strconv.Itoa(status)
	return slices.Contains(statuses, code) || slices.Contains(statuses, code[:1]+"xx")
}

// spansRoute says that c is held against every 2xx of the route, whatever its query.
func (d *Declaration) spansRoute(c *check) bool {
	return c.has("equalsExpr") && !d.hasQuery && !d.asks().scripted()
}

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
	filled := r.Request
	filled.Target = joinTarget(path, query)
	return filled.Key() == a.Request.Key()
}
