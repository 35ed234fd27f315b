package expect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func status(route string, code int) string {
	return fmt.Sprintf(`{ "route": %q, "status": %d }`, route, code)
}

func list(declarations ...string) string {
	return "[\n  " + strings.Join(declarations, ",\n  ") + "\n]\n"
}

func TestEditKeepsTheRestOfTheFile(t *testing.T) {
	a, b := status("/a", 200), status("/b", 200)
	for before, after := range map[string]string{
		"":                             list(b),
		"// mine\n" + a + "\n":         "// mine\n" + list(a, b),
		"[ // none\n]":                 "[ // none\n  " + b + "\n]",
		`{"expectations": ` + a + `}`:  `{"expectations": ` + strings.TrimSpace(list(a, b)) + `}`,
		"[\n\t/* a */ " + a + ",\n]\n": "[\n\t/* a */ " + a + ",\n\t" + b + ",\n]\n",
	} {
		edited, err := parse(t, before).Add(parse(t, b).Declarations...)
		require.NoError(t, err)
		assert.Equal(t, after, edited.Text)
	}
}

func TestRemovingLeavesPlainJSON(t *testing.T) {
	a, b, c := status("/a", 200), status("/b", 200), status("/c", 200)
	file := parse(t, list(a, b, c))
	for i, want := range []string{list(b, c), list(a, c), list(a, b)} {
		edited, err := file.Remove(file.Declarations[i])
		require.NoError(t, err)
		assert.Equal(t, want, edited.Text)
		assert.True(t, json.Valid([]byte(edited.Text)))
	}
}

func TestChangeKeepsEveryComment(t *testing.T) {
	const before = `[
  // agreed with finance
  { "route": "/tax?amount=100", // the usual sum
    "status": 200, # never a redirect
    "json": [
      /* the rate is the law's */
      { "path": "rate", "equals": 0.08 },
      { "path": "total", /* gross */ "equals": 8 }, // wrong?
      { "path": "unit", /* ISO */ "equals": "EUR" }
    ] }
]`
	file := parse(t, before)
	wanted := parse(
		t,
		`{"route": "/tax?amount=100", "status": 200, "json": [{"path": "rate", "equals": 0.08}, {"path": "total", "equals": 108}, {"path": "net", "min": 1}]}`,
	)
	changed, err := file.Change(file.Declarations[0], wanted.Declarations[0])
	require.NoError(t, err)
	assert.Equal(t, strings.NewReplacer(`"equals": 8 `, `"equals": 108 `, `{ "path": "unit", /* ISO */ "equals": "EUR" }`,
		"/* ISO */\n      "+`{ "path": "net", "min": 1 }`).Replace(before), changed.Text)
}

func TestAdoptKeepsTheOtherRequestsAndTheLineEnds(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	own := Source{ownFile, []byte(windows(list(`{"route": "/a", "query": {"n": [1, 2]}, "status": 200}`, status("/b", 200))))}
	adopted, err := own.Adopt(parse(t, list(status("/a?n=2", 404), status("/c", 200))))
	require.NoError(t, err)
	assert.Equal(t, windows(list(status("/a?n=1", 200), status("/a?n=2", 404), status("/b", 200))), string(adopted))
}

func TestImportKeepsTheCommentsAndTheOtherRequests(t *testing.T) {
	const commented = "{\n    \"route\": \"/new\", // agreed\n    \"status\": 200\n  }"
	mine := parse(
		t,
		"// mine\n"+list(status("/a", 200), `{"route": "/b", "query": {"n": [1, 2]}, "status": 200}`, status("/same", 200), status("/a", 201)),
	)
	theirs := parse(t, list(commented, status("/same", 200), status("/b?n=2", 404), status("/a", 204)))
	merged, replaced, err := mine.Import(theirs)
	require.NoError(t, err)
	assert.Equal(t, "// mine\n"+list(status("/a", 204), status("/b?n=1", 200), status("/b?n=2", 404), status("/same", 200), commented), merged.Text)
	assert.Equal(t, []string{"/a", "/b?n=1 and 1 more", "/a"}, replaced)
}

func TestImportLosesNoCommentOfEitherFile(t *testing.T) {
	mine := parse(t, "[\n  // about a\n  { \"route\": \"/a\", /* inside a */ \"status\": 200 }\n]")
	theirs := parse(t, "// head\n[\n  // about b\n  "+status("/b", 200)+", // beside b\n  "+status("/a", 204)+"\n  // "+status("/later", 200)+"\n]")
	merged, _, err := mine.Import(theirs)
	require.NoError(t, err)
	assert.Equal(
		t,
		"[\n  // about a\n  /* inside a */\n  "+status(
			"/a",
			204,
		)+",\n  // about b\n  "+status(
			"/b",
			200,
		)+" // beside b\n  // head\n  // "+status(
			"/later",
			200,
		)+"\n]",
		merged.Text,
	)
}
