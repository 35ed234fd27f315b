package crash

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/scenario"
)

func TestCurlNamesTheCredentialsThatARequestNeeds(t *testing.T) {
	step := scenario.Step{Method: "GET", Route: "/me", Headers: map[string]string{"Cookie": "theme=abc"}}
	assert.Equal(
		t,
		`curl -i -H "X-Api-Key: $X_API_KEY" -H 'Cookie: theme=abc' "http://localhost:$PORT"/me`,
		curl(step, []string{"Cookie", "X-Api-Key"}),
	)

	step = scenario.Step{Method: "POST", Route: "/notes", Send: map[string]any{"text": "it's $HOME"}}
	assert.Equal(
		t,
		`curl -i -X POST -H 'Content-Type: application/json' --data-raw '{"text":"it'\''s $HOME"}' "http://localhost:$PORT"/notes`,
		curl(step, nil),
	)
}
