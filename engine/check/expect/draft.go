package expect

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Draft is a proposed declaration, beside the answer that it was made from.
type Draft struct {
	// Route is the name of the route: "GET /orders/:id".
	Route string
	// Declaration is JSON, without the mark "draft".
	Declaration string
	Answer      Recorded
	// Flow names a drafted flow, whose Route is the one that makes its record, and Steps has its answers.
	Flow  string
	Steps []Recorded
	// Declared says that the route needs no draft. Its answer still serves an owner who edits what they declared.
	Declared bool
}

// Drafts proposes one declaration for each route, from the answers of two
// boots. What differs between any two answers to a request, or
// looks as if it will, gets only a check of its type; asking more than once on
// a boot shows up counters. No secret and no 5xx is drafted.
func Drafts(first, second []Answer, declared *Set, secrets []string) []Draft {
	d := drafter{declared: declared, secrets: secrets, now: time.Now()}
	routes, later := byRoute(first), byRoute(second)
	var drafts []Draft
	for _, route := range slices.Sorted(maps.Keys(routes)) {
		if draft, ok := d.route(routes[route], later[route]); ok {
			drafts = append(drafts, draft)
		}
	}
	return drafts
}

func byRoute(answers []Answer) map[string][]Answer {
	routes := map[string][]Answer{}
	for _, a := range answers {
		// A 429 is the doing of the asking, and says nothing of the route.
		if a.Route != "" && len(a.Request.Header) == 0 && a.Status != http.StatusTooManyRequests {
			routes[a.Route] = append(routes[a.Route], a)
		}
	}
	return routes
}

// How near a declaration comes to an answer.
const (
	undeclared = iota
	routeDeclared
	requestDeclared
)

func (s *Set) nearness(a Answer) int {
	nearest := undeclared
	for _, e := range s.inForce() {
		if !e.isPlain() || !e.onRoute(e.request, a) {
			continue
		}
		if nearest = routeDeclared; e.covers(e.request, a) {
			return requestDeclared
		}
	}
	return nearest
}

type drafter struct {
	declared *Set
	secrets  []string
	now      time.Time
	// ours holds the texts that the run's accounts were made with.
	ours []string
}

// route drafts the most telling request that was answered alike on both boots.
func (d drafter) route(first, second []Answer) (Draft, bool) {
	all := slices.Concat(first, second)
	var candidates []Answer
	if !idsChange(first, second) {
		candidates = slices.Clone(first)
	}
	slices.SortStableFunc(candidates, func(a, b Answer) int {
		_, queryA := a.Request.split()
		_, queryB := b.Request.split()
		return cmp.Or(a.Status/100-b.Status/100, d.declared.nearness(b)-d.declared.nearness(a), len(queryB)-len(queryA))
	})
	for _, a := range candidates {
		other := func(b Answer) bool { return b.Request.Key() != a.Request.Key() }
		samples := slices.DeleteFunc(slices.Clone(all), other)
		askedAgain := len(slices.DeleteFunc(slices.Clone(second), other)) > 0
		if askedAgain && draftable(samples) && !d.leaks(a.Request) && a.succeeded() == candidates[0].succeeded() {
			return d.draft(requestMembers(a), samples, !a.MadeUp), true
		}
	}
	// Ids that are new on each boot cannot be asked for again, so the draft
	// leaves them open and describes only the shape of the answer.
	template := value.ParseTemplate(first[0].routePath())
	path, _ := first[0].Request.split()
	_, fits := template.Match(path)
	failed := slices.ContainsFunc(all, func(a Answer) bool { return a.Status >= 500 })
	if fits && len(template.Names) > 0 && first[0].succeeded() && draftable(first) && !failed {
		return d.draft([]*node{textNode("route", first[0].routePath())}, first, false), true
	}
	return Draft{}, false
}

// idsChange says that an id of the first boot was gone on the second. One that was still there, was so by chance.
func idsChange(first, second []Answer) bool {
	return len(value.ParseTemplate(first[0].routePath()).Names) > 0 && slices.ContainsFunc(second, func(later Answer) bool {
		return later.Status == http.StatusNotFound &&
			slices.ContainsFunc(first, func(a Answer) bool { return a.succeeded() && a.Request.Key() == later.Request.Key() })
	})
}

func draftable(samples []Answer) bool {
	status := samples[0].Status
	return status >= 200 && status < 500 && status != http.StatusRequestTimeout &&
		!slices.ContainsFunc(samples, func(a Answer) bool { return !a.reached() || a.Status != status })
}

// requestMembers writes a request as route, params and query.
func requestMembers(a Answer) []*node {
	path, query := a.Request.split()
	template := value.ParseTemplate(a.routePath())
	members := []*node{textNode("route", path)}
	if params, fits := template.Match(path); fits && len(params) > 0 {
		if filled, _ := template.Fill(params); filled == path {
			given := objectNode("params")
			for _, name := range slices.Sorted(maps.Keys(params)) {
				given.Items = append(given.Items, urlValueNode(name, params[name]))
			}
			members = []*node{textNode("route", a.routePath()), given}
		}
	}
	if len(query) == 0 {
		return members
	}
	given := objectNode("query")
	for _, name := range slices.Sorted(maps.Keys(query)) {
		member := urlValueNode(name, query.Get(name))
		if len(query[name]) > 1 {
			repeated := listNode("")
			for _, text := range query[name] {
				repeated.Items = append(repeated.Items, urlValueNode("", text))
			}
			member = listNode(name, repeated)
		}
		given.Items = append(given.Items, member)
	}
	return append(members, given)
}

// draft pins values only if exact is set.
func (d drafter) draft(request []*node, samples []Answer, exact bool) Draft {
	a := samples[0]
	d.ours = accountTexts(a.Actors)
	declaration := objectNode("", append(request, numberNode("status", a.Status))...)
	documents := documentsOf(samples)
	location, redirects := agreed(samples, func(a Answer) string { return a.Header.Get("Location") })
	switch {
	case a.succeeded() && documents != nil:
		declaration.Items = append(declaration.Items, listNode("json", d.jsonChecks(documents, exact)...))
	case a.succeeded():
		declaration.Items = append(declaration.Items, d.textChecks(samples, exact)...)
	case redirects && d.lasts("", textNode("", location)):
		declaration.Items = append(declaration.Items, objectNode("responseHeaders", textNode("location", location)))
	}
	return Draft{Route: a.Route, Declaration: declaration.Pretty(""), Answer: d.record(a), Declared: d.declared.nearness(a) > undeclared}
}

func accountTexts(actors []scenario.Actor) []string {
	var texts []string
	for _, actor := range actors {
		for _, step := range actor.Steps {
			for _, field := range sentFields(step.Fill(actor.Values)) {
				if text, isText := field.(string); isText && text != "" {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}

// documentsOf gives nil unless each answer is JSON.
func documentsOf(samples []Answer) []*node {
	var documents []*node
	for _, a := range samples {
		document := a.document()
		if document == nil {
			return nil
		}
		documents = append(documents, document)
	}
	return documents
}

// document gives the body with its fields in order, or nil if it is not JSON.
func (a Answer) document() *node {
	if _, err := value.Decode(a.Body); err != nil || a.Truncated {
		return nil
	}
	document, _ := textfile.ParseJSON("", string(a.Body)) // Nil for duplicate keys.
	if document != nil && document.Kind < textfile.List && !strings.Contains(a.mediaType(), "json") {
		return nil
	}
	return document
}

var pageTitle = regexp.MustCompile(`(?is)<title>[^<]{1,80}</title>`)

func (d drafter) textChecks(samples []Answer, exact bool) []*node {
	var members []*node
	if mediaType, ok := agreed(samples, Answer.mediaType); ok {
		members = append(members, objectNode("responseHeaders", textNode("content-type", mediaType)))
	}
	if !exact || slices.ContainsFunc(samples, func(a Answer) bool { return a.Truncated }) {
		return members
	}
	text, ok := agreed(samples, func(a Answer) string { return strings.TrimRight(string(a.Body), "\r\n") })
	if ok && d.lasts(samples[0].routePath(), textNode("", text)) {
		return append(members, objectNode("body", textNode("equals", text)))
	}
	if title, ok := agreed(samples, func(a Answer) string { return string(pageTitle.Find(a.Body)) }); ok && d.lasts("", textNode("", title)) {
		return append(members, objectNode("body", textNode("contains", title)))
	}
	return members
}

// agreed gives the text that all samples share, if it is not empty.
func agreed[T any](samples []T, read func(T) string) (string, bool) {
	text := read(samples[0])
	return text, text != "" && !slices.ContainsFunc(samples[1:], func(sample T) bool { return read(sample) != text })
}
