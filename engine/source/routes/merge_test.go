package routes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"reprobe/engine/report"
)

// rows makes routes from "METHOD path [location]"; a path with < is unresolved.
func rows(source report.Source, lines ...string) (list []Route) {
	for _, line := range lines {
		words := append(strings.Fields(line), "")
		route := New("express", words[0], words[1], source)
		if route.DeclaredAt = words[2]; strings.Contains(line, "<") {
			route.Reason = report.ReasonUnresolved
		}
		list = append(list, route)
	}
	return list
}

func summary(list []Route) (lines []string) {
	for _, route := range list {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(route.Name(), " ", route.Sources, " ", route.Reason)))
	}
	return lines
}

func TestMerge(t *testing.T) {
	source := rows(
		report.FromSource,
		`GET /a/:id(\d+) a.js:1`,
		"GET /b a.js:2",
		"GET /b/ a.js:3",
		"GET /<x> a.js:4",
		"GET /<x> a.js:5",
		"ALL /c a.js:6",
		"GET /old/d a.js:7",
	)
	source[6].guessed = true
	merged := Merge(source,
		rows(report.FromOpenAPI, "GET /a/:key", "GET /c"),
		rows(report.FromLive, "GET /a/:n/", "GET /b/", "GET /one a.js:4", "GET /two a.js:4", "GET /new/d a.js:7"))
	assert.Equal(t, []string{
		"GET /a/:n/ [source live openapi]", "GET /b [source]", "GET /b/ [source live]", "GET /<x> (a.js:5) [source] unresolved",
		"ALL /c [source openapi]", "GET /one [source live]", "GET /two [source live]", "GET /new/d [source live]",
	}, summary(merged))
	assert.Equal(t, []Param{{Name: "n", In: InPath, Type: "int"}}, merged[0].Params)
	assert.Equal(t, []report.Source{report.FromSource}, source[0].Sources, "the input is left alone")
}

func TestAnUnmountedRouteIsTheOneLiveRouteThatEndsLikeIt(t *testing.T) {
	source := rows(report.FromSource, "GET /<x> a.py:1", "GET /<y> a.py:2")
	source[0].Path, source[1].Path = "<prefix>/tags/:pk/", "<prefix>/notes/"
	merged := Merge(source, rows(report.FromLive, "GET /api/tags/:id/", "GET /v1/notes/", "GET /v2/notes/"))
	assert.Equal(t, []string{
		"GET <prefix>/notes/ [source] unresolved", "GET /api/tags/:id/ [source live]", "GET /v1/notes/ [live]", "GET /v2/notes/ [live]",
	}, summary(merged))
}

func TestAViewForAnyMethodGivesWayToTheMethodsThatItHandles(t *testing.T) {
	merged := Merge(
		rows(report.FromSource, "ALL /ping/:code a.py:1", "ALL /ping/:code/ a.py:2", "ALL /ping/:code/:status a.py:3", "ALL /ping/:key/:slug a.py:4"),
		rows(report.FromLive, "POST /ping/:code b.py:1", "GET /ping/:code/:status b.py:1", "GET /ping/:key/:slug b.py:9"),
	)
	assert.Equal(t, []string{
		"POST /ping/:code [source live]", "GET /ping/:code/:status [source live]", "GET /ping/:key/:slug [source live]",
	}, summary(merged))
}

func TestMergedRowsNeverShareAName(t *testing.T) {
	line := rapid.StringMatching(`(GET|ALL) /(a|a/|:x|:y|:y/|<e>)( a.js:[12])?`)
	rapid.Check(t, func(t *rapid.T) {
		var lists [][]Route
		for _, source := range rapid.Permutation(sourceOrder[:3]).Draw(t, "sources") {
			lists = append(lists, rows(source, rapid.SliceOfN(line, 0, 6).Draw(t, "lines")...))
		}
		seen := map[string]bool{}
		for _, route := range Merge(lists...) {
			assert.False(t, seen[route.Name()], route.Name())
			seen[route.Name()] = true
		}
	})
}
