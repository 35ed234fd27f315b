package routes

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/source/syntax"
)

// A fixture marks the line of each declaration with all that must be found there:
//
//	// route: GET /a/:id path:id:int query:page; POST /a unresolved
//
// It marks a handler's first line with "handles: GET /a/:id", where that is worth checking.
var mark = regexp.MustCompile(`(?://|#) (route|handles): (.*)`)

func TestFixtures(t *testing.T) {
	for _, name := range fixtures(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			marks := marksIn(archive)
			found, _ := FromApp(loadArchive(t, archive), ".")
			var routes, handlers []string
			for _, route := range found {
				routes = append(routes, route.DeclaredAt+" "+describe(route))
				handlers = append(handlers, route.Handler.Location()+" "+route.Name())
			}
			slices.Sort(routes)
			slices.Sort(marks["route"])
			assert.Equal(t, strings.Join(marks["route"], "\n"), strings.Join(routes, "\n"))
			assert.Subset(t, handlers, marks["handles"])
		})
	}
}

func fixtures(t testing.TB) []string {
	names, err := filepath.Glob("testdata/apps/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	return names
}

func marksIn(archive *txtar.Archive) map[string][]string {
	marks := map[string][]string{}
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := mark.FindStringSubmatch(line); match != nil {
				for route := range strings.SplitSeq(match[2], "; ") {
					marks[match[1]] = append(marks[match[1]], fmt.Sprintf("%s:%d %s", file.Name, i+1, route))
				}
			}
		}
	}
	return marks
}

func describe(route Route) string {
	words := []string{route.Name(), string(route.Reason)}
	for _, param := range route.Params {
		if param.In != InPath || param.Type != "" {
			words = append(words, strings.TrimSuffix(param.In+":"+param.Name+":"+param.Type, ":"))
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func writeArchive(t testing.TB, archive *txtar.Archive) string {
	root := t.TempDir()
	for _, file := range archive.Files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file.Name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, file.Name), file.Data, 0o644))
	}
	return root
}

func loadArchive(t testing.TB, archive *txtar.Archive) *syntax.Project {
	project, err := syntax.Load(t.Context(), writeArchive(t, archive))
	require.NoError(t, err)
	return project
}

func TestLiveRoutesSettleWhatTheSourceCouldNot(t *testing.T) {
	found, frameworks := FromApp(loadArchive(t, txtar.Parse([]byte(`-- app.py --
import os, flask
app = flask.Flask(__name__)
@app.get(os.getenv("AT", "/default"))
@app.get(lookup())
def view():
    return flask.request.args["q"]
@app.get(other())
def elsewhere(): ...
`))), ".")
	merged := Merge(found, rows("live", "GET /set app.py:5", "GET /looked-up app.py:5"))
	assert.Equal(t, []string{"flask"}, frameworks)
	assert.Equal(t, []string{"GET <other()> [source] unresolved", "GET /set [source live]", "GET /looked-up [source live]"}, summary(merged))
	assert.Equal(t, []Param{{Name: "q", In: InQuery}}, merged[2].Params)
}

// FuzzFromSource changes one file of a fixture at a time.
func FuzzFromSource(f *testing.F) {
	var projects []*syntax.Project
	// The endless fixture is too slow to fuzz with.
	for i, name := range slices.DeleteFunc(fixtures(f), func(name string) bool { return strings.Contains(name, "endless") }) {
		archive, err := txtar.ParseFile(name)
		require.NoError(f, err)
		projects = append(projects, loadArchive(f, archive))
		for j, file := range projects[i].Files() {
			f.Add(uint8(i), uint8(j), file.Source)
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint8, source []byte) {
		project := projects[int(i)%len(projects)]
		file := project.Files()[int(j)%len(project.Files())]
		found, _ := FromApp(project.With(map[string][]byte{file.Path: source}), ".")
		for _, route := range found {
			assert.True(t, route.isUnresolved() || strings.HasPrefix(route.Path, "/"), route.Name())
		}
	})
}

func TestRoutesPastABoundLeaveARowThatSaysSo(t *testing.T) {
	paths := make([]string, 300)
	for i := range paths {
		paths[i] = fmt.Sprintf("'/%d'", i)
	}
	list := "-- a.js --\nconst paths = [" + strings.Join(paths, ", ") + "];\n"
	for _, source := range []string{
		"require('http').createServer((req, res) => { if (paths.includes(req.url)) res.end(); });",
		"const app = require('express')(), r = require('express').Router(); r.get('/', () => {}); for (const v of 'a b c d'.split(' ')) app.use(paths.map((p) => p + v), r);",
	} {
		found, _ := FromApp(loadArchive(t, txtar.Parse([]byte(list+source))), ".")
		assert.Equal(t, "ALL <the rest> [source] unresolved", summary(found)[0], source)
	}
}
