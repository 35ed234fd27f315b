package repair

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/scenario"
)

func TestOnlyAFinishedAnswerApproves(t *testing.T) {
	problem := problemIn(t, shelfApp)
	bad := replacing(t, problem, "shelf.books.length", "0")
	const yes, no = `{\"approve\": true}`, `{\"approve\": false}`
	for choice, approves := range map[string]bool{
		`"finish_reason": "stop", "message": {"content": "` + yes + `"}`:                                                      true,
		`"finish_reason": "length", "message": {"content": "I could say ` + yes + `, but"}`:                                   false,
		`"finish_reason": "content_filter", "message": {"content": "` + yes + `"}`:                                            false,
		`"message": {"content": "<think>I could say ` + yes + `"}`:                                                            false,
		`"message": {"content": "At first ` + yes + `, and in the end ` + no + `"}`:                                           false,
		`"message": {"content": [{"type": "reasoning", "text": "` + no + `"}, {"type": "text", "text": "` + yes + `"}]}`:      true,
		`"message": {"content": [{"type": "thinking", "thinking": [{"text": "` + yes + `"}]}, {"type": "text", "text": ""}]}`: false,
	} {
		model, _ := serveModel(t, refusing(200, `{"choices": [{`+choice+`}]}`))
		review := model.Review(t.Context(), problem, bad)
		assert.Equal(t, approves, review.Passed, choice)
		assert.Equal(t, !approves, strings.Contains(review.Reviewer, "could not review"), choice)
	}
}

func TestRetryAfterIsKept(t *testing.T) {
	busyFor := func(wait string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	problem := problemIn(t, shelfApp)
	model, _ := serveModel(t, busyFor("0.2"), goodEdit)
	began := time.Now()
	_, err := model.Propose(t.Context(), problem, nil)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)

	for _, tooLong := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		model, e := serveModel(t, busyFor(tooLong), goodEdit)
		_, err = model.Propose(t.Context(), problem, nil)
		assert.ErrorContains(t, err, "429")
		assert.Len(t, e.asked(), 1)
	}
}

func TestABaseURLKeepsItsQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/openai/deployments/tiny/chat/completions?api-version=2024-10-21", r.RequestURI)
		assert.Equal(t, modelKey, r.Header.Get("Api-Key"))
		goodEdit(w, r)
	}))
	defer server.Close()
	for _, end := range []string{"", "/", "/chat/completions"} {
		address := server.URL + "/openai/deployments/tiny" + end + "?api-version=2024-10-21"
		model := modelWith(map[string]string{"REPROBE_MODEL_URL": address, "REPROBE_MODEL": "tiny", "REPROBE_MODEL_KEY": modelKey})
		_, err := model.Propose(t.Context(), problemIn(t, shelfApp), nil)
		require.NoError(t, err)
	}
}

func TestModelIsToldTheSteps(t *testing.T) {
	problem := problemIn(t, shelfApp)
	problem.Crash.Method, problem.Crash.Request = "DELETE", "/shelves/1"
	problem.Crash.Steps = scenario.Scenario{
		{
			As: "user", Method: "POST", Route: "/shelves", Capture: map[string]string{"shelf": "id"},
			Headers: map[string]string{"Cookie": "sid=hidden"},
			Send:    map[string]any{"name": "A & B", "books": nil, "password": "hidden words", "note": strings.Repeat("hidden ", 99)},
		},
		{As: "other", Method: "DELETE", Route: "/shelves/{{shelf}}"},
	}
	model, e := serveModel(t, goodEdit)
	_, err := model.Propose(t.Context(), problem, nil)
	require.NoError(t, err)
	for _, told := range []string{
		"Request: DELETE /shelves/1", `"books":null,"name":"A & B"`, `"capture":{"shelf":"id"}`,
		`{"as":"other","method":"DELETE","route":"/shelves/{{shelf}}"}`,
	} {
		assert.Contains(t, e.asked()[0], told)
	}
	assert.NotContains(t, e.asked()[0], "hidden")
}
