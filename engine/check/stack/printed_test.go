package stack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/witness"
)

func sampleLogs(t testing.TB) map[string]string {
	names, err := filepath.Glob("testdata/*.log")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	logs := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		logs[name] = string(text)
	}
	return logs
}

// Each log begins with the diagnosis that it must get.
func TestPrintedErrorsAreRead(t *testing.T) {
	locator := Locator{Root: t.TempDir()}
	for _, file := range []string{"server.js", "app.py"} {
		require.NoError(t, os.WriteFile(filepath.Join(locator.Root, file), nil, 0o644))
	}
	for name, text := range sampleLogs(t) {
		want, log, _ := strings.Cut(text, "\n")
		found := Printed(strings.ReplaceAll(log, "/app/", locator.Root+"/"))
		require.Len(t, found, 1, name)
		assert.Equal(t, want, Headline(found[0])+" | "+At(locator.Frames(found[0])...), name)
	}
}

func TestAHeadlineKeepsAReasonThatComesLast(t *testing.T) {
	query := Headline(witness.Error{Type: "Error", Message: "select " + strings.Repeat("column, ", 200) + "- no such column: title"})
	assert.Regexp(t, `^Error: select .* … .* no such column: title$`, query)
	assert.Less(t, len(query), 420)
	assert.Equal(t, "PrismaClientKnownRequestError [P2025]: No record was found.", Headline(witness.Error{
		Type: "PrismaClientKnownRequestError", Code: "P2025", Message: "\nInvalid `find()` invocation in\n  1 a(b)\nNo record was found.",
	}))
}

func FuzzPrinted(f *testing.F) {
	for _, text := range sampleLogs(f) {
		f.Add(text)
	}
	locator := Locator{Root: f.TempDir()}
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range Printed(text) {
			assert.NotContains(t, Headline(e), "\n")
			assert.Empty(t, At(locator.Frames(e)...), "a frame outside the empty app was taken for its own")
		}
	})
}
