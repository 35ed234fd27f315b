package expect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manyDeclarations fills in each shape's # with a number, and gives an answer to each that holds.
func manyDeclarations(n int, shape, target string) (text []byte, answers []Answer) {
	declarations := make([]string, n)
	for i := range n {
		declarations[i] = strings.ReplaceAll(shape, "#", fmt.Sprint(i))
		held := answer(strings.ReplaceAll(target, "#", fmt.Sprint(i)), 200, fmt.Sprintf(`{"id": %d}`, i))
		held.Route = "" // Its own path as a route would rule out a declaration with a parameter.
		answers = append(answers, held)
	}
	return []byte("[" + strings.Join(declarations, ",\n") + "]"), answers
}

func TestMoreRequestsThanARunMakesAreRefused(t *testing.T) {
	text, _ := manyDeclarations(maxDeclaredRequests+1, `{"route": "/items/#", "status": 200}`, "")
	_, err := Load(t.TempDir(), text)
	assert.ErrorContains(t, err, "5001 requests are declared, and a run checks at most 5000")
}

func BenchmarkDeclarations(b *testing.B) {
	for _, kind := range []struct{ name, shape, target string }{
		{"equals", `{"route": "/items/#", "status": 200, "json": [{"path": "id", "equals": #}]}`, "/items/#"},
		{"formula", `{"route": "/items/#", "json": [{"path": "id", "equalsExpr": "# + 0"}]}`, "/items/#"},
		{"open", `{"route": "/items#/:id", "json": [{"path": "id", "equals": #}]}`, "/items#/1"},
		{"open-below-one-path", `{"route": "/items/:id/part#", "json": [{"path": "id", "equals": #}]}`, "/items/1/part#"},
	} {
		for _, n := range []int{maxDeclaredRequests / 10, maxDeclaredRequests} {
			b.Run(fmt.Sprint(kind.name, "-", n), func(b *testing.B) {
				text, answers := manyDeclarations(n, kind.shape, kind.target)
				for b.Loop() {
					set, err := Load(b.TempDir(), text)
					require.NoError(b, err)
					result, _ := set.Judge(answers, nil)
					require.Equal(b, result.Declared, result.Held)
					require.Len(b, set.Record(answers, nil), n)
				}
			})
		}
	}
}
