package engine

import (
	"context"

	"reprobe/engine/report"
	"reprobe/engine/verify"
)

// VerifyEach is Verify for several patches on one exploration, as a run judges its candidates.
func VerifyEach(ctx context.Context, dir string, patches []string) (verifications []*report.Verification, err error) {
	_, err = perform(ctx, dir, Options{}, nil, func(r *run) error {
		if err := r.steps(ctx, r.copyApp, r.install, r.boot, r.explore, r.reproduce); err != nil {
			return err
		}
		var prover *verify.Verifier
		for _, patch := range patches {
			j := judgement{run: r, patch: patch, prover: prover}
			if err := j.judge(ctx); err != nil {
				return err
			}
			verifications, prover = append(verifications, j.verification(r.report)), j.prover
		}
		return nil
	})
	return verifications, err
}
