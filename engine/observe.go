package engine

import (
	"context"
	"slices"

	"reprobe/engine/probe"
	"reprobe/engine/secret"
	"reprobe/engine/verify"
)

// Observe records what the app in dir answers, on two boots so that the parts
// which vary by themselves are known.
func Observe(ctx context.Context, dir string, options Options) (*verify.Observation, error) {
	observation := &verify.Observation{}
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, r.findRoutes, r.probe, func(ctx context.Context) error {
			return r.observe(ctx, observation)
		})
	})
	if err != nil {
		return nil, err
	}
	if !observation.Booted {
		observation.Cause = result.Report.Cause
	}
	return observation, nil
}

func (r *run) observe(ctx context.Context, observation *verify.Observation) error {
	first := slices.DeleteFunc(slices.Clone(r.survey.Answers()), func(a *probe.Answer) bool {
		return !a.Answered() || len(a.Header) > 0 || len(a.Matched) == 0 && a.Status == 404 || r.checks.Generated(a.Target)
	})
	second, err := r.askSecondBoot(ctx, first)
	if err != nil {
		return err
	}
	samples := map[string][]verify.Sample{}
	for _, a := range slices.Concat(first, second) {
		samples[a.Target] = append(samples[a.Target], verify.SampleOf(a, r.copy.Root()))
	}
	for _, before := range first {
		observation.Requests = append(observation.Requests, verify.Observed{Target: before.Target, Samples: samples[before.Target]})
	}
	observation.Booted = true
	return nil
}

// Regressions boots the app in dir, and names each request that answered before
// and no longer answers the same. An app that no longer boots is one.
func Regressions(ctx context.Context, dir string, before *verify.Observation, options Options) ([]string, error) {
	if !before.Booted {
		return nil, nil
	}
	var changed []string
	compared := false
	var masker *secret.Masker
	result, err := perform(ctx, dir, options, nil, func(r *run) error {
		return r.steps(ctx, r.copyApp, r.install, r.boot, func(ctx context.Context) (err error) {
			changed, err = r.compare(ctx, before)
			compared, masker = err == nil, r.masker
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	if !compared {
		return []string{"the app no longer runs: " + result.Report.Cause}, nil
	}
	return secret.Masked(masker, changed), nil
}

func (r *run) compare(ctx context.Context, before *verify.Observation) ([]string, error) {
	answers := make([]*probe.Answer, len(before.Requests))
	for i, observed := range before.Requests {
		var err error
		if answers[i], err = r.client.Ask(ctx, probe.Request{Target: observed.Target}); err != nil {
			return nil, err
		}
	}
	if err := r.client.Settle(ctx); err != nil {
		return nil, err
	}
	var changed []string
	for i, observed := range before.Requests {
		if change := verify.Change(observed.Target, observed.Samples, answers[i], r.copy.Root()); change != "" {
			changed = append(changed, change)
		}
	}
	return changed, nil
}
