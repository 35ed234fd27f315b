package scenario

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAValueIsWrittenAsItsPlaceNeeds(t *testing.T) {
	step := Step{
		Route: "/a/{{text}}/{{id}}?q={{text}}", Headers: map[string]string{"X-Id": "no. {{id}}"},
		Send: map[string]any{"id": "{{id}}", "both": []any{"{{id}}-{{text}}"}, "later": "{{unknown}}"}, SendForm: map[string]any{"id": "{{id}}"},
	}
	assert.Equal(t, []string{"id", "text", "unknown"}, step.Uses())
	filled := step.Fill(map[string]any{"id": json.Number("7"), "text": "a/b &c"})
	assert.Equal(t, "/a/a%2Fb%20&c/7?q=a%2Fb+%26c", filled.Route)
	assert.Equal(t, map[string]string{"X-Id": "no. 7"}, filled.Headers)
	assert.Equal(t, map[string]any{"id": json.Number("7"), "both": []any{"7-a/b &c"}, "later": "{{unknown}}"}, filled.Send)
	assert.Equal(t, map[string]any{"id": "7"}, filled.SendForm)
	assert.Equal(t, "{{id}}", step.Send.(map[string]any)["id"], "the step itself is left as it was")
	assert.Equal(t, "/confirm?t=1", Step{Route: "{{link}}"}.Fill(map[string]any{"link": "/confirm?t=1"}).Route)
}

func TestEachFormOfCapture(t *testing.T) {
	answer := Answer{
		Header: http.Header{"Location": {"/plots/3"}, "X-Token": {"t-1"}},
		Body:   []byte(`{"items": [{"id": 9007199254740993}, {"id": "b"}], "gone": null}`), Mail: "Your code is 4711.",
	}
	for where, want := range map[string]any{
		"items[0].id": json.Number("9007199254740993"), "items[-1].id": "b", "header:X-Token": "t-1", `location:/plots/(\d+)`: "3",
		`first:"(\w+)":`: "items", `last:"(\w+)":`: "gone", `mail:is (\d+)`: "4711",
		"gone": nil, "items[5].id": nil, "header:X-Other": nil, "first:(": nil, "first:no group": nil,
	} {
		got, found := Pick(answer, where)
		assert.Equal(t, want != nil, found, where)
		if found {
			assert.Equal(t, want, got, where)
		}
	}
}
