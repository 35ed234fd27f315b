package engine

import (
	"context"
	"slices"
	"time"

	"reprobe/engine/check/compare"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/secret"
)

// Observation is what an app answered, kept so that a later version can be held against it.
type Observation struct {
	// Booted is false, and Cause says why, when the app never served.
	Booted    bool                `json:"booted"`
	Cause     string              `json:"cause,omitempty"`
	Baselines []*compare.Baseline `json:"baselines"`
}

// Requests counts those that a later version is held to.
func (o *Observation) Requests() int {
	requests := map[string]bool{}
	for _, baseline := range o.Baselines {
		for _, step := range baseline.Steps {
			requests[step.Key()] = true
		}
	}
	return len(requests)
}

// Observe records what the app in dir answers to reads, on several boots so that the parts
// which vary by themselves are known.
func Observe(ctx context.Context, dir string, options Options) (*Observation, error) {
	observation := &Observation{}
	options.ReadOnly, options.NoEdges = true, true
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
	ticked := time.After(clockTick)
	for _, explored := range r.explored.Transcripts {
		answered := slices.DeleteFunc(slices.Clone(explored.Exchanges), func(x *execute.Exchange) bool {
			return !x.Answered() || len(x.Step.Headers) > 0 || len(x.Matched) == 0 && x.Status == 404 || r.checks.Generated(x.Target())
		})
		if len(answered) > 0 {
			observation.Baselines = append(observation.Baselines, compare.NewBaseline(answered, r.copy.Root()))
		}
	}
	for round := range 2 {
		if round == 1 {
			<-ticked
		}
		for _, baseline := range observation.Baselines {
			again, err := r.executor.Run(ctx, nil, baseline.Steps, execute.Detail{})
			if err != nil {
				return err
			}
			baseline.Add(again.Exchanges, r.copy.Root())
		}
	}
	observation.Booted = true
	return nil
}

// Regressions boots the app in dir, and names each request that answered before
// and no longer answers the same. An app that no longer boots is one.
func Regressions(ctx context.Context, dir string, before *Observation, options Options) ([]string, error) {
	if !before.Booted {
		return nil, nil
	}
	var changed []string
	compared := false
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, func(ctx context.Context) error {
			for _, baseline := range before.Baselines {
				now, err := r.executor.Run(ctx, nil, baseline.Steps, execute.Detail{})
				if err != nil {
					return err
				}
				for _, change := range baseline.Changes(now.Exchanges, r.copy.Root()) {
					changed = appendNew(changed, secret.Masked(r.masker, change.Text))
				}
			}
			compared = true
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if !compared {
		return []string{"the app no longer runs: " + result.Report.Cause}, nil
	}
	return changed, nil
}
