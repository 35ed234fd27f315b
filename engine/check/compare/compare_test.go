package compare

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

func TestOnlyWhatVariedBeforeMayVary(t *testing.T) {
	for _, c := range []struct {
		first, second, after string
		same                 bool
	}{
		{`{"a":1,"b":2}`, `{"a":1,"b":2}`, `{"b": 2, "a": 1}`, true},
		{`{"at":1,"n":5}`, `{"at":2,"n":5}`, `{"at":3,"n":5}`, true},
		{`{"at":1,"n":5}`, `{"at":2,"n":5}`, `{"at":3,"n":6}`, false},
		{`{"at":1,"n":5}`, `{"at":2,"n":5}`, `{"at":null,"n":5}`, false},
		{`{"at":1,"n":5}`, `{"at":2,"n":5}`, `{"at":3}`, false},
		{`{"at":1}`, `{"at":2}`, `{"at":3,"more":1}`, false},
		{`[1,2,3]`, `[3,1,2]`, `[2,3,1]`, true},
		{`[1,2,3]`, `[3,1,2]`, `[2,3,4]`, false},
		{`[1]`, `[1,2]`, `[]`, false},
		{`9007199254740993`, `9007199254740993`, `9007199254740992`, false},
		{"<p>open at 10:01</p>", "<p>open at 10:02</p>", "<p>open at 10:03</p>", true},
		{"<p>open at 10:01</p>", "<p>open at 10:02</p>", "<p>shut at 10:03</p>", false},
		{"head\na\nfoot", "head\na\nb\nfoot", "head\nc\nend", false},
		{"see http://127.0.0.1:41/a", "see http://127.0.0.1:41/a", "see http://127.0.0.1:52/a", true},
		{"Not Found\n    at /copy/app.js:27:8", "Not Found\n    at /copy/app.js:27:8", "Not Found\n    at /copy/app.js:29:8", true},
	} {
		baseline := NewBaseline(answers(200, c.first), "/copy")
		baseline.Add(answers(200, c.second), "/copy")
		assert.Equal(t, c.same, len(baseline.Changes(answers(200, c.after), "/copy")) == 0, c.after)
	}
}

func answers(status int, body string) []*execute.Exchange {
	step := scenario.Get("", "/")
	return []*execute.Exchange{{Step: step, Sent: step, Status: status, Body: []byte(body), Header: http.Header{}}}
}

func TestEachChangeHasItsKind(t *testing.T) {
	redirect := func(to string) []*execute.Exchange {
		x := answers(302, "")
		x[0].Header.Set("Location", to)
		return x
	}
	unsent := answers(0, "")
	unsent[0].Unsent = "user could not log in"
	for _, c := range []struct {
		before, after []*execute.Exchange
		kind          Kind
		text          string
	}{
		{answers(200, ""), answers(201, ""), StatusChanged, "GET / answered 200, and now answered 201"},
		{answers(200, ""), answers(500, ""), NewCrash, "GET / answered 200, and now answered 500"},
		{answers(401, ""), answers(200, ""), AccessOpened, "GET / answered 401, and now answered 200"},
		{answers(200, "a"), answers(200, "b"), ValueChanged, `GET / answered "a", and now "b"`},
		{redirect("/home"), redirect("/away"), ValueChanged, `GET / led to "/home", and now to "/away"`},
		{answers(200, ""), unsent, StatusChanged, "GET / answered 200, and now was not sent, since user could not log in"},
	} {
		changes := NewBaseline(c.before, "/copy").Changes(c.after, "/copy")
		require.Len(t, changes, 1, c.text)
		assert.Equal(t, c.kind, changes[0].Kind)
		assert.Equal(t, c.text, changes[0].Text)
	}
}

func TestAStepThatCrashedBeforeIsNotCompared(t *testing.T) {
	assert.Empty(t, NewBaseline(answers(500, ""), "/copy").Changes(answers(200, "mended"), "/copy"))
}
