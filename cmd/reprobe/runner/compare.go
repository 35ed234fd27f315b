package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"reprobe/engine"
	"reprobe/engine/host/history"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/store"
)

// forkConfig is laid over a fork's own, which could otherwise lift the seal.
const forkConfig = "{ network: sealed, allowHosts: [], allowRemoteDatabase: false }"

// Compare is a queue.CompareFunc.
func (r *Runner) Compare(ctx context.Context, job *store.ComparisonJob, progress report.Progress) (outcome store.ComparisonOutcome, err error) {
	c := job.Comparison
	home, err := r.newCheckout(fmt.Sprintf("comparison-%d-", c.ID))
	if err != nil {
		return outcome, err
	}
	defer os.RemoveAll(home)
	options := engine.Options{
		NoEdges: !job.Project.Edges, CacheDir: r.CacheDir, Secrets: job.Secrets, Config: []byte(job.Config), Expectations: job.Expectations,
	}
	if c.Fork {
		// What a stranger's install leaves must never be handed to a run that has secrets.
		if options.CacheDir, err = os.MkdirTemp("", "reprobe-fork-"); err != nil {
			return outcome, err
		}
		defer os.RemoveAll(options.CacheDir)
		options.Config = []byte(forkConfig)
	}
	if err := r.confine(ctx, job.Project, &options); err != nil {
		return outcome, err
	}
	dir := job.Project.Source
	if job.Project.IsGit() {
		progress(report.Event{Kind: report.EventPhase, Phase: report.PhaseCopy, Text: "Cloning " + dir})
		clone := workspace.CloneOptions{URL: dir, AlsoRef: c.PullRef, Username: job.Git.Username, Token: job.Git.Password}
		dir = filepath.Join(home, "app")
		if err := workspace.Clone(ctx, clone, dir); err != nil {
			return outcome, err
		}
	}
	base, head, err := commitsOf(ctx, dir, c)
	if err != nil {
		return outcome, err
	}
	at := engine.Checkout{Head: head, TempDir: home}
	if c.IncidentID != nil {
		outcome.Bisection, err = engine.Bisect(
			ctx,
			dir,
			engine.BisectOptions{Options: options, Checkout: at, Good: base, Fingerprint: job.Fingerprint},
			progress,
		)
	} else {
		outcome.Report, err = engine.Compare(ctx, dir, engine.CompareOptions{Options: options, Checkout: at, Base: base}, progress)
	}
	return outcome, err
}

// commitsOf gives the two commits of a comparison. A pull request is held against where it left its base.
func commitsOf(ctx context.Context, dir string, c *store.Comparison) (base, head string, err error) {
	repository, err := history.Open(ctx, dir)
	if err != nil {
		return "", "", err
	}
	// A clone has only one branch under its own name.
	resolve := func(ref string) (string, error) {
		commit, err := repository.Resolve(ctx, ref)
		if err != nil {
			if remote, absent := repository.Resolve(ctx, "origin/"+ref); absent == nil {
				return remote, nil
			}
		}
		return commit, err
	}
	if base, err = resolve(c.Base); err == nil && c.Head != "" {
		head, err = resolve(c.Head)
	}
	if err == nil && c.Pull != 0 {
		base, err = repository.MergeBase(ctx, base, head)
	}
	return base, head, err
}
