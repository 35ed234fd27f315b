package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/audit/rules"
	"reprobe/engine/check/crash"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/secret"
	"reprobe/engine/verify"
)

// MaxPatchBytes is far more than any fix needs.
const MaxPatchBytes = 32 << 20

// Verify judges anyone's patch on every crash of the app in dir, or on the one
// request that is named. It takes no claim: the caller records that beside the outcome.
func Verify(ctx context.Context, dir string, patch []byte, request string, options Options, progress report.Progress) (*report.Verification, error) {
	request, err := requestTarget(request)
	if err != nil {
		return nil, err
	}
	if len(patch) > MaxPatchBytes {
		return nil, &report.InputError{Err: fmt.Errorf("the patch is larger than %d MB", MaxPatchBytes>>20)}
	}
	j := judgement{patch: string(patch), request: request}
	result, err := perform(ctx, dir, options, progress, func(r *run) error {
		j.run = r
		if err := r.steps(ctx, r.copyApp, j.apply); err != nil || j.ruling.Outcome != "" {
			return err
		}
		return r.steps(ctx, r.install, r.boot, r.findRoutes, j.askRequest, r.probe, r.reproduce, j.judge)
	})
	if err != nil {
		return nil, err
	}
	return secret.Masked(j.masker, j.verification(result.Report)), nil
}

type judgement struct {
	*run
	patch, request string
	claimed        []crash.Finding
	ruling         verify.Ruling
}

func requestTarget(request string) (string, error) {
	request = strings.TrimPrefix(strings.TrimSpace(request), "GET ")
	if _, err := url.ParseRequestURI(request); request != "" && (err != nil || !strings.HasPrefix(request, "/")) {
		return "", &report.InputError{Err: errors.New("the request must be a path such as /orders?page=2, not " + request)}
	}
	return request, nil
}

// apply spares the boots for a patch that git refuses.
func (j *judgement) apply(ctx context.Context) error {
	refusal, err := verify.Applies(ctx, j.copy, j.patch)
	if refusal != "" {
		j.ruling = verify.Ruling{Outcome: report.Unresolved, Reason: refusal}
	}
	return err
}

func (j *judgement) askRequest(ctx context.Context) error {
	if j.request == "" {
		return nil
	}
	a, err := j.survey.Request(ctx, probe.Request{Target: j.request})
	if err == nil && !slices.Contains(j.survey.Answers(), a) {
		j.ruling = verify.Ruling{Outcome: report.Blocked, Reason: j.request + " was not fired: " + a.Miss.Meaning()}
	}
	return err
}

func (j *judgement) judge(ctx context.Context) (err error) {
	if j.ruling.Outcome != "" {
		return nil
	}
	var others []crash.Finding
	for _, f := range j.findings {
		if j.request == "" || f.Crash.Request == j.request {
			j.claimed = append(j.claimed, f)
		} else {
			others = append(others, f)
		}
	}
	if why := j.survey.Stopped(); why != "" {
		j.ruling = verify.Ruling{Outcome: report.Blocked, Reason: "the unpatched app could not be probed to the end. " + why}
		return nil
	}
	j.begin(report.PhaseVerify, "Restarting with the patch")
	j.ruling, err = j.verifier().Judge(ctx, j.patch, j.claimed, others)
	return err
}

func (j *judgement) verification(rep *report.Report) *report.Verification {
	v := &report.Verification{
		Schema: report.Schema, Outcome: j.ruling.Outcome, Verified: j.ruling.Proof.Holds(), Reason: j.ruling.Reason,
		Regressed: append([]string{}, j.ruling.Regressed...), Help: rep.Help, Scope: rep.Scope, Crashes: []report.Crash{}, Notes: rep.Notes,
	}
	if v.Outcome == "" {
		v.Outcome, v.Reason = report.Blocked, "the unpatched app could not be run: "+rep.Cause
	}
	for _, doubt := range rep.Doubts {
		v.Notes = append(v.Notes, doubt.Text)
	}
	for _, f := range j.findings {
		f.Crash.Fixed = j.ruling.Mended[f.Request.Key()]
		if slices.ContainsFunc(j.claimed, func(c crash.Finding) bool { return c.Request.Key() == f.Request.Key() }) {
			v.Crashes = append(v.Crashes, f.Crash)
		} else if !f.Crash.Fixed {
			v.Notes = append(v.Notes, "Not judged, and still down: "+f.Crash.Cause)
		}
	}
	if rep.Served && len(j.claimed) == 0 && j.request == "" && !j.options.Edges {
		v.Help = append(v.Help, "If the crash needs a certain value, name it with --request, or add --edges.")
	}
	return v
}

func (r *run) verifier() *verify.Verifier {
	return &verify.Verifier{
		Client: r.client, Copy: r.copy, Python: r.plan.Python,
		Project: r.project, Declared: r.declared, Live: r.live, Answers: r.survey.Answers(),
		Checks: r.checks, Rules: rules.Guard(r.project, r.config.Waive).Regressed,
	}
}
