package routes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

var pathCases = []struct{ framework, raw, want, params string }{
	{"express", `/a//:id(\d+)/x`, "/a/:id/x", "id:int"},
	{"express", "/a/:id?", "/a/:id?", "id"},
	{"express", "*", "/*", "*..."},
	{"express", "/files/*splat", "/files/:splat", "splat..."},
	{"express", "/files/:rest(*)", "/files/:rest", "rest..."},
	{"express", "/{*splat}", "/:splat?", "splat..."},
	{"express", "/a{/:id}/b{/}", "/a/:id?/b", "id"},
	{"express", "/:file{.:ext}", "/:file.:ext?", "file ext"},
	{"express", "/:from-:to", "/:from-:to", "from to"},
	{"express", `/^\/users\/(\d+)\/(?<tab>\w+)\/?$/i`, "/users/:param/:tab", "param:int tab"},
	{"express", `/api^\/v(?:\/(\d+))?$`, "/api/v/:param?", "param:int"},
	{"express", `\/a\/\w+\/`, "/a/:param/", "param"},
	{"express", `/:p([^/]+)`, "/:p", "p"},
	{"koa", "/a/(.*)", "/a/*", "*..."},
	{"fastify", `/a/:id(^\d+$)`, "/a/:id", "id:int"},
	{"hono", "/a/:id{[0-9]+}/:rest{.+}", "/a/:id/:rest", "id:int rest..."},
	{"flask", "/a/<int(signed=True):id>/<path:rest>/<name>", "/a/:id/:rest/:name", "id:int rest... name"},
	{"fastapi", "/a/{id}/{rest:path}", "/a/:id/:rest", "id rest..."},
	{"", "/a/{user-id}.json", "/a/:user_id.json", "user_id"},
	{"django", "", "/", ""},
	{"django", "book/<uuid:pk>/", "/book/:pk/", "pk:uuid"},
	{"django", `<int:org>/^users/(?P<pk>[^/.]+)/$`, "/:org/users/:pk/", "org:int pk"},
	{"django", `api/^users\.(?P<format>[a-z0-9]+)/?$`, "/api/users", ""},
	{"django", `api/<drf_format_suffix:format>`, "/api/", ""},
	{"django", `^media/(?P<path>.*)\Z`, "/media/:path", "path..."},
}

func TestNew(t *testing.T) {
	for _, c := range pathCases {
		route := New(c.framework, "get", c.raw, report.FromLive)
		var params []string
		for _, p := range route.Params {
			params = append(params, strings.TrimSuffix(p.Name+":"+p.Type, ":")+map[bool]string{true: "..."}[p.Wildcard])
		}
		assert.Equal(t, "GET "+c.want, route.Name(), c.raw)
		assert.Equal(t, c.params, strings.Join(params, " "), c.raw)
	}
}

func TestMatch(t *testing.T) {
	type values = map[string]string
	for _, c := range []struct {
		pattern, path string
		want          values
	}{
		{"/", "/", values{}},
		{"/a/:id", "/a/x%2Fy%20z%25/", values{"id": "x/y z%"}},
		{"/a/:id", "/a/", nil},
		{"/a/:id", "/a/1/2", nil},
		{"/a/:id?", "/a", values{}},
		{"/a/:id?", "/ab", nil},
		{"/a/*", "/a/b/c", values{"*": "b/c"}},
		{"/a/*", "/ab", nil},
		{"/:file.:ext", "/a.txt", values{"file": "a", "ext": "txt"}},
		{"/café", "/caf%C3%A9", values{}},
	} {
		got, ok := Route{Route: report.Route{Path: c.pattern}}.Match(c.path)
		assert.Equal(t, c.want != nil, ok, c)
		assert.Equal(t, c.want, got, c)
	}
}

func TestFill(t *testing.T) {
	path, missing := New("flask", "GET", "/é/<a>/<path:b>", report.FromLive).Fill(map[string]string{"a": "x/y", "b": "c d/e"})
	assert.Equal(t, "/%C3%A9/x%2Fy/c%20d/e", path)
	assert.Empty(t, missing)
	path, _ = New("express", "GET", "/:lang?", report.FromLive).Fill(nil)
	assert.Equal(t, "/", path)
	_, missing = New("express", "GET", "/:a/:b?/*", report.FromLive).Fill(nil)
	assert.Equal(t, []string{"a"}, missing)
}

func FuzzNormalize(f *testing.F) {
	for _, c := range pathCases {
		f.Add(c.framework, c.raw)
	}
	f.Fuzz(func(t *testing.T, framework, raw string) {
		route := New(framework, "GET", raw, report.FromLive)
		require.True(t, strings.HasPrefix(route.Path, "/"))
		path, _ := route.Fill(nil)
		require.True(t, strings.HasPrefix(path, "/"))
		require.False(t, strings.HasPrefix(path, "//"), "%q would name another host", path)
		route.Match(raw)
	})
}
