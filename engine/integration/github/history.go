package github

import (
	"context"
	"net/http"

	api "github.com/google/go-github/v93/github"
)

// tip is the last commit of a branch, and "" if there is no such branch.
func (r *Repository) tip(ctx context.Context, branch string) (string, error) {
	ref, err := call(ctx, r, "read the branch "+branch, func() (*api.Reference, *api.Response, error) {
		return r.client.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	})
	if refusedWith(err, http.StatusNotFound, "") {
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}

func (r *Repository) commit(ctx context.Context, sha string) (*api.Commit, error) {
	return call(ctx, r, "read commit "+sha, func() (*api.Commit, *api.Response, error) {
		return r.client.Git.GetCommit(ctx, r.owner, r.name, sha)
	})
}

// contains says whether a commit is in the history of tip.
func (r *Repository) contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	comparison, err := call(ctx, r, "compare two commits", func() (*api.CommitsComparison, *api.Response, error) {
		return r.client.Repositories.CompareCommits(ctx, r.owner, r.name, commit, tip, &api.ListOptions{PerPage: 1})
	})
	// That is the answer for a commit that was never pushed, and for unrelated histories.
	if refusedWith(err, http.StatusNotFound, "") {
		return false, nil
	}
	return comparison.GetStatus() == "ahead", err
}
