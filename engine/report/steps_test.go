package report

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/scenario"
)

func everyFormat(t *testing.T, r *Report) map[string]string {
	d, texts := r.Digest(Place{}), map[string]string{}
	for name, write := range map[string]func(io.Writer) error{
		"junit": d.WriteJUnit, "sarif": d.WriteSARIF, "markdown": d.WriteMarkdown, "annotations": d.WriteAnnotations,
		"summary": func(w io.Writer) error { return r.Summary().Write(w, false) },
	} {
		var text strings.Builder
		require.NoError(t, write(&text))
		texts[name] = text.String()
	}
	return texts
}

func TestEveryFormatShowsTheStepsAndTheSeal(t *testing.T) {
	r := ciReport(t, Crashed, "TypeError: no books")
	for name, text := range everyFormat(t, r) {
		assert.NotRegexp(t, "(?i)seal|accepted|steps\n", text, "%s, of a report that was stored without these", name)
	}

	r.App.Sealed, r.Services, r.BlockedHosts = true, []Service{{Name: "redis"}}, []string{"rates.example:443"}
	crash := &r.Crashes[0]
	crash.Method, crash.Curl, crash.Steps = "DELETE", "curl", scenario.Scenario{
		{
			As:      "user",
			Method:  "POST",
			Route:   "/a\n::error::```",
			Send:    map[string]any{"name": strings.Repeat("a", 5000)},
			Capture: map[string]string{"a": "id"},
		},
		{As: "other", Method: "DELETE", Route: "/sum"},
	}
	assert.Equal(t, []string{
		"1. user: POST /a ::error::```  " + `{"name":"aaaaaaaaaaaaaaaaaaa…" (5000 characters)}  -> {{a}} = id`, "2. other: DELETE /sum",
	}, crash.StepLines())
	for name, text := range everyFormat(t, r) {
		assert.Contains(t, text, "DELETE /sum: TypeError", name)
		assert.Contains(t, text, "2. other: DELETE /sum", name)
		assert.NotContains(t, text, "\n::error::", name)
		assert.NotContains(t, text, "curl", name)
		if name != "annotations" {
			assert.Regexp(t, `(?s)sealed.*redis.*rates\.example:443`, text, name)
		}
	}
}
