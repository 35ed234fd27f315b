package expect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func merge(t *testing.T, base, mine, theirs string) (string, []string) {
	t.Helper()
	text, clashes, err := parse(t, mine).Merge(parse(t, base), parse(t, theirs))
	require.NoError(t, err)
	return text, clashes
}

func TestMergeTakesBothChangesOrNamesTheClash(t *testing.T) {
	merged, clashes := merge(
		t,
		list(status("/same", 200), status("/both", 200), status("/theirs", 200), status("/dropped", 200), status("/fought", 200)),
		list(
			status("/same", 200),
			status("/both", 201),
			status("/theirs", 200),
			status("/dropped", 200),
			status("/fought", 204),
			status("/mine", 200),
		),
		list(status("/same", 200), status("/both", 202), status("/theirs", 204), status("/new", 200)),
	)
	assert.Equal(
		t,
		list(status("/same", 200), status("/both", 201), status("/theirs", 204), status("/fought", 204), status("/mine", 200), status("/new", 200)),
		merged,
	)
	assert.Equal(
		t,
		[]string{"/both › status: you wrote 201, and they wrote 202", "/fought: you wrote " + status("/fought", 204) + ", and they removed it"},
		clashes,
	)
}

func TestMergeWithinOneDeclaration(t *testing.T) {
	const base = `[
  { "route": "/tax?amount=100", "status": 200 },
  { "route": "/tax?amount=200", "json": [
    { "path": "rate", "equals": 1 },
    { "path": "total", "equals": 2 }
  ] }
]`
	mine := strings.NewReplacer(`"equals": 1 },`, `"equals": 0.08 }, // by law`, "[\n  {", "// Ada's\n[\n  {")
	theirs := strings.NewReplacer(
		`"equals": 2 }`,
		`"equals": 216 }`,
		`  { "route": "/tax?amount=100", "status": 200 },`,
		`  // { "route": "/tax?amount=100", "status": 200 },`,
	)
	merged, clashes := merge(t, base, mine.Replace(base), theirs.Replace(base))
	assert.Equal(t, theirs.Replace(mine.Replace(base)), merged)
	assert.Empty(t, clashes)

	_, clashes = merge(t, base, strings.Replace(base, "=200", "=300", 1), strings.Replace(base, `"equals": 2`, `"equals": 216`, 1))
	assert.Len(t, clashes, 1, "their total was for another amount")
}

func TestMergeOfAFlowKeepsTheNewOrderAndTheNewBody(t *testing.T) {
	flow := func(steps ...string) string {
		return list(`{ "flow": "f", "steps": [` + strings.Join(steps, ", ") + `] }`)
	}
	merged, clashes := merge(
		t,
		flow(status("/a", 200), status("/b", 200)),
		flow(status("/a", 201), status("/b", 200)),
		flow(status("/b", 200), status("/a", 200)),
	)
	assert.Empty(t, clashes)
	assert.Equal(
		t,
		parse(t, flow(status("/b", 200), status("/a", 201))).Declarations[0].Fingerprint(),
		parse(t, merged).Declarations[0].Fingerprint(),
	)
}

func TestNoMergeLosesWhatEitherSideAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	write := func(lines []string) string { return "[\n" + strings.Join(lines, "\n") + "\n]\n" }
	for range 300 {
		var base []string
		for i := range 4 {
			base = append(base, fmt.Sprintf(`{ "route": "/r%d", "status": 200 },`, i))
		}
		var added []string
		edit := func(who string) []string {
			lines := slices.Clone(base)
			for n := range 3 {
				mark, i := fmt.Sprint(who, n), random.IntN(len(lines))
				switch random.IntN(5) {
				case 0:
					lines = slices.Insert(lines, i, "// "+mark)
				case 1:
					lines[i] += " # " + mark
				case 2:
					lines = slices.Insert(lines, i, status("/"+mark, 200)+",")
				case 3:
					lines[i] = "// " + mark + " " + lines[i]
				case 4:
					lines[i] = strings.Replace(lines[i], "{", "{ /* "+mark+" */", 1)
				}
				if strings.Contains(write(lines), mark) {
					added = append(added, mark)
				}
			}
			return lines
		}
		mine, theirs := write(edit("mine")), write(edit("theirs"))
		merged, clashes := merge(t, write(base), mine, theirs)
		require.Empty(t, clashes)
		parse(t, merged)
		for _, mark := range added {
			require.Contains(t, merged, mark, "%s%s", mine, theirs)
		}
	}
}

func TestADeclarationIsFollowedThroughAnEdit(t *testing.T) {
	before := parse(t, list(status("/tax?amount=100", 200), status("/tax?amount=200", 200), status("/gone", 200), status("/tax?amount=5", 200)))
	after := parse(t, list(status("/tax?amount=200", 201), status("/tax?amount=6", 200), status("/tax?amount=100", 200)))
	assert.Equal(t, []int{2, 0, -1, 1}, before.Successors(after))
}
