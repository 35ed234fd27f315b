package expect

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExpressionOnTheWholeRouteMeetsOtherDeclarationsHeaders(t *testing.T) {
	const text = `[{"route": "/a", "json": {"path": "n", "equalsExpr": "1"}},
		{"route": "/a", "headers": {"Accept": "text/xml"}, "status": 200}, {"route": "/a", "headers": {"X-Shop": "2"}, "status": 200}]`
	set, file := declare(t, text, ""), parse(t, text)
	answers := []Answer{answer("/a", 200, `{"n": 1}`), answer("/a", 200, `<n/>`).as("text/xml"), answer("/a", 200, `{"n": 2}`)}
	for i, request := range set.Requests() {
		answers[i].Request = request
	}
	result, _ := set.Judge(answers, nil)
	require.Equal(t, [3]int{3, 1, 0}, counts(t, result))
	made, untried := file.Declarations[0].Results(result.Checks, file)
	assert.Equal(t, result.Checks[:2], made, "the broken one too")
	assert.Zero(t, untried)
}

func TestCounting(t *testing.T) {
	const double = `"json": [{"path": "out", "equalsExpr": "n * 2"}]`
	for name, c := range map[string]struct {
		file    string
		answers []Answer
		want    [3]int
	}{
		"each status and check on each request": {
			`{"route": "/f", "query": {"n": [1, 0.2E1]}, "status": 200, ` + double + `}`,
			[]Answer{answer("/f?n=1", 200, `{"out": 2}`), answer("/f?n=2", 200, `{"out": 5}`), answer("/f?n=3", 200, `{}`)}, [3]int{3, 1, 0}},
		"without a status, only a 2xx will do": {
			`{"route": "/f", "json": [{"path": "x", "absent": true}]}`, []Answer{answer("/f", 404, `{}`)}, [3]int{0, 1, 0}},
		"a declared error has its body checked": {
			`{"route": "/f", "status": 422, "json": [{"path": "x", "equals": 1}]}`, []Answer{answer("/f", 422, `{"x": 1}`)}, [3]int{2, 0, 0}},
		"an expression without a query meets every 2xx of the route": {
			`{"route": "/f", ` + double + `}`,
			[]Answer{answer("/f", 400, `{}`), answer("/f?n=1", 200, `{"out": 2}`), answer("/f?n=4", 200, `{"out": 9}`), answer("/g?n=1", 200, `{}`)}, [3]int{1, 1, 0}},
		"and breaks when there is none": {`{"route": "/f", ` + double + `}`, []Answer{answer("/f", 400, `{}`)}, [3]int{0, 1, 0}},
		"a request that was never made": {`{"route": "/f", "status": 200, ` + double + `}`, nil, [3]int{0, 0, 2}},
		"a fallback's 200 earns nothing": {
			`{"route": "/f", "status": 200}`, []Answer{answer("/f", 200, `{}`).unreached("no handler took it")}, [3]int{0, 0, 1}},
		"a declared refusal needs no handler": {
			`{"route": "/f", "status": 401}`, []Answer{answer("/f", 401, `{}`).unreached("it asked for a login")}, [3]int{1, 0, 0}},
		"an open parameter takes the run's own requests": {
			`[{"route": "/f/{n}", "status": 200, ` + double + `}, {"route": "/f/:id", "params": {"id": 0}, "status": 404}]`,
			[]Answer{answer("/f/4", 200, `{"out": 8}`).from("/f/:id"), answer("/f/0", 404, ``).from("/f/:id"), answer("/f/all", 200, `[]`)}, [3]int{3, 0, 0}},
		"or is unchecked without them": {`{"route": "/f/:id", "status": 200}`, []Answer{answer("/f", 200, `[]`)}, [3]int{0, 0, 1}},
		"the order and escaping of a query do not matter": {
			`{"route": "GET /f?b=x y", "query": {"a": 1}, "status": 200}`, []Answer{answer("/f?b=x+y&a=1", 200, ``)}, [3]int{1, 0, 0}},
		"an answer to other headers is no answer": {
			`{"route": "/f", "headers": {"Accept": "text/csv"}, "status": 200}`, []Answer{answer("/f", 200, ``)}, [3]int{0, 0, 1}},
		"a draft decides nothing": {`{"route": "/f", "draft": true, "status": 500}`, []Answer{answer("/f", 200, ``)}, [3]int{}},
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := declare(t, c.file, "").Judge(c.answers, nil)
			assert.Equal(t, c.want, counts(t, result), result.Checks)
		})
	}
}

func TestRequests(t *testing.T) {
	set := declare(t, `[
		{"route": "/a/<int:id>/é", "params": {"id": [1, "x/y"]}, "query": {"q": [null, ["r", "s t"]]}, "status": 200},
		{"route": "/a/1/é", "status": 200},
		{"route": "/jobs:list", "headers": {"x-role": "guest"}, "status": 503},
		{"route": "/b/:open", "status": 200},
		{"route": "/c", "status": 200, "draft": true}]`, "")
	var targets []string
	for _, request := range set.Requests() {
		targets = append(targets, request.Target)
	}
	assert.Equal(t, []string{"/a/1/%C3%A9", "/a/1/%C3%A9?q=r&q=s%20t", "/a/x%2Fy/%C3%A9", "/a/x%2Fy/%C3%A9?q=r&q=s%20t", "/jobs:list"}, targets)

	guest := Request{Target: "/jobs:list", Header: http.Header{"X-Role": {"guest"}}}
	assert.True(t, set.Declares(guest, 503))
	assert.False(t, set.Declares(guest, 500))
	assert.False(t, set.Declares(Request{Target: "/jobs:list"}, 503))
}

func TestTheAppsFileWinsOnTheSameRequest(t *testing.T) {
	set := declare(t,
		`{"route": "/tax?amount=100", "json": {"path": "total", "equals": 108}}`,
		`{"route": "/tax", "query": {"amount": [100, 0]}, "json": {"path": "total", "equals": 0}}`)
	result, notes := set.Judge([]Answer{answer("/tax?amount=100", 200, `{"total": 8}`), answer("/tax?amount=0", 200, `{"total": 0}`)}, nil)
	require.Equal(t, [3]int{1, 1, 0}, counts(t, result))
	assert.Equal(t, "/tax?amount=100: total equals: expected 108, got 8", result.Checks[0].Message)
	assert.Equal(t, ownFile+":1", result.Checks[0].Origin)
	assert.Equal(t, ApprovedName, result.Checks[1].Origin)
	assert.Equal(t, []string{"/tax?amount=100: " + ownFile + " overrides what was approved on the dashboard."}, notes)
}

func TestStatusOnly(t *testing.T) {
	set := declare(t, `[{"route": "/a", "status": 200, "responseHeaders": {"etag": {"absent": true}}},
		{"route": "/b/1", "body": "{}"}, {"route": "/c", "json": {"equalsExpr": "unknown"}}, {"route": "/e/0", "status": 404, "body": "{}"}]`, "")
	result, _ := set.Judge([]Answer{
		answer("/a", 200, `{}`), answer("/a?x=1", 200, `{}`), answer("/b/1", 200, `{}`).from("/b/:id"),
		answer("/c", 200, `{}`), answer("/d", 401, ``).unreached("it asked for a login"),
		answer("/e/0", 404, `{}`).from("/e/:id"), answer("/e/1", 200, `{}`).from("/e/:id"),
	}, nil)
	assert.Equal(t, []string{"/a", "/c", "/e/:id"}, result.StatusOnly)
}

func TestACheckKeepsItsID(t *testing.T) {
	id := func(file, body string) string {
		result, _ := declare(t, file, "").Judge([]Answer{answer("/a", 200, body)}, nil)
		made, untried := parse(t, file).Declarations[0].Results(result.Checks)
		require.Equal(t, result.Checks, made)
		require.Zero(t, untried)
		return result.Checks[0].ID
	}
	original := id(`{"route": "/a", "json": [{"path": "n", "min": 1, "max": 2}]}`, `{"n": 1}`)
	assert.Equal(t, original, id("\n[{\"json\": {\"max\": 2, \"note\": \"x\", \"min\": 1, \"path\": \"n\"}, \"route\": \"/a\"}]", `{"n": 7}`))
	assert.NotEqual(
		t,
		original,
		id(`{"route": "/a", "json": [{"path": "n", "min": 1, "max": 9}]}`, `{"n": 7}`),
		"a weaker check must not resolve the old one",
	)
}
