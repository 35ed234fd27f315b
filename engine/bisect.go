package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/history"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
	"reprobe/engine/secret"
)

// BisectOptions says which crash to follow, and how far back.
type BisectOptions struct {
	Options
	Checkout
	// Good names a commit that does not have the crash.
	Good string
	// Request or Fingerprint picks the crash. With neither, it is the first that is found.
	Request, Fingerprint string
}

type bisector struct {
	*run
	repository *history.Repository
	wanted     BisectOptions
	good       string
	commits    history.Range
	finding    crash.Finding
	found      comparison.Bisection
}

// Bisect finds a crash of the app in dir, and replays its scenario at earlier
// commits to name the first that has it. It only reads the repository.
func Bisect(ctx context.Context, dir string, options BisectOptions, progress report.Progress) (_ *comparison.Bisection, err error) {
	b := &bisector{wanted: options, found: comparison.Bisection{Schema: report.Schema, Outcome: comparison.FoundNothing}}
	if b.wanted.Request, err = requestTarget(options.Request); err != nil {
		return nil, err
	}
	repository, head, remove, err := options.open(ctx, dir)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer remove()
	b.repository = repository
	if err := b.readHistory(ctx, cmp.Or(head.Commit, "HEAD")); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	result, err := perform(ctx, head.Dir, options.Options, oneAtATime(progress), func(r *run) error {
		b.run, r.named = r, (&judgement{request: b.wanted.Request}).named()
		return r.steps(ctx, r.copyApp, r.install, r.boot, r.explore, r.reproduce, b.search)
	})
	if err != nil {
		return nil, err
	}
	if b.found.Cause == "" {
		b.found.Cause, b.found.Notes = "The app as it stands did not run: "+result.Report.Cause, result.Report.Help
	}
	return secret.Masked(b.masker, &b.found), nil
}

func (b *bisector) readHistory(ctx context.Context, bad string) (err error) {
	if b.good, err = b.repository.Resolve(ctx, b.wanted.Good); err != nil {
		return err
	}
	// Of a branch that has moved on, what counts is where this one left it.
	if b.good, err = b.repository.MergeBase(ctx, b.good, bad); err != nil {
		return err
	}
	b.commits, err = b.repository.Since(ctx, b.good, bad)
	return err
}

func (b *bisector) isWanted(f crash.Finding) bool {
	if b.wanted.Fingerprint != "" {
		return f.Crash.Fingerprint == b.wanted.Fingerprint
	}
	return (&judgement{request: b.wanted.Request}).isClaimed(f) || strings.TrimPrefix(f.Crash.Route, "GET ") == b.wanted.Request
}

func (b *bisector) search(ctx context.Context) error {
	i := slices.IndexFunc(b.findings, b.isWanted)
	for j, f := range b.findings {
		if j != i && b.wanted.Fingerprint == "" {
			b.found.Notes = append(b.found.Notes, fmt.Sprintf("To follow another crash, pass --request '%s'.", f.Crash.Route))
		}
	}
	if i < 0 {
		b.found.Cause = "The app as it stands showed no such crash, so there is nothing to look for."
		return nil
	}
	b.finding = b.findings[i]
	if b.found.Crash = &b.finding.Crash; !b.finding.Dependable() {
		b.found.Cause = "The crash does not come on every replay, so a commit without it would prove nothing."
		return nil
	}
	b.executor.Stop()
	oldest, err := b.try(ctx, b.good)
	if err != nil || oldest == history.Bad {
		b.found.Outcome, b.found.Cause = comparison.FoundOlder, fmt.Sprintf("%.10s has the crash too; name an earlier commit.", b.good)
		return err
	}
	newest := oldest
	if b.commits.Len() > 0 {
		if newest, err = b.try(ctx, b.commits.Last()); err != nil {
			return err
		}
	}
	switch {
	case newest == history.Good && b.wanted.Head == "" && b.report.App.Dirty:
		b.found.Outcome, b.found.Cause = comparison.FoundUncommitted, "The last commit does not have the crash: it came with the uncommitted changes."
	case newest != history.Bad:
		b.found.Cause = "The crash did not show at the last commit; it may rest on a file that git does not have."
	default:
		return b.narrow(ctx, oldest)
	}
	return nil
}

func (b *bisector) narrow(ctx context.Context, oldest history.Result) error {
	suspects, err := b.commits.FirstBad(func(commit string) (history.Result, error) { return b.try(ctx, commit) })
	if err != nil {
		return err
	}
	// With no commit seen to be good, the crash may be as old as the one that was said to be.
	if oldest == history.Skipped && !slices.ContainsFunc(b.found.Trials, func(t comparison.Trial) bool { return t.Result == string(history.Good) }) {
		suspects = append([]string{b.good}, suspects...)
	}
	for _, id := range suspects {
		commit, fault := b.repository.Describe(ctx, id)
		b.found.Commits, err = append(b.found.Commits, commit), errors.Join(err, fault)
	}
	if len(suspects) == 1 {
		b.found.Outcome, b.found.Commit = comparison.FoundCommit, suspects[0]
		b.found.Cause = fmt.Sprintf("%.10s is the first commit that has the crash.", suspects[0])
	} else {
		b.found.Outcome, b.found.Candidates = comparison.FoundCandidates, suspects
		b.found.Cause = fmt.Sprintf("Commits that could not be tried hide it: the crash came with one of %d.", len(suspects))
	}
	return err
}
