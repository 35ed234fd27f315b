package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"reprobe/engine/check/exercised"
	"reprobe/engine/differential"
	"reprobe/engine/host/history"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
)

// DefaultMinChanged is the share of the changed lines that must have run for a comparison to pass.
const DefaultMinChanged = 80.0

// CompareOptions says what to compare with, and what to let pass.
type CompareOptions struct {
	Options
	Checkout
	// Base names a commit.
	Base string
	// MinChanged is the share of the changed lines, in percent, under which a comparison is inconclusive. Nil means DefaultMinChanged.
	MinChanged *float64
	// Accept gives the reason for each intended change by its id, beside those in the config.
	Accept map[string]string
}

// sides are the two runs of a comparison.
type sides struct {
	base, head *run
	options    CompareOptions
	change     *exercised.Change
}

// Compare runs the same scenarios on a commit and on the folder as it stands, and says what differs.
// It only reads the repository. Its errors are those of Run.
func Compare(ctx context.Context, dir string, options CompareOptions, progress report.Progress) (*comparison.Report, error) {
	options.MinChanged = cmp.Or(options.MinChanged, new(DefaultMinChanged))
	options.MinCoverage = cmp.Or(options.MinCoverage, new(min(DefaultMinCoverage, *options.MinChanged)))
	repository, head, removeHead, err := options.open(ctx, dir)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer removeHead()
	commit, err := repository.Resolve(ctx, options.Base)
	if err != nil {
		return nil, err
	}
	progress = oneAtATime(progress)
	s := &sides{options: options}
	if s.head, err = newRun(head.Dir, options.Options, labelled("head", progress)); err != nil {
		return nil, err
	}
	defer s.head.cleanUp()
	exported, remove, err := repository.Export(ctx, commit)
	if errors.Is(err, history.ErrAbsent) {
		result := &comparison.Report{
			Base:   report.App{Commit: commit},
			Doubts: []string{"The base does not have this folder; use `reprobe run` for a new app."},
		}
		result.Conclude()
		return result, nil
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	defer remove()
	edits, err := repository.Edits(ctx, history.Tree{Dir: exported, Commit: commit}, head)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if s.base, err = s.head.pastRun(exported, labelled("base", progress)); err != nil {
		return nil, err
	}
	defer s.base.cleanUp()

	found, err := s.compare(ctx, edits, progress)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	s.base.report.App = atCommit(s.base.report.App, commit)
	s.head.report.App = atCommit(s.head.report.App, head.Commit)
	return s.result(found), nil
}

// atCommit names the commit of an exported tree, which has no repository to ask.
func atCommit(app report.App, commit string) report.App {
	if commit != "" {
		app.Commit, app.Branch, app.Dirty = commit, "", false
	}
	return app
}

// compare gives nothing when a side did not run.
func (s *sides) compare(ctx context.Context, edits []history.Edit, progress report.Progress) (*differential.Result, error) {
	base, head := s.base, s.head
	if ran, err := s.each(ctx, func(r *run) error { return r.steps(ctx, r.copyApp, r.install, r.bootPatiently) }); !ran {
		return nil, err
	}
	// Each side is sent what the other was, so neither may be sent what the other must not.
	readOnly := cmp.Or(head.report.ReadOnly, base.report.ReadOnly)
	s.change = exercised.NewChange(edits, head.project, head.declared)
	favours := s.change.MayReach()
	head.config.Exclude = base.config.Exclude
	if ran, err := s.each(ctx, func(r *run) error {
		r.report.ReadOnly, r.favours = readOnly, favours
		return r.steps(ctx, r.explore, r.playFlows)
	}); !ran {
		return nil, err
	}
	base.sharedCrashes, head.sharedCrashes = head.examiner().Crashes(head.explored.Transcripts), base.examiner().Crashes(base.explored.Transcripts)
	if ran, err := s.each(ctx, func(r *run) error { return r.reproduce(ctx) }); !ran {
		return nil, err
	}
	var twins []*run
	defer func() {
		for _, twin := range twins {
			twin.cleanUp()
		}
	}()
	newTwin := func() (*differential.Side, error) {
		twin, err := head.pastRun(base.dir, labelled("base", progress))
		if err != nil {
			return nil, err
		}
		twins = append(twins, twin)
		if err := twin.steps(ctx, twin.copyApp, twin.install, twin.boot); err != nil {
			return nil, err
		}
		return &differential.Side{Executor: twin.executor, Root: twin.copy.Root()}, nil
	}
	if !base.plan.HasSetUpData() {
		newTwin = nil
	}
	return differential.Run(ctx, differential.Plan{
		Base: base.side(), Head: head.side(), Twin: newTwin, Change: s.change, Mask: head.masker.Text,
		OnPhase: func(phase report.Phase, text string) {
			progress(report.Event{Kind: report.EventPhase, Phase: phase, Text: head.masker.Text(text)})
		},
	})
}

// each does the same work on both sides at once, and says whether both got through it.
func (s *sides) each(ctx context.Context, work func(*run) error) (ran bool, err error) {
	var stopped [2]bool
	on := func(i int, r *run) func() error {
		return func() error {
			err := work(r)
			if setupErr, is := errors.AsType[*launch.SetupError](err); is && ctx.Err() == nil {
				r.cannotRun(setupErr)
				stopped[i], err = true, nil
			}
			return err
		}
	}
	err = differential.Both(on(0, s.base), on(1, s.head))
	return err == nil && !stopped[0] && !stopped[1], err
}

func (r *run) side() *differential.Side {
	declared := slices.Collect(maps.Keys(r.config.Actors))
	return &differential.Side{
		Executor: r.executor, Root: r.copy.Root(), Explored: r.explored, Routes: r.explored.Routes(), Examiner: r.examiner(),
		Findings: r.findings, Declared: append(declared, r.explored.Reader()), Generated: r.checks.Generated,
	}
}

func oneAtATime(progress report.Progress) report.Progress {
	var telling sync.Mutex
	return func(event report.Event) {
		if progress != nil {
			telling.Lock()
			defer telling.Unlock()
			progress(event)
		}
	}
}

// labelled passes on the phases and the log of one of several runs. A crash is no news until it is known to be new.
func labelled(label string, progress report.Progress) report.Progress {
	return func(event report.Event) {
		if event.Kind == report.EventPhase || event.Kind == report.EventLog {
			event.Text = fmt.Sprintf("%s: %s", label, event.Text)
			progress(event)
		}
	}
}
