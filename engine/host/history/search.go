package history

import (
	"context"
	"slices"
	"strings"
)

// Result is what came of trying a commit.
type Result string

// The results of trying a commit.
const (
	Good Result = "good"
	Bad  Result = "bad"
	// Skipped is a commit that does not run, or at which it cannot be told.
	Skipped Result = "skipped"
)

// Range is the commits that changed the folder since a good one.
type Range struct {
	// commits has parents ahead of their children.
	commits []string
	parents map[string][]string
}

// Since lists the commits up to bad that changed the folder and that good does not have.
func (r *Repository) Since(ctx context.Context, good, bad string) (Range, error) {
	text, err := r.git(ctx, "rev-list", "--topo-order", "--reverse", "--parents", bad, "^"+good, "--", ".")
	found := Range{parents: map[string][]string{}}
	for line := range strings.Lines(text) {
		ids := strings.Fields(line)
		found.commits, found.parents[ids[0]] = append(found.commits, ids[0]), ids[1:]
	}
	return found, err
}

// Len counts the commits.
func (r Range) Len() int { return len(r.commits) }

// Last is the newest commit, whose folder is that of the bad one.
func (r Range) Last() string { return r.commits[len(r.commits)-1] }

func (r Range) ancestors(commit string) map[string]bool {
	seen := map[string]bool{}
	for pending := []string{commit}; len(pending) > 0; pending = pending[1:] {
		if !seen[pending[0]] {
			seen[pending[0]] = true
			pending = append(pending, r.parents[pending[0]]...)
		}
	}
	return seen
}

// FirstBad takes Last to be bad, and gives the first commit that is. Where skipped
// ones hide it, it gives all that it may be, oldest first.
func (r Range) FirstBad(try func(commit string) (Result, error)) ([]string, error) {
	suspects, tried := slices.Clone(r.commits), map[string]bool{r.Last(): true}
	for {
		commit, found := farthestFromKnown(suspects, tried)
		if !found {
			return suspects, nil
		}
		result, err := try(commit)
		if err != nil {
			return nil, err
		}
		tried[commit] = true
		if ancestors := r.ancestors(commit); result != Skipped {
			suspects = slices.DeleteFunc(suspects, func(suspect string) bool { return ancestors[suspect] == (result == Good) })
		}
	}
}

// farthestFromKnown gives the middle of the longest stretch of untried suspects. Commits
// that do not run tend to stand together, so the neighbour of one is a poor choice.
func farthestFromKnown(suspects []string, tried map[string]bool) (commit string, found bool) {
	longest, start := 0, 0
	for i, suspect := range suspects {
		if tried[suspect] {
			start = i + 1
		} else if length := i - start + 1; length > longest {
			longest, commit = length, suspects[start+length/2]
		}
	}
	return commit, longest > 0
}
