package verify

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDataDifferOnlyInWhatTheEarlierRunsAgreeOn(t *testing.T) {
	run := func(first, second string) []snapshot { return []snapshot{{}, {"t": first}, {"t": second}} }
	steady := [][]snapshot{run("1 rows a", "1 rows b")}
	stamped := [][]snapshot{run("1 rows a", "1 rows b"), run("1 rows c", "1 rows d")}
	for _, c := range []struct {
		before [][]snapshot
		after  []snapshot
		want   string
	}{
		{steady, run("1 rows a", "1 rows b"), ""},
		{steady, run("1 rows a", "1 rows x"), "t holds other values than it did"},
		{stamped, run("1 rows x", "1 rows y"), ""},
		{stamped, run("1 rows x", "1 rows x"), "t holds other values than it did"},
		{stamped, run("2 rows x", "2 rows y"), "the rows of t numbered 1, and now number 2"},
		{steady, []snapshot{{}, nil, nil}, "the stored data could not be read"},
	} {
		_, text := dataDifference(c.before, c.after)
		assert.Equal(t, c.want, text)
	}
}
