package repair

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

const modelKey = "key-of-the-endpoint"

// endpoint stands in for a hosted model. It gives its answers in turn, and then the last one again.
type endpoint struct {
	mutex     sync.Mutex
	questions []string
}

func (e *endpoint) asked() []string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.questions
}

func serveModel(t *testing.T, answers ...http.HandlerFunc) (*Model, *endpoint) {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request openai.ChatCompletionRequest
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, json.Unmarshal(body, &request))
		assert.Equal(
			t,
			"POST /v1/chat/completions tiny Bearer "+modelKey,
			strings.Join([]string{r.Method, r.URL.Path, request.Model, r.Header.Get("Authorization")}, " "),
		)
		e.mutex.Lock()
		e.questions = append(e.questions, request.Messages[len(request.Messages)-1].Content)
		answer := answers[min(len(e.questions), len(answers))-1]
		e.mutex.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	model := modelWith(map[string]string{"REPROBE_MODEL_URL": server.URL, "REPROBE_MODEL": "tiny", "REPROBE_MODEL_KEY": modelKey})
	model.pause = time.Millisecond
	return model, e
}

func modelWith(env map[string]string) *Model {
	return modelFrom(func(name string) string { return env[name] })
}

func saying(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).
			Encode(openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{{Message: openai.ChatCompletionMessage{Content: content}}}})
	}
}

func editing(file, old, replacement string) http.HandlerFunc {
	patch, _ := json.Marshal(
		modelPatch{Summary: "Count no books\x1b as none.", Assumes: []string{"Books are optional."}, Edits: []modelEdit{{file, old, replacement}}},
	)
	return saying("<think>{maybe}</think>Here it is:\n```json\n" + string(patch) + "\n```")
}

func refusing(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

var goodEdit = editing("server.js", "shelf.books.length", "(shelf.books ?? []).length")

func TestModelSettings(t *testing.T) {
	assert.Nil(t, modelWith(map[string]string{"REPROBE_MODEL_KEY": modelKey}))
	for complaint, env := range map[string]map[string]string{
		"REPROBE_MODEL is not set":     {"REPROBE_MODEL_URL": "http://127.0.0.1:1/v1"},
		"REPROBE_MODEL_URL should be":  {"REPROBE_MODEL": "tiny"},
		`REPROBE_MODEL_TIMEOUT is "9"`: {"REPROBE_MODEL": "tiny", "REPROBE_MODEL_URL": "http://127.0.0.1:1", "REPROBE_MODEL_TIMEOUT": "9"},
	} {
		_, err := modelWith(env).Propose(t.Context(), problemIn(t, shelfApp), nil)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestModelProposesAfterWaitingOutARateLimit(t *testing.T) {
	model, e := serveModel(t, refusing(429, "slow down"), goodEdit)
	earlier := []report.Candidate{{Strategy: modelStrategy, Diff: "+first try", Reason: "GET /hours changed its answer"}}
	proposal, err := model.Propose(t.Context(), problemIn(t, shelfApp), earlier)
	require.NoError(t, err)
	assert.Equal(t, "Count no books as none.", proposal.Summary)
	assert.Equal(t, []string{"Books are optional."}, proposal.Assumes)
	assert.Contains(t, string(proposal.Changes["server.js"]), "count: (shelf.books ?? []).length")
	require.Len(t, e.asked(), 2)
	for _, told := range []string{"reading 'length'", "at server.js:12", "const shelves", "+first try", "GET /hours changed its answer"} {
		assert.Contains(t, e.asked()[1], told)
	}
}

func TestModelIsToldWhenItsEditDoesNotFit(t *testing.T) {
	misfit := editing("server.js", "shelf.book.length", "0")
	model, e := serveModel(t, misfit, goodEdit, misfit)
	proposal, err := model.Propose(t.Context(), problemIn(t, shelfApp), nil)
	require.NoError(t, err)
	assert.Contains(t, string(proposal.Changes["server.js"]), "(shelf.books ?? []).length")
	require.Len(t, e.asked(), 2)
	assert.Contains(t, e.asked()[1], `"old":"shelf.book.length"`)
	assert.Contains(t, e.asked()[1], "occurs 0 times in server.js")

	_, err = model.Propose(t.Context(), problemIn(t, shelfApp), nil)
	assert.ErrorContains(t, err, "occurs 0 times")
	assert.Len(t, e.asked(), 2+1+maxRefits)
}

func TestModelAttemptsAreBounded(t *testing.T) {
	model, e := serveModel(t, goodEdit)
	_, err := model.Propose(
		t.Context(),
		problemIn(t, shelfApp),
		[]report.Candidate{{Strategy: modelStrategy}, {Strategy: modelStrategy}, {Strategy: modelStrategy}},
	)
	assert.ErrorContains(t, err, "it has had its 3 attempts")
	assert.Empty(t, e.asked())
}

func TestModelFailuresAreReported(t *testing.T) {
	problem := problemIn(t, "-- .env --\nA=b\n"+shelfApp)
	for complaint, answer := range map[string]http.HandlerFunc{
		"it answered 429 Too Many Requests":     refusing(429, "slow down"),
		"401 Unauthorized: *** is not a key":    refusing(401, `{"error": {"message": "`+modelKey+` is not a key"}}`),
		"not a chat completion":                 refusing(200, "<html>"),
		"its answer was empty":                  refusing(200, "{}"),
		"it redirects elsewhere":                http.RedirectHandler("/other", http.StatusTemporaryRedirect).ServeHTTP,
		"not the JSON that was asked for":       saying("Try turning it off and on."),
		"it saw no evident repair: Ask a human": saying(`{"summary": "Ask a human", "edits": []}`),
		`tried to edit ".env"`:                  editing(".env", "A=b", "A=c"),
		`tried to edit "../server.js"`:          editing("../server.js", "shelf.books", "[]"),
		"occurs 0 times in server.js":           editing("server.js", "no such text", "x"),
		"occurs 2 times in server.js":           editing("server.js", "app.get", "app.all"),
	} {
		model, _ := serveModel(t, answer)
		_, err := model.Propose(t.Context(), problem, nil)
		assert.ErrorContains(t, err, "model tiny proposed no patch: ")
		assert.ErrorContains(t, err, complaint)
	}
}

func TestSilentModelIsGivenUp(t *testing.T) {
	model, _ := serveModel(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	model.timeout = 50 * time.Millisecond
	problem := problemIn(t, shelfApp)
	for _, complaint := range []string{"no answer in 50ms", "no answer in 50ms", "not asked again"} {
		_, err := model.Propose(t.Context(), problem, nil)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestCancelledRunIsNotBlamedOnTheModel(t *testing.T) {
	model, _ := serveModel(t, goodEdit)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := model.Propose(ctx, problemIn(t, shelfApp), nil)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestModelReview(t *testing.T) {
	problem := problemIn(t, shelfApp)
	good, bad := replacing(t, problem, "shelf.books", "(shelf.books ?? [])"), replacing(t, problem, "shelf.books.length", "0")
	ownBad := bad
	ownBad.Strategy = modelStrategy
	const approval, fallback = `{"approve": true, "objections": []}`, "built-in checks (model tiny could not review: "
	for name, test := range map[string]struct {
		answer   http.HandlerFunc
		proposal Proposal
		reviewer string
		passed   bool
	}{
		"approves":                      {saying(approval), good, "model tiny", true},
		"objects":                       {saying(`{"approve": false, "objections": ["It invents data."]}`), good, "model tiny", false},
		"is not its own only judge":     {saying(approval), ownBad, "model tiny and built-in checks", false},
		"failure is no approval":        {refusing(500, "down"), bad, fallback + "it answered 500 Internal Server Error)", false},
		"failure is no objection":       {refusing(429, "busy"), good, fallback + "it answered 429 Too Many Requests)", true},
		"nonsense is no approval":       {saying(`{"looks": "fine"}`), bad, fallback + errNonsense.Error() + ")", false},
		"refusal without reason counts": {saying(`{"approve": false}`), good, "model tiny", false},
	} {
		t.Run(name, func(t *testing.T) {
			model, e := serveModel(t, test.answer)
			review := model.Review(t.Context(), problem, test.proposal)
			assert.Equal(t, test.reviewer, review.Reviewer)
			assert.Equal(t, test.passed, review.Passed)
			assert.Equal(t, test.passed, len(review.Objections) == 0)
			assert.Contains(t, e.asked()[0], "-  res.json({ count: shelf.books.length });")
		})
	}
}

const secretiveApp = `-- .env --
MAIL_PASSWORD=hidden-in-env
export WEBHOOK="hidden-webhook-address"
-- settings.js --
exports.signingKey = 'hidden-elsewhere';
-- server.js --
const express = require('express');
const app = express();
const adminPassword = 'hidden in a constant';
const options = { apiKey: process.env.API_KEY || 'hidden-fallback', region: 'north' };
const sessionSecrets = ['hidden-in-a-list'];
const database = 'postgres://app:hidden-in-url@localhost/app';
const opaque = 'hidden0123456789abcdefghij';
// the old password: hidden-in-comment1
app.get('/sign', (req, res) => {
  if (req.headers['x-token'] === 'hidden-in-a-test') return res.sendStatus(403);
  res.json(jwt.sign(req.query, 'hidden-argument').length);
});
-- GET /sign?token=hidden-in-query --
error Error: hidden-in-env, hidden-webhook-address, hidden-elsewhere, hidden-by-owner and key-of-the-endpoint
frame server.js:11:3
`

func TestModelIsSentNoSecret(t *testing.T) {
	problem := problemIn(t, secretiveApp)
	problem.Secrets = []string{"hidden-by-owner"}
	model, e := serveModel(t, saying("{}"))
	_, _ = model.Propose(t.Context(), problem, []report.Candidate{{Reason: "it answered hidden-in-env"}})
	model.Review(t.Context(), problem, replacing(t, problem, "const opaque", "let opaque"))
	require.Len(t, e.asked(), 2)
	for _, question := range e.asked() {
		for _, secret := range []string{"hidden", modelKey, "MAIL_PASSWORD"} {
			assert.NotContains(t, question, secret)
		}
		assert.Contains(t, question, "region: 'north'")
		assert.Contains(t, question, "req.headers['x-token']")
	}
}

func TestSecretsReturnToTheirPlaceAndNoOther(t *testing.T) {
	problem := problemIn(t, strings.Replace(shelfApp, "const app = express();", "const app = express(), password = 'hidden';", 1))
	model, _ := serveModel(
		t,
		editing("server.js", "password = '__SECRET_1__'", "secret = '__SECRET_1__'"),
		editing("server.js", "shelf.books.length", "'__SECRET_1__'"),
	)
	proposal, err := model.Propose(t.Context(), problem, nil)
	require.NoError(t, err)
	assert.Contains(t, string(proposal.Changes["server.js"]), "secret = 'hidden'")
	_, err = model.Propose(t.Context(), problem, nil)
	assert.ErrorContains(t, err, "tried to copy a secret")
}

func FuzzDecodeAnswer(f *testing.F) {
	f.Add(`so {"summary": "a", "edits": [{"file": "b"}]} then`)
	f.Add(`{{"approve": 1}`)
	f.Fuzz(func(t *testing.T, text string) {
		if err := decodeAnswer(text, &modelPatch{}); err != nil {
			assert.ErrorIs(t, err, errNonsense)
		} else {
			assert.Contains(t, text, "}")
		}
	})
}

func modelFrom(getenv func(string) string) *Model { return NewModel(ReadModelSettings(getenv)) }
