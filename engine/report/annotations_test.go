package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACrashIsTheFirstAnnotation(t *testing.T) {
	r := ciReport(t, Crashed, "boom")
	for i := range 12 {
		r.Doubts = append(r.Doubts, Doubt{DoubtEnvironment, fmt.Sprint("doubt ", i)})
	}
	r.Conclude()
	var out strings.Builder
	require.NoError(t, r.Digest(ciPlace).WriteAnnotations(&out))
	first, rest, _ := strings.Cut(out.String(), "\n")
	assert.Contains(t, first, crashRule.title)
	assert.Contains(t, rest, "doubt 11")
}
