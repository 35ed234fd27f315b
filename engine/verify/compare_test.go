package verify

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/probe"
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
		answer := func(body string) *probe.Answer { return &probe.Answer{Status: 200, Body: []byte(body)} }
		before := []Sample{SampleOf(answer(c.first), "/copy"), SampleOf(answer(c.second), "/copy")}
		assert.Equal(t, c.same, Change("/", before, answer(c.after), "/copy") == "", c.after)
	}
	assert.Equal(t, "GET / answered 200, and now answered 201", Change("/", []Sample{{Status: 200}}, &probe.Answer{Status: 201}, "/copy"))
}

func TestTheZeroProofProvesNothing(t *testing.T) {
	assert.False(t, Proof{}.Holds())
}
