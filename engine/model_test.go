package engine_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/repair"
	"reprobe/engine/report"
)

// useModel stands a local server in for a hosted model. It approves every patch.
func useModel(t *testing.T, propose func(question string) string) engine.Options {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		question, _ := io.ReadAll(r.Body)
		answer := `{"approve": true}`
		if !strings.Contains(string(question), "You review") {
			answer = propose(string(question))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{"content": answer}}}})
	}))
	t.Cleanup(server.Close)
	return engine.Options{Model: repair.ModelSettings{URL: server.URL, Name: "stand-in"}}
}

func TestAModelsPatchGoesThroughTheSameGates(t *testing.T) {
	dir := writeApp(t, `-- server.js --
const app = require('express')();
const width = 7;
app.get('/bar', (req, res) => res.json(new Array(width / 2).fill('#')));
app.listen(process.env.PORT);
`)
	edit := func(to string) string {
		return fmt.Sprintf(`{"summary": "Round it.", "edits": [{"file": "server.js", "old": "width / 2", "new": %q}]}`, to)
	}

	options := useModel(t, func(string) string { return edit("width / 4") })
	r := run(t, dir, options).Report
	assert.Equal(t, report.Crashed, r.Verdict, "approval proves nothing")
	assert.Equal(t, new(true), r.SkepticPassed)
	assert.False(t, r.PatchVerified)

	options = useModel(t, func(question string) string {
		if strings.Contains(question, "it still crashes") {
			return edit("Math.floor(width / 2)")
		}
		return edit("width / 4")
	})
	r = run(t, dir, options).Report
	assert.Equal(t, report.Fixed, r.Verdict)
	require.Len(t, r.Candidates, 2)
	assert.Equal(t, []report.Outcome{report.Unresolved, report.Resolved}, []report.Outcome{r.Candidates[0].Outcome, r.Candidates[1].Outcome})
}
