package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"reprobe/engine/check/expect"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/syntax"
)

// draft asks a second boot, to learn which values are steady.
func (r *run) draft(ctx context.Context) error {
	if !r.options.Draft {
		return nil
	}
	first := slices.DeleteFunc(slices.Clone(r.explored.Reads), func(x *execute.Exchange) bool {
		return !x.Answered() || x.Miss != "" || r.checks.Generated(x.Target())
	})
	if len(first) == 0 {
		return nil
	}
	r.begin(report.PhaseDraft, "Asking a second boot, to draft expectations")
	more, err := r.askMoreBoots(ctx, first)
	if err != nil {
		return err
	}
	second, err := r.askAfterSecondSetUp(ctx, first)
	if err != nil {
		return err
	}
	earlier := answersOf(append(first, more...))
	seededAtRandom, actors := drawsLots.MatchString(r.app.SeedText()), r.executor.Actors()
	for i := range earlier {
		earlier[i].MadeUp, earlier[i].Actors = seededAtRandom, actors
	}
	r.drafts = expect.Drafts(earlier, answersOf(second), r.checks.set, r.masker.Values())
	return nil
}

// drawsLots finds code that picks at random. Random bytes and ids are left out, since two of them never agree.
var drawsLots = regexp.MustCompile(
	`Math\.random|\brandom(Int|\.\w+)\(|from (numpy\.)?random import|secrets\.(choice|randbelow)|(?i:\bfaker\b|\brand(om)?\(\))|\b(sample|shuffle)\(`,
)

// A toss of a coin gives the same on 12 boots once in 2,000 times, and in 25 answers once in 16 million.
const (
	moreBoots = 10
	rounds    = 24
	// fewestRounds is for what is slow or rate-limited.
	fewestRounds = 3
	slowAnswer   = 200 * time.Millisecond
)

// askMoreBoots is for an app that may pick a value once, as it starts. Each boot is asked for the records that it lists itself.
func (r *run) askMoreBoots(ctx context.Context, first []*execute.Exchange) ([]*execute.Exchange, error) {
	if !slices.ContainsFunc(r.project.Files(), func(file *syntax.File) bool {
		return !isTest.MatchString(file.Path) && drawsLots.MatchString(string(file.Source))
	}) {
		return nil, nil
	}
	var steps scenario.Scenario
	for _, x := range first {
		steps = append(steps, x.Step)
	}
	var more []*execute.Exchange
	for range moreBoots {
		transcript, err := r.executor.Run(ctx, nil, steps, execute.Detail{})
		if err != nil {
			return nil, err
		}
		more = append(more, slices.DeleteFunc(transcript.Exchanges, func(x *execute.Exchange) bool { return x.Unsent != "" })...)
	}
	return more, nil
}

// askAfterSecondSetUp takes a fresh copy where the app has a set-up or seeds, since that
// may seed random data, which a restart keeps and the next run will not have.
func (r *run) askAfterSecondSetUp(ctx context.Context, first []*execute.Exchange) ([]*execute.Exchange, error) {
	if len(r.config.Setup) == 0 && r.app.SeedText() == "" {
		return r.askSecondBoot(ctx, first)
	}
	r.executor.Stop()
	fresh := &run{dir: r.dir, options: r.options, config: r.config, checks: r.checks, masker: r.masker, report: &report.Report{}, log: &app.Log{}}
	defer fresh.cleanUp()
	err := fresh.steps(ctx, fresh.copyApp, fresh.install)
	if _, failed := errors.AsType[*launch.SetupError](err); failed {
		r.note("The app could not be set up a second time, so its drafts may pin data that `setup` makes up.")
		return r.askSecondBoot(ctx, first)
	}
	if err == nil {
		err = fresh.boot(ctx)
	}
	if err != nil {
		return nil, err
	}
	fresh.executor.Define(r.executor.Actors()...)
	return fresh.askSecondBoot(ctx, first)
}

// clockTick is long enough for a time that is given in seconds to move.
const clockTick = 1100 * time.Millisecond

// askSecondBoot asks for the same answers many times, so that a counter shows that it
// counts and a random choice that it varies, and from the third time a tick later, so that a clock does too.
func (r *run) askSecondBoot(ctx context.Context, first []*execute.Exchange) ([]*execute.Exchange, error) {
	session, err := r.executor.Begin(ctx, nil)
	if err != nil {
		return nil, err
	}
	var second []*execute.Exchange
	var ticked <-chan time.Time
	slow := map[*execute.Exchange]bool{}
	for round := range rounds {
		switch round {
		case 1:
			ticked = time.After(clockTick)
		case 2:
			select {
			case <-ticked:
			case <-ctx.Done():
			}
		}
		for _, before := range first {
			if round >= fewestRounds && slow[before] {
				continue
			}
			// As it was sent, so that an id which the next boot does not have shows as one.
			began := time.Now()
			x := session.Send(ctx, before.Sent)
			slow[before] = time.Since(began) > slowAnswer || x.Limited() || !session.Alive()
			if x.Limited() || !session.Alive() {
				if session, err = r.executor.Begin(ctx, nil); err != nil {
					return nil, err
				}
				x = session.Send(ctx, before.Sent)
			}
			second = append(second, x)
		}
	}
	return second, ctx.Err()
}
