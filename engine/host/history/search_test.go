package history

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFirstBadLooksIntoMergedBranchesAndAdmitsWhatIsHidden(t *testing.T) {
	// b and c are one branch, d and e another, and m merges them.
	commits := Range{
		commits: strings.Split("abcdemz", ""),
		parents: map[string][]string{"b": {"a"}, "c": {"b"}, "d": {"a"}, "e": {"d"}, "m": {"c", "e"}, "z": {"m"}},
	}
	search := func(firstBad, skipped string) string {
		found, err := commits.FirstBad(func(commit string) (Result, error) {
			if strings.Contains(skipped, commit) {
				return Skipped, nil
			} else if commits.ancestors(commit)[firstBad] {
				return Bad, nil
			}
			return Good, nil
		})
		require.NoError(t, err)
		return strings.Join(found, "")
	}
	for _, commit := range commits.commits {
		assert.Equal(t, commit, search(commit, ""))
	}
	assert.Equal(t, "c", search("c", "de"))
	assert.Equal(t, "de", search("e", "d"))
	assert.Equal(t, "dem", search("d", "de"))
}
