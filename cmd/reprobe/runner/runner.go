// Package runner joins the job queue to the engine: it fetches a project's
// code, and runs it apart from the server and from the other projects.
package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"reprobe/engine"
	"reprobe/engine/host/workspace"
	"reprobe/engine/repair"
	"reprobe/engine/report"
	"reprobe/store"
)

// staleCheckout is longer than any run.
const staleCheckout = 24 * time.Hour

// Runner does the runs of one worker process.
type Runner struct {
	Store *store.Store
	// DataDir is hidden from apps, and holds the checkouts of runs in progress.
	DataDir string
	// PrivateDatabase says that the database is Reprobe's own Postgres, which has a socket and no port.
	PrivateDatabase bool
	// CacheDir keeps installed dependencies; empty means the user's cache folder.
	CacheDir string
	// Hidden lists further paths that no app may reach.
	Hidden []string
	// AuditBudget bounds the boots that guard an audit's patch; 0 means a minute.
	AuditBudget time.Duration

	// overruns holds, by project, when those boots last did not fit.
	overruns sync.Map
}

// Run is a queue.RunFunc.
func (r *Runner) Run(ctx context.Context, job *store.Job, progress report.Progress) (store.Outcome, error) {
	options := engine.Options{
		FixAll:       true,
		Model:        repair.ReadModelSettings(os.Getenv),
		NoEdges:      !job.Project.Edges,
		CacheDir:     r.CacheDir,
		Secrets:      job.Secrets,
		Config:       []byte(job.Project.Config),
		Expectations: job.Expectations,
		Recheck:      job.Recheck,
		Draft:        job.Run.Main,
	}
	dir, remove, err := r.fetch(ctx, job, progress)
	if err != nil {
		return store.Outcome{}, err
	}
	defer remove()
	if err := r.confine(ctx, job.Project, &options); err != nil {
		return store.Outcome{}, err
	}
	result, err := engine.Run(ctx, dir, options, progress)
	if err != nil {
		return store.Outcome{}, err
	}
	outcome := store.Outcome{
		Report:     result.Report,
		Log:        result.Log,
		Drafts:     result.Drafts,
		Recordings: result.Recordings,
		Declared:   &result.Expectations,
	}
	outcome.StaleOffers = staleOffers(ctx, dir, job.Offers)
	outcome.Audit = r.audit(ctx, job.Project.ID, dir, options, result.Report, progress)
	return outcome, ctx.Err()
}

// fetch gives the folder that holds the job's code, and what to call when done with it.
func (r *Runner) fetch(ctx context.Context, job *store.Job, progress report.Progress) (dir string, remove func(), err error) {
	if !job.Project.IsGit() {
		return job.Project.Source, func() {}, nil
	}
	prefix := fmt.Sprintf("run-%d-", job.Run.ID)
	// A flow's trial is no run, and must not sweep up another's checkout.
	if job.Run.ID == 0 {
		prefix = "trial-" + rand.Text() + "-"
	}
	checkout, err := r.newCheckout(prefix)
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(checkout) } // A later run sweeps up what stays.
	progress(report.Event{Kind: report.EventPhase, Phase: report.PhaseCopy, Text: "Cloning " + job.Project.Source})
	clone := workspace.CloneOptions{URL: job.Project.Source, Branch: job.Run.Branch, Username: job.Git.Username, Token: job.Git.Password}
	if err := workspace.Clone(ctx, clone, checkout); err != nil {
		remove()
		return "", nil, err
	}
	return checkout, remove, nil
}

// newCheckout makes an empty folder, and removes those that killed workers left.
func (r *Runner) newCheckout(prefix string) (string, error) {
	area := filepath.Join(r.DataDir, "checkouts")
	if err := os.MkdirAll(area, 0o700); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(area)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if strings.HasPrefix(entry.Name(), prefix) || err == nil && time.Since(info.ModTime()) > staleCheckout {
			_ = os.RemoveAll(filepath.Join(area, entry.Name()))
		}
	}
	return os.MkdirTemp(area, prefix)
}
