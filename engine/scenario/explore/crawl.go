package explore

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

const (
	maxLinksPerRoute = 5
	maxLinkOnlyRows  = 100
	maxLinksQueued   = 5000
)

var assetExtensions = strings.Fields(`.css .js .mjs .map .ico .png .jpg .jpeg .gif .svg .webp .avif .woff .woff2 .ttf .eot
	.webmanifest .pdf .zip .mp3 .mp4`)

type link struct {
	method, target string
	from           *execute.Exchange
	// isFrontDoor marks the first request to "/", which no answer linked to.
	isFrontDoor bool
}

// noteLinks queues what an answer leads to on the app's own origin.
func (e *explorer) noteLinks(x *execute.Exchange) {
	found := routes.Links(x.Header.Get("Content-Type"), x.Body)
	if location := x.Header.Get("Location"); location != "" {
		found = append(found, routes.Link{Method: "GET", Target: location})
	}
	for _, l := range found {
		target, isOwn := e.resolve(x, l.Target)
		if !isOwn {
			continue
		}
		if len(e.links) >= maxLinksQueued {
			e.executor.HitLimit(fmt.Sprintf("More than %d links were waiting, and the rest were not followed.", maxLinksQueued))
			return
		}
		e.links = append(e.links, link{method: l.Method, target: target, from: x})
	}
}

// resolve gives the path and query of a link on the app's own origin, which it also knows by the port that the app believes it has.
func (e *explorer) resolve(from *execute.Exchange, written string) (target string, isOwn bool) {
	base, err := url.Parse(from.Origin + execute.EscapeTarget(from.Target()))
	if err != nil {
		return "", false
	}
	to, err := base.Parse(written)
	if err != nil || to.Scheme != base.Scheme || to.Hostname() != base.Hostname() && to.Hostname() != "localhost" {
		return "", false
	}
	return to.RequestURI(), to.Port() == base.Port() || e.session != nil && to.Port() == strconv.Itoa(e.session.AskedPort())
}

func (e *explorer) followLinks(as string) {
	for ; len(e.links) > 0; e.links = e.links[1:] {
		l := e.links[0]
		step := scenario.Get(as, l.target)
		r := e.rowForLink(l.method, step.Path())
		if r == nil {
			continue
		}
		if !l.isFrontDoor && !slices.Contains(r.Sources, report.FromLink) {
			r.Sources = append(slices.Clip(r.Sources), report.FromLink)
		}
		if !l.isFrontDoor && r.isLinkOnly() {
			r.links = max(r.links, 1)
		}
		if r.forbidden != "" {
			continue
		}
		op := r.operations[0]
		c := &call{as: as, records: e.keepLinked(op, l), onlyListed: true}
		isAsked := e.asked[as+e.requestKey(step)] != nil
		switch {
		case l.method != "GET" || op.role != reads || isAsked || e.plan.Writes && !step.Reads() && len(op.row.exchanges) > 0:
		case op.linksFollowed[as] >= maxLinksPerRoute:
			e.executor.HitLimit(fmt.Sprintf("At most %d links were followed to any one route.", maxLinksPerRoute))
		default:
			op.linksFollowed[as]++
			c.values, _ = r.Match(step.Path())
			e.readOnce(op, c, e.withCaptures(step, c))
		}
	}
}

// keepLinked keeps the records that a link names, for the routes that nothing links to.
func (e *explorer) keepLinked(op *operation, l link) map[string]*record {
	path := scenario.Get("", l.target).Path()
	values, _ := op.row.Match(path)
	records := map[string]*record{}
	for _, p := range op.params {
		if p.noun == "" || values[p.Name] == "" {
			continue
		}
		i := slices.IndexFunc(e.listed[p.noun], func(r *record) bool {
			return r.id == values[p.Name] || r.fields != nil && scenario.Text(r.fields[keyField(r.fields, p.Name, p.noun)]) == values[p.Name]
		})
		if i < 0 && len(e.listed[p.noun]) < leadingItems {
			i = len(e.listed[p.noun])
			r := &record{noun: p.noun, id: values[p.Name], parents: maps.Clone(records), from: op}
			e.findAgainIn(l.from, r, e.idPattern(l.method, path, p.noun))
			e.listed[p.noun] = append(e.listed[p.noun], r)
		}
		if i >= 0 {
			records[p.noun] = e.listed[p.noun][i]
		}
	}
	return records
}

// findAgainIn says how to capture a random id from the page that links to it. A sign-up may make such records anew on each boot.
func (e *explorer) findAgainIn(page *execute.Exchange, r *record, pattern string) {
	if page == nil || pattern == "" || !randomID.MatchString(scenario.Text(r.id)) {
		return
	}
	for _, place := range []string{scenario.FromLocation, scenario.FromFirstMatch, scenario.FromLastMatch} {
		if id, _ := scenario.Pick(scenario.Answer{Header: page.Header, Body: page.Body}, place+pattern); id == r.id {
			r.name, r.source, r.where = e.newName(r.noun), sourceOf(page), place+pattern
			return
		}
	}
}

// withCaptures writes the ids in a link as placeholders, where they can be captured.
func (e *explorer) withCaptures(step scenario.Step, c *call) scenario.Step {
	for _, noun := range slices.Sorted(maps.Keys(c.records)) {
		if r := c.records[noun]; r.where != "" && randomID.MatchString(scenario.Text(r.id)) {
			step.Route = strings.Replace(step.Route, scenario.Text(r.id), e.capture(r.source, r.name, r.where), 1)
		}
	}
	return step
}

// rowForLink gives the route that a link leads to, which is new if none is known.
func (e *explorer) rowForLink(method, to string) *row {
	if r := e.rowFor(method, to, false); r != nil {
		return r
	}
	isBuiltin := slices.ContainsFunc(e.executor.BuiltinRoutes(), func(builtin routes.Route) bool {
		_, fits := builtin.Match(to)
		return fits
	})
	if isBuiltin || slices.Contains(assetExtensions, strings.ToLower(path.Ext(to))) {
		return nil
	}
	linkOnly := 0
	for _, r := range e.rows {
		if r.isLinkOnly() {
			linkOnly++
		}
	}
	if linkOnly >= maxLinkOnlyRows {
		e.executor.HitLimit(fmt.Sprintf("Links led to more than %d paths that no route declares, and the rest were not followed.", maxLinkOnlyRows))
		return nil
	}
	return e.addRow(routes.Route{Route: report.Route{Method: method, Path: to, Sources: []report.Source{report.FromLink}}})
}
