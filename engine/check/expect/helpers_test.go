package expect

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

const ownFile = ".reprobe/expectations.json"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func declare(t *testing.T, own, approved string) *Set {
	t.Helper()
	set, err := Load(folder(t, map[string]string{ownFile: own}), []byte(approved))
	require.NoError(t, err)
	return set
}

func parse(t require.TestingT, text string) *File {
	file, err := Parse("test.json", []byte(text))
	require.NoError(t, err)
	return file
}

// answer is a JSON answer from the route of the same path.
func answer(target string, status int, body string) Answer {
	path, _, _ := strings.Cut(target, "?")
	return Answer{
		Request: Request{Target: target}, Route: "GET " + path, Status: status,
		Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, Body: []byte(body),
	}
}

func (a Answer) from(route string) Answer {
	a.Route = "GET " + route
	return a
}

func (a Answer) as(mediaType string) Answer {
	a.Header = http.Header{"Content-Type": {mediaType}}
	return a
}

func (a Answer) unreached(why string) Answer {
	a.Unreached = why
	return a
}

// counts gives held, broken and unchecked.
func counts(t *testing.T, a report.Answers) [3]int {
	t.Helper()
	require.Equal(t, a.Declared, a.Held+a.Broken+a.Unchecked)
	require.Len(t, a.Checks, a.Declared)
	return [3]int{a.Held, a.Broken, a.Unchecked}
}
