package github

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	api "github.com/google/go-github/v93/github"
)

const sealTrailer = "\n\nReprobe-Seal: "

// push makes the fix's branch hold the verified commit with the patch applied.
func (r *Repository) push(ctx context.Context, f fix) error {
	previous, err := r.ownTip(ctx, f.branch)
	if err != nil {
		return err
	}
	tree, err := r.createTree(ctx, f)
	if err != nil {
		return err
	}
	if previous != nil {
		return r.advance(ctx, f, tree, previous)
	}
	sha, err := r.createCommit(ctx, f.title, tree, f.commit)
	if err != nil {
		return err
	}
	_, err = call(ctx, r, "create the branch "+f.branch, func() (*api.Reference, *api.Response, error) {
		return r.client.Git.CreateRef(ctx, r.owner, r.name, api.CreateRef{Ref: "refs/heads/" + f.branch, SHA: sha})
	})
	// A try that was answered 5xx may have made it all the same.
	if refusedWith(err, http.StatusUnprocessableEntity, "already exists") {
		if tip, _ := r.tip(ctx, f.branch); tip == sha {
			return nil
		}
	}
	return err
}

// advance moves an existing branch by a fast-forward, which GitHub itself
// refuses if somebody has pushed meanwhile. Only when the base was rewritten is
// the branch replaced, lest it bring the discarded history back.
func (r *Repository) advance(ctx context.Context, f fix, tree string, previous *api.Commit) error {
	basedOn := previous.Parents[len(previous.Parents)-1].GetSHA()
	if basedOn == f.commit && previous.GetTree().GetSHA() == tree {
		return nil
	}
	continues, err := r.contains(ctx, f.commit, basedOn)
	if err != nil {
		return err
	}
	parents := []string{f.commit}
	if continues {
		parents = []string{previous.GetSHA(), f.commit}
	}
	sha, err := r.createCommit(ctx, f.title, tree, parents...)
	if err != nil {
		return err
	}
	// The look comes inside the request, so that it is repeated after a wait.
	var moved error
	_, err = call(ctx, r, "update the branch "+f.branch, func() (*api.Reference, *api.Response, error) {
		if !continues {
			if _, moved = r.ownTip(ctx, f.branch); moved != nil {
				return nil, nil, moved
			}
		}
		return r.client.Git.UpdateRef(ctx, r.owner, r.name, "heads/"+f.branch, api.UpdateRef{SHA: sha, Force: new(!continues)})
	})
	if refusedWith(err, http.StatusUnprocessableEntity, "fast forward") {
		return someonesWork(f.branch)
	}
	if moved != nil {
		return moved
	}
	return err
}

// ownTip is the branch's last commit, or nil if there is no such branch. A
// commit that Reprobe did not make, or that was since amended, is an error.
func (r *Repository) ownTip(ctx context.Context, branch string) (*api.Commit, error) {
	sha, err := r.tip(ctx, branch)
	if err != nil || sha == "" {
		return nil, err
	}
	commit, err := r.commit(ctx, sha)
	if err != nil {
		return nil, err
	}
	var parents []string
	for _, parent := range commit.Parents {
		parents = append(parents, parent.GetSHA())
	}
	message := strings.TrimSpace(commit.GetMessage())
	title, _, _ := strings.Cut(message, sealTrailer)
	if len(parents) == 0 || message != sealed(title, commit.GetTree().GetSHA(), parents) {
		return nil, someonesWork(branch)
	}
	return commit, nil
}

func someonesWork(branch string) error {
	return fmt.Errorf("the branch %s holds a commit that Reprobe did not make, and was left as it is; merge or delete it to get a new fix", branch)
}

// sealed ends a commit message with a digest of the commit. The author's name
// cannot tell ours from a person's: an amend keeps it, and a token may be theirs.
func sealed(title, tree string, parents []string) string {
	return fmt.Sprintf("%s%s%.12x", title, sealTrailer, sha256.Sum256(fmt.Append(nil, title, tree, parents)))
}

func (r *Repository) createTree(ctx context.Context, f fix) (string, error) {
	verified, err := r.commit(ctx, f.commit)
	if err != nil {
		return "", err
	}
	// Without a base, the new tree would delete every file that it does not list.
	base := verified.GetTree().GetSHA()
	if base == "" {
		return "", fmt.Errorf("GitHub gave no tree for commit %.7s", f.commit)
	}
	var entries []*api.TreeEntry
	for _, c := range f.changes {
		entry := &api.TreeEntry{Path: new(c.path), Mode: new(c.mode), Type: new("blob")}
		switch {
		case c.deleted:
		case utf8.Valid(c.content):
			entry.Content = new(string(c.content))
		default:
			blob, err := call(ctx, r, "store "+c.path, func() (*api.Blob, *api.Response, error) {
				return r.client.Git.CreateBlob(
					ctx,
					r.owner,
					r.name,
					api.Blob{Encoding: new("base64"), Content: base64.StdEncoding.EncodeToString(c.content)},
				)
			})
			if err != nil {
				return "", err
			}
			entry.SHA = new(blob.GetSHA())
		}
		entries = append(entries, entry)
	}
	tree, err := call(ctx, r, "store the patched files", func() (*api.Tree, *api.Response, error) {
		return r.client.Git.CreateTree(ctx, r.owner, r.name, base, entries)
	})
	return tree.GetSHA(), err
}

func (r *Repository) createCommit(ctx context.Context, title, tree string, parents ...string) (string, error) {
	commit := api.Commit{Message: new(sealed(title, tree, parents)), Tree: &api.Tree{SHA: &tree}}
	for _, parent := range parents {
		commit.Parents = append(commit.Parents, &api.Commit{SHA: &parent})
	}
	created, err := call(ctx, r, "create the commit", func() (*api.Commit, *api.Response, error) {
		return r.client.Git.CreateCommit(ctx, r.owner, r.name, commit, nil)
	})
	return created.GetSHA(), err
}
