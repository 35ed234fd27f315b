package config

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func manyVariables(n int) []byte {
	text := []byte("env:\n")
	for i := range n {
		text = fmt.Appendf(text, "  KEY_%d: value %d\n", i, i)
	}
	return text
}

func TestAConfigPastItsLimitsIsRefused(t *testing.T) {
	assert.NoError(t, Check(manyVariables(maxVariables)))
	assert.ErrorContains(t, Check(manyVariables(maxVariables+1)), "1001 variables, and may have at most 1000")
	assert.ErrorContains(t, Check([]byte("env:\n  LONG: "+strings.Repeat("x", maxVariableBytes))), ":2: a variable may have at most 100 KB")
	assert.ErrorContains(t, Check(manyVariables(maxValues)), "at most 5000 values")
	assert.ErrorContains(t, Check(manyVariables(100_000)), "at most 1 MB")
	repeated := "start: &long " + strings.Repeat("x", 100_000) + "\nsetup: [" + strings.Repeat("*long, ", 20) + "]"
	assert.ErrorContains(t, Check([]byte(repeated)), "aliases expanded")
}

func BenchmarkLoadVariables(b *testing.B) {
	for _, n := range []int{maxVariables / 10, maxVariables} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir, text := b.TempDir(), manyVariables(n)
			require.NoError(b, os.CopyFS(dir, fstest.MapFS{fileNames[0]: {Data: text}}))
			for b.Loop() {
				_, err := Load(dir, text, os.LookupEnv)
				require.NoError(b, err)
			}
		})
	}
}
