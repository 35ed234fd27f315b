package expect

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func draftOf(t require.TestingT, first, second Answer, secrets ...string) Draft {
	drafts := Drafts([]Answer{first}, []Answer{second}, nil, secrets)
	require.Len(t, drafts, 1)
	return drafts[0]
}

func TestWhatVariesGetsATypeCheck(t *testing.T) {
	const body = `{"name": "shop", "n": %d, "tags": ["a"], "log": %s, "maybe": %s, "rows": [{"id": "%s", "price": 2.5}]}`
	draft := draftOf(t,
		answer("/a?page=1&page=b", 200, fmt.Sprintf(body, 1, "[1]", "null", "f3")),
		answer("/a?page=1&page=b", 200, fmt.Sprintf(body, 2, "[1, 2]", "4", "9c")))
	assert.Equal(t, `{
  "route": "/a",
  "query": { "page": [[1, "b"]] },
  "status": 200,
  "json": [
    { "path": "name", "equals": "shop" },
    { "path": "n", "type": "number" },
    { "path": "tags", "equals": ["a"] },
    { "path": "log", "type": "array" },
    { "path": "maybe", "exists": true },
    { "path": "rows", "length": 1 },
    { "path": "rows[0].id", "type": "string" },
    { "path": "rows[0].price", "equals": 2.5 }
  ]
}`, draft.Declaration)
}

func TestWhatLooksVolatileIsNotPinned(t *testing.T) {
	now := time.Now()
	pinned := func(key string, v any) bool {
		body, err := json.Marshal(map[string]any{key: v})
		require.NoError(t, err)
		a := answer("/a", 200, string(body))
		return parse(t, draftOf(t, a, a).Declaration).Declarations[0].checks[0].has("equals")
	}
	for key, v := range map[string]any{
		"date": now.Format(time.DateOnly), "at": now.Format(time.RFC1123), "clock": now.Format(time.Kitchen), "seconds": 0,
		"epoch": now.Unix(), "millis": now.UnixMilli(), "year": now.Year(), "name": now.Weekday().String(), "ref": "INV-" + now.Format("20060102"),
		"uptimeSeconds": 0, "pid": 7, "up": 0, "requestId": 1, "memory": map[string]int{"used": 1},
		"next": "http://127.0.0.1:40123/a?page=2", "root": filepath.Join(os.TempDir(), "copy", "app"),
	} {
		assert.False(t, pinned(key, v), "%s: %v", key, v)
	}
	for key, v := range map[string]any{"total": now.Year(), "born": "1815-12-10T08:00:00Z", "report": "ok", "version": "1.2.3", "count": 3, "link": "/home/news"} {
		assert.True(t, pinned(key, v), "%s: %v", key, v)
	}
}

func TestDataThatIsMadeUpAtEachBootIsNotPinned(t *testing.T) {
	pinsPaid := func(before, after, again string) bool {
		booking := func(fields string) Answer { return answer("/a", 200, `{"paid": true, "guests": [{`+fields+`}]}`) }
		drafts := Drafts([]Answer{booking(before)}, []Answer{booking(after), booking(again)}, nil, nil)
		return parse(t, drafts[0].Declaration).Declarations[0].checks[0].has("equals")
	}
	const mary, jim = `"name": "Mary", "age": 31`, `"name": "Jim", "age": 58`
	assert.False(t, pinsPaid(mary, jim, jim))
	assert.True(t, pinsPaid(mary, jim, `"name": "Al", "age": 59`), "these change with each request")
	assert.True(t, pinsPaid(mary, `"name": "Jim", "age": 31`, `"name": "Jim", "age": 31`), "one field proves little")
	const ids = `"userId": "x%[1]d", "link": "/u/%[1]d9f3c2ab1", "pid": %[1]d1, "tag": "t%[1]d"`
	assert.True(t, pinsPaid(fmt.Sprintf(ids, 1), fmt.Sprintf(ids, 2), fmt.Sprintf(ids, 2)), "fixed data gets new ids")
}

func TestSecretsAreLeftOut(t *testing.T) {
	a := answer(
		"/a",
		200,
		`{"echo": "key is s3cr\u0065t!", "user": {"passwordHash": "hunter2"}, "db": "postgres://app:pw9@db/x", "apiKeys": ["k-77"]}`,
	)
	a.Header.Set("Set-Cookie", "sid=c00kie")
	draft := draftOf(t, a, a, "s3cret!")
	for _, secret := range []string{"s3cr", "hunter2", "pw9", "k-77", "c00kie"} {
		assert.NotContains(t, fmt.Sprint(draft), secret)
	}
	for _, trial := range parse(t, draft.Declaration).Declarations[0].Sheet().Try(draft.Answer) {
		assert.EqualValues(t, "held", trial.State, trial.Message)
	}

	counted := answer("/a", 200, `{"tokens": 42}`)
	zero := Sheet{`{"route": "/a"}`, []Row{{"json", "tokens", "equals", "0"}}}
	assert.EqualValues(t, "unchecked", zero.Try(draftOf(t, counted, counted).Answer)[0].State)

	signed := []Answer{answer("/a?token=abc", 200, `{}`)}
	assert.Empty(t, Drafts(signed, signed, nil, nil))
}

func TestWhichRequestsAreDrafted(t *testing.T) {
	both := []Answer{
		answer(
			"/tax",
			200,
			`0`,
		),
		answer("/tax?amount=100", 200, `8`),
		answer("/down", 500, `{}`),
		answer("/declared?x=1", 200, `{}`),
		answer("/declared", 200, `{}`),
		answer("/locked", 401, `{}`).unreached("login"),
		answer("/books/007", 200, "ok\n").from("/books/:id").as("text/plain"),
		answer("/carts/b2", 200, `{"n": 1}`).from("/carts/:id"),
		answer("/", 200, "<title>Shop</title>"+time.Now().String()).as("text/html"),
	}
	first := append([]Answer{answer("/flaky", 200, `{}`), answer("/carts/a1", 200, `{"n": 1}`).from("/carts/:id")}, both...)
	second := append([]Answer{answer("/flaky", 503, `{}`), answer("/carts/a1", 404, `{}`).from("/carts/:id")}, both...)
	var drafted []string
	for _, draft := range Drafts(first, second, declare(t, status("/declared", 200), ""), nil) {
		if draft.Declared {
			assert.Equal(t, "/declared", draft.Answer.Target, "the answer that the owner's checks are about")
		} else {
			drafted = append(drafted, parse(t, draft.Declaration).root.JSON())
		}
	}
	assert.Equal(t, []string{
		`{ "route": "/", "status": 200, "responseHeaders": { "content-type": "text/html" }, "body": { "contains": "<title>Shop</title>" } }`,
		`{ "route": "/books/:id", "params": { "id": "007" }, "status": 200, "responseHeaders": { "content-type": "text/plain" }, "body": { "equals": "ok" } }`,
		`{ "route": "/carts/:id", "status": 200, "json": [{ "path": "n", "type": "number" }] }`,
		`{ "route": "/tax", "query": { "amount": 100 }, "status": 200, "json": [{ "path": "$", "equals": 8 }] }`,
	}, drafted)
}

func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil),
		rapid.Bool().AsAny(),
		rapid.Int64().AsAny(),
		rapid.Float64Range(-1e30, 1e30).AsAny(),
		rapid.String().AsAny(),
	}
	if depth > 0 {
		key := rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "0", "a.b", "*", "$", "", "x]"}), rapid.String())
		kinds = append(kinds, rapid.SliceOfN(anyJSON(depth-1), 0, 3).AsAny(), rapid.MapOfN(key, anyJSON(depth-1), 0, 15).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestADraftHoldsOnTheAnswersThatItCameFrom(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		var answers []Answer
		for _, v := range rapid.SliceOfN(rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), anyJSON(2)), 1, 2).Draw(t, "bodies") {
			body, err := json.Marshal(v)
			require.NoError(t, err)
			answers = append(answers, answer("/a", 200, string(body)))
		}
		file := parse(t, draftOf(t, answers[0], answers[len(answers)-1]).Declaration)
		set := newSet()
		set.add(file, "", false)
		for _, a := range answers {
			result, _ := set.Judge([]Answer{a}, nil)
			require.Equal(t, result.Declared, result.Held, result.Checks)
			require.LessOrEqual(t, result.Declared, maxDraftChecks+1)
		}
	})
}

func TestSavingDraftsKeepsWhatTheFileDeclares(t *testing.T) {
	existing := "// mine\n" + list(status("/a", 204))
	dir := folder(t, map[string]string{"expectations.json": existing, "notes.json": "not JSON"})
	answers := []Answer{answer("/a", 200, `1`), answer("/b", 404, `{}`)}
	file, err := OpenDraftFile(dir)
	require.NoError(t, err)
	for _, want := range []int{1, 0} {
		added, err := file.Save(Drafts(answers, answers, nil, nil))
		require.NoError(t, err)
		assert.Equal(t, want, added)
	}
	saved, err := os.ReadFile(file.Path)
	require.NoError(t, err)
	assert.Equal(t, "// mine\n"+list(status("/a", 204), `{ "draft": true, "route": "/b", "status": 404 }`), string(saved))

	for i, target := range []string{"/c/1", "/c/2"} {
		answers := []Answer{answer(target, 200, `{}`).from("/c/:id")}
		added, err := file.Save(Drafts(answers, answers, nil, nil))
		require.NoError(t, err)
		assert.Equal(t, 1-i, added, "one draft for the route, whatever its id")
	}

	_, err = OpenDraftFile(filepath.Join(dir, "notes.json"))
	assert.ErrorContains(t, err, "notes.json:1")
}
