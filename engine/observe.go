package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"reprobe/engine/check/compare"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/secret"
	"reprobe/engine/verify"
)

// Observation is what an app answered and stored, kept so that a later version can be held against it.
type Observation struct {
	// Booted is false, and Cause says why, when the app never served.
	Booted    bool                `json:"booted"`
	Cause     string              `json:"cause,omitempty"`
	Baselines []*verify.Reference `json:"baselines"`
	// Actors are the accounts that Reprobe made. No login of the owner's or the app's is kept.
	Actors []scenario.Actor `json:"actors,omitempty"`

	// compared holds the keys of the requests that the latest call of Regressions got to.
	compared map[string]bool
}

// Requests counts those that a later version is held to.
func (o *Observation) Requests() int {
	requests := map[string]bool{}
	for _, baseline := range o.Baselines {
		addRequests(requests, baseline, len(baseline.Steps))
	}
	return len(requests)
}

// Uncompared counts the requests that Regressions did not get to: those behind a
// rate limiter that the change brought, and writes where the run is now read-only.
func (o *Observation) Uncompared() int {
	if o.compared == nil {
		return 0
	}
	return o.Requests() - len(o.compared)
}

func addRequests(keys map[string]bool, baseline *verify.Reference, count int) {
	for i, step := range baseline.Steps[:count] {
		if len(baseline.Samples[i]) > 0 {
			keys[step.Key()] = true
		}
	}
}

// Observe records what the app in dir answers to valid requests, on several boots so that the parts
// which vary by themselves are known.
func Observe(ctx context.Context, dir string, options Options) (*Observation, error) {
	observation := &Observation{}
	options.NoEdges = true
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, r.explore, func(ctx context.Context) error { return r.observe(ctx, observation) })
	})
	if err != nil {
		return nil, err
	}
	if !observation.Booted {
		observation.Cause = result.Report.Cause
	}
	return observation, nil
}

func (r *run) observe(ctx context.Context, observation *Observation) error {
	for _, explored := range r.explored.Transcripts {
		answered := slices.DeleteFunc(slices.Clone(explored.Exchanges), func(x *execute.Exchange) bool {
			return !x.Answered() || len(x.Step.Headers) > 0 || len(x.Matched) == 0 && x.Status == 404 || r.checks.Generated(x.Target())
		})
		if len(answered) > 0 {
			observation.Baselines = append(observation.Baselines, verify.NewReference(answered))
		}
	}
	// The samples are taken with just the actors that a later run will have.
	for _, actor := range r.executor.Actors() {
		if r.executor.Forget(actor.Name); !r.isDeclared(actor) && !r.isSeeded(actor) {
			observation.Actors = append(observation.Actors, actor)
		}
	}
	declared, _ := explore.Declared(r.config)
	r.executor.Define(append(declared, observation.Actors...)...)

	var ticked <-chan time.Time
	for round := range 3 {
		if round == 2 {
			<-ticked
		}
		for _, baseline := range observation.Baselines {
			if err := baseline.Sample(ctx, r.executor, nil); err != nil {
				return err
			}
		}
		if round == 0 {
			ticked = time.After(clockTick)
		}
	}
	observation.Booted = true
	return nil
}

// isSeeded says that an actor's password is written in the app's own files.
func (r *run) isSeeded(actor scenario.Actor) bool {
	password, _ := actor.Values[actor.Name+".password"].(string)
	return slices.ContainsFunc(r.seeds(), func(text string) bool { return strings.Contains(text, password) })
}

// Regressions boots the app in dir, and names each request that answered before
// and no longer answers or stores the same. An app that no longer boots is one.
func Regressions(ctx context.Context, dir string, before *Observation, options Options) ([]string, error) {
	if !before.Booted {
		return nil, nil
	}
	var changed []string
	finished := false
	before.compared = map[string]bool{}
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, func(ctx context.Context) error {
			r.executor.Define(before.Actors...)
			for _, baseline := range before.Baselines {
				changes, reached, err := r.compareWith(ctx, baseline)
				if err != nil {
					return err
				}
				addRequests(before.compared, baseline, reached)
				for _, change := range changes {
					changed = appendNew(changed, secret.Masked(r.masker, change.Text))
				}
			}
			finished = true
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if !finished {
		return []string{"the app no longer runs: " + result.Report.Cause}, nil
	}
	return changed, nil
}

// compareWith also says how many of the steps it got to. The audit's fixes are meant to set headers, and to limit the rate.
func (r *run) compareWith(ctx context.Context, baseline *verify.Reference) (changes []compare.Change, reached int, err error) {
	reads := slices.IndexFunc(baseline.Steps, func(step scenario.Step) bool { return !step.Reads() || r.isSignedUp(step) })
	if reads < 0 || r.report.ReadOnly == "" {
		now, err := baseline.Run(ctx, r.executor, nil)
		if err != nil {
			return nil, 0, err
		}
		loginLimited := slices.ContainsFunc(now.Logins, (*execute.Exchange).Limited)
		reached = slices.IndexFunc(now.Exchanges, func(x *execute.Exchange) bool { return x.Limited() || loginLimited && x.Unsent != "" })
		if reached < 0 || reads < 0 {
			reached = len(baseline.Steps)
		}
		if reached >= reads {
			return slices.DeleteFunc(baseline.Differences(now), func(change compare.Change) bool {
				return change.Kind == verify.HeaderChanged || change.Position >= reached
			}), reached, nil
		}
	}
	now, err := r.executor.Run(ctx, nil, baseline.Steps[:reads], execute.Detail{})
	if err != nil {
		return nil, 0, err
	}
	return baseline.Changes(now.Exchanges, r.copy.Root()), reads, nil
}

// isSignedUp says that a step's actor has to make an account first, which is a write.
func (r *run) isSignedUp(step scenario.Step) bool {
	declared, _ := explore.Declared(r.config)
	_, isDefined := r.executor.Actor(step.Actor())
	return isDefined && !slices.ContainsFunc(declared, func(actor scenario.Actor) bool { return actor.Name == step.Actor() })
}
