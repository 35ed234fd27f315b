package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	api "github.com/google/go-github/v93/github"

	"reprobe/engine/report"
	"reprobe/engine/verify"
)

// ErrNoProof means that there is no verified patch to propose.
var ErrNoProof = errors.New("no patch was verified")

// PullRequest is the one that holds the fix.
type PullRequest struct {
	URL string
	// Updated says that an earlier run opened it.
	Updated bool
}

// fix is all that goes into a pull request.
type fix struct {
	commit, base, branch string
	title, body, marker  string
	changes              []change
}

// Propose opens a draft pull request with the proven patch, or updates the one
// from an earlier run. run is the report of the run on dir that gave the proof.
// The error says in one sentence why there is none, and what to do.
func (r *Repository) Propose(ctx context.Context, proof verify.Proof, run *report.Report, dir string) (PullRequest, error) {
	if !proof.Holds() {
		return PullRequest{}, ErrNoProof
	}
	f, err := r.prepare(ctx, proof.Patch(), run, dir)
	if err != nil {
		return PullRequest{}, err
	}
	open, err := r.earlierPull(ctx, f)
	if err != nil {
		return PullRequest{}, err
	}
	if err := r.push(ctx, f); err != nil {
		return PullRequest{}, err
	}
	if open != nil {
		return r.update(ctx, f, open)
	}
	return r.create(ctx, f)
}

// prepare only reads, so that each refusal that can be foreseen leaves nothing behind.
func (r *Repository) prepare(ctx context.Context, patch string, run *report.Report, dir string) (f fix, err error) {
	f = fix{commit: run.App.Commit, title: titleFor(run), marker: markerFor(patch)}
	switch {
	case f.commit == "":
		return f, errors.New("the folder is not a git checkout, so there is no commit to base the fix on")
	case run.App.Dirty:
		return f, fmt.Errorf(
			"the folder differs from commit %.7s, so the fix was not verified on that commit; commit or ignore what `git status` lists",
			f.commit,
		)
	}
	if err := r.checkEvent(f.commit); err != nil {
		return f, err
	}
	if f.changes, err = changesOf(ctx, dir, f.commit, patch); err != nil {
		return f, err
	}
	if f.body, err = r.bodyFor(run, f.marker); err != nil {
		return f, err
	}
	about, err := call(ctx, r, "read "+r.fullName(), func() (*api.Repository, *api.Response, error) {
		return r.client.Repositories.Get(ctx, r.owner, r.name)
	})
	if err != nil {
		return f, err
	}
	f.base = cmp.Or(r.pull.GetHead().GetRef(), run.App.Branch, r.pushed, about.GetDefaultBranch())
	f.branch = branchFor(f.base, path.Join(".", prefixOf(dir), run.App.Dir))
	if f.branch == about.GetDefaultBranch() {
		return f, fmt.Errorf("%s is the default branch, which Reprobe never writes to", f.branch)
	}
	return f, r.checkBase(ctx, f)
}

// checkBase makes sure that the pull request would bring the fix and nothing else.
func (r *Repository) checkBase(ctx context.Context, f fix) error {
	tip, err := r.tip(ctx, f.base)
	if err != nil {
		return err
	}
	if tip == "" {
		return fmt.Errorf("%s has no branch %s to propose the fix to; push it first", r.fullName(), f.base)
	}
	if contained, err := r.contains(ctx, tip, f.commit); err != nil || contained {
		return err
	}
	return fmt.Errorf(
		"the fix was verified on %.7s, which is not on the branch %s of %s; push that commit, or check out the branch's own",
		f.commit,
		f.base,
		r.fullName(),
	)
}

// earlierPull is the open pull request from the fix's branch, or nil. A patch
// that somebody has turned down is not proposed again.
func (r *Repository) earlierPull(ctx context.Context, f fix) (*api.PullRequest, error) {
	pulls, err := call(ctx, r, "list the pull requests", func() ([]*api.PullRequest, *api.Response, error) {
		return r.client.PullRequests.List(ctx, r.owner, r.name, &api.PullRequestListOptions{Head: r.owner + ":" + f.branch, State: "all"})
	})
	for _, pull := range pulls {
		switch {
		case pull.GetState() != "closed":
			return pull, nil
		case pull.MergedAt == nil && strings.Contains(pull.GetBody(), f.marker):
			err = fmt.Errorf("the same patch was closed without merging in %s; reopen that to have it updated", pull.GetHTMLURL())
		}
	}
	return nil, err
}

func (r *Repository) create(ctx context.Context, f fix) (PullRequest, error) {
	pull, err := call(ctx, r, "open a draft pull request", func() (*api.PullRequest, *api.Response, error) {
		return r.client.PullRequests.Create(
			ctx,
			r.owner,
			r.name,
			api.CreatePullRequest{Title: &f.title, Body: &f.body, Head: f.branch, Base: f.base, Draft: new(true)},
		)
	})
	// Another job may have opened it since we looked.
	if refusedWith(err, http.StatusUnprocessableEntity, "A pull request already exists") {
		if open, _ := r.earlierPull(ctx, f); open != nil {
			return r.update(ctx, f, open)
		}
	}
	if err != nil {
		compare := (&url.URL{Path: "/compare/" + f.base + "..." + f.branch}).EscapedPath()
		return PullRequest{}, fmt.Errorf("%w. The fix is on its branch, and can be opened at %s%s", err, r.page, compare)
	}
	return PullRequest{URL: pull.GetHTMLURL()}, nil
}

func (r *Repository) update(ctx context.Context, f fix, open *api.PullRequest) (PullRequest, error) {
	_, err := call(ctx, r, "update "+open.GetHTMLURL(), func() (*api.PullRequest, *api.Response, error) {
		return r.client.PullRequests.Edit(ctx, r.owner, r.name, open.GetNumber(), &api.PullRequest{Title: &f.title, Body: &f.body})
	})
	if err != nil {
		return PullRequest{}, err
	}
	return PullRequest{URL: open.GetHTMLURL(), Updated: true}, nil
}
