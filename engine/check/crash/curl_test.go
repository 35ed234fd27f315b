package crash

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/report"
)

func TestCurlNamesTheCredentialsThatARequestNeeds(t *testing.T) {
	crash := report.Crash{Request: "/me", Headers: map[string]string{"Cookie": "theme=abc"}}
	assert.Equal(t, `curl -i -H "X-Api-Key: $X_API_KEY" -H 'Cookie: theme=abc' "http://localhost:$PORT"/me`, curl(crash, []string{"Cookie", "X-Api-Key"}))
}
