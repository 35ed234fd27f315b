package routes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/report"
)

// Merge gives one row for each route, in the order first seen, with all of its
// sources. Rows that differ only in their parameters' names or a trailing slash
// are one, spelt as the live router spells it, unless one source declares both
// in different places. A live route settles a declaration that is unresolved, or
// whose prefix was guessed, when its DeclaredAt lies in that declaration or its
// handler. No two rows share a method and a path.
func Merge(lists ...[]Route) []Route {
	t := table{byName: map[string]*Route{}, byShape: map[string][]*Route{}, absorbed: map[*Route]bool{}}
	for _, list := range lists {
		// Exact matches go first, so that a near one cannot take their row.
		var rest []Route
		for _, route := range list {
			if row := t.byName[route.Name()]; row != nil && !route.isUnresolved() && !row.isUnresolved() {
				row.absorb(route)
			} else {
				rest = append(rest, route)
			}
		}
		for _, route := range rest {
			t.add(route)
		}
	}
	t.settleAnyMethod()
	t.settleDeclarations()
	var merged []Route
	for _, row := range t.rows {
		if !t.absorbed[row] {
			merged = append(merged, *row)
		}
	}
	return merged
}

// unknownPrefix begins the path of a route whose router was not seen to be mounted.
const unknownPrefix = "<prefix>"

type table struct {
	rows     []*Route
	byName   map[string]*Route
	byShape  map[string][]*Route
	absorbed map[*Route]bool
}

func shapeOf(path string) string {
	return strings.TrimSuffix(normalParam.ReplaceAllString(path, ":"), "/")
}

func (t *table) add(route Route) {
	for row := t.byName[route.Name()]; row != nil && (row.isUnresolved() || route.isUnresolved()); row = t.byName[route.Name()] {
		if row.DeclaredAt == route.DeclaredAt {
			return
		}
		route.Path += " (" + route.DeclaredAt + ")"
	}
	if row := t.rowFor(route); row != nil {
		row.absorb(route)
		t.byName[row.Name()] = row
		return
	}
	route.Sources, route.Params = slices.Clone(route.Sources), slices.Clone(route.Params)
	t.rows, t.byName[route.Name()] = append(t.rows, &route), &route
	if shape := shapeOf(route.Path); !route.isUnresolved() {
		t.byShape[shape] = append(t.byShape[shape], &route)
	}
}

func (t *table) rowFor(route Route) *Route {
	if row := t.byName[route.Name()]; row != nil || route.isUnresolved() {
		return row
	}
	for _, row := range t.byShape[shapeOf(route.Path)] {
		elsewhere := row.DeclaredAt != "" && route.DeclaredAt != "" && row.DeclaredAt != route.DeclaredAt
		if row.Method == route.Method && (!elsewhere || !slices.ContainsFunc(route.Sources, row.isFrom)) {
			return row
		}
	}
	return nil
}

// rank orders spellings: the live router's is best, then the source's.
func (r *Route) rank() int {
	switch {
	case r.isUnresolved():
		return 0
	case r.isFrom(report.FromLive):
		return 3
	case r.isFrom(report.FromSource):
		return 2
	}
	return 1
}

var sourceOrder = []report.Source{report.FromSource, report.FromLive, report.FromOpenAPI, report.FromLink, report.FromExpectation}

// absorb takes in another account of the same route.
func (r *Route) absorb(other Route) {
	best, second := *r, other
	if other.rank() > r.rank() {
		best, second = other, *r
	}
	r.Path, r.Params = best.Path, mergeParams(best, second)
	if !r.Handler.Exists() {
		r.Handler = other.Handler
	}
	if r.Code.Framework == "" {
		r.Code = other.Code
	}
	if other.isFrom(report.FromSource) && !r.isFrom(report.FromSource) {
		r.DeclaredAt, r.declaration, r.guessed = cmp.Or(other.DeclaredAt, r.DeclaredAt), other.declaration, other.guessed
	}
	r.DeclaredAt = cmp.Or(r.DeclaredAt, other.DeclaredAt)
	r.Sources = slices.Concat(r.Sources, other.Sources)
	slices.SortStableFunc(r.Sources, func(a, b report.Source) int { return slices.Index(sourceOrder, a) - slices.Index(sourceOrder, b) })
	r.Sources = slices.Compact(r.Sources)
}

// mergeParams keeps the best spelling's path parameters, and pairs the other's with them by position.
func mergeParams(best, second Route) []Param {
	params, others := best.pattern().params(), second.pattern().params()
	if len(params) == len(others) {
		for i, other := range others {
			params[i].Type, params[i].Wildcard = cmp.Or(params[i].Type, other.Type), params[i].Wildcard || other.Wildcard
		}
	}
	for _, param := range slices.Concat(best.Params, second.Params) {
		if param.In != InPath {
			params = addParam(params, param)
		}
	}
	return params
}

func (t *table) settleDeclarations() {
	liveByFile := map[string][]*Route{}
	for _, row := range t.rows {
		if file, _ := splitLocation(row.DeclaredAt); row.isFrom(report.FromLive) && file != "" {
			liveByFile[file] = append(liveByFile[file], row)
		}
	}
	for _, row := range t.rows {
		if row.isFrom(report.FromLive) || !row.isUnresolved() && !row.guessed {
			continue
		}
		file, _ := splitLocation(row.DeclaredAt)
		candidates := liveByFile[file]
		if handler := row.Handler.File(); handler != nil && handler.Path != file {
			candidates = slices.Concat(candidates, liveByFile[handler.Path])
		}
		var same []*Route
		for _, live := range candidates {
			if (live.Method == row.Method || row.Method == report.AnyMethod) && row.declares(live) {
				same = append(same, live)
			}
		}
		if len(same) == 0 {
			same = t.endingLike(row)
		}
		for _, live := range same {
			live.absorb(*row)
			t.absorbed[row] = true
		}
	}
}

// endingLike is for a route whose mount was not seen, and whose handler is a library's. It gives the
// live route that ends in its path, if there is just one that nothing else accounts for.
func (t *table) endingLike(row *Route) (same []*Route) {
	end, isUnmounted := strings.CutPrefix(row.Path, unknownPrefix)
	if end = shapeOf(end); !isUnmounted || strings.Trim(end, "/:") == "" {
		return nil
	}
	for _, live := range t.rows {
		isUnplaced := live.isFrom(report.FromLive) && !live.isFrom(report.FromSource) && live.DeclaredAt == ""
		if isUnplaced && live.Method == row.Method && strings.HasSuffix(shapeOf(live.Path), end) {
			same = append(same, live)
		}
	}
	if len(same) > 1 {
		return nil
	}
	return same
}

// declares says whether a live route is placed in this route's declaration or at its handler.
func (r *Route) declares(live *Route) bool {
	if live.DeclaredAt == r.DeclaredAt {
		return true
	}
	if live.isFrom(report.FromSource) && !live.guessed {
		return false // another declaration accounts for it
	}
	file, line := splitLocation(live.DeclaredAt)
	if at := r.declaration.File(); at != nil && at.Path == file && r.declaration.Line() <= line && line <= at.LineOf(r.declaration.End()-1) {
		return true
	}
	// Python places a function at its first decorator.
	first := r.Handler
	if first.Parent().Is("decorated_definition") {
		first = first.Parent()
	}
	return first.Exists() && first.File().Path == file && first.Line() <= line && line <= r.Handler.Line()
}

func splitLocation(location string) (file string, line int) {
	colon := strings.LastIndexByte(location, ':')
	if colon < 0 {
		return "", 0
	}
	line, _ = strconv.Atoi(location[colon+1:])
	return location[:colon], line
}

// settleAnyMethod joins a row for every method with rows for single methods, where
// they come from different sources and so are two accounts of one route.
func (t *table) settleAnyMethod() {
	joined := map[*Route]bool{}
	for _, all := range t.rows {
		if all.Method != report.AnyMethod || all.isUnresolved() || t.absorbed[all] {
			continue
		}
		singles := t.byShape[shapeOf(all.Path)]
		// Django tells /ping/<uuid:code>/<int:status> from /ping/<slug:key>/<slug:name>.
		isSpeltAlike := func(row *Route) bool { return row != all && row.Path == all.Path }
		if slices.ContainsFunc(singles, isSpeltAlike) {
			singles = slices.DeleteFunc(slices.Clone(singles), func(row *Route) bool { return !isSpeltAlike(row) })
		}
		for _, single := range singles {
			if single.Method == report.AnyMethod || t.absorbed[single] || !joined[single] && slices.ContainsFunc(single.Sources, all.isFrom) {
				continue
			}
			into, from := single, all
			if single.rank() == 1 {
				into, from = all, single
			}
			path := into.Path
			into.absorb(*from)
			if taken := t.byName[into.Name()]; taken != nil && taken != into {
				into.Path = path
			}
			t.byName[into.Name()], t.absorbed[from], joined[into] = into, true, true
		}
	}
}
