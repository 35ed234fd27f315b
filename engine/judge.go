package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules"
	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/secret"
	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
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
		j.run, r.named = r, j.named()
		if err := r.steps(ctx, r.copyApp, j.apply); err != nil || j.ruling.Outcome != "" {
			return err
		}
		return r.steps(ctx, r.checkActors, r.install, r.boot, r.explore, r.playFlows, j.checkRequest, r.reproduce, j.judge)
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
	// wanted are the broken checks that the patch is judged on, where no crash is.
	wanted []report.Check
	ruling verify.Ruling
	// prover keeps what it has learnt of the code as given.
	prover *verify.Verifier
}

var writeMethod = regexp.MustCompile(`^(POST|PUT|PATCH|DELETE) +`)

func requestTarget(request string) (string, error) {
	request = strings.TrimPrefix(strings.TrimSpace(request), "GET ")
	target := writeMethod.ReplaceAllString(request, "")
	if _, err := url.ParseRequestURI(target); request != "" && (err != nil || !strings.HasPrefix(target, "/")) {
		return "", &report.InputError{
			Err: errors.New("the request must be a path such as /orders?page=2, or a write such as `POST /orders`, not " + request),
		}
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

// named gives the GET that was named, which is sent along with the owner's. A write is found by exploring.
func (j *judgement) named() []scenario.Step {
	if !strings.HasPrefix(j.request, "/") {
		return nil
	}
	return []scenario.Step{scenario.Get("", j.request)}
}

func (j *judgement) checkRequest(context.Context) error {
	for _, x := range j.explored.Reads {
		if x.Target() == j.request && x.Unsent != "" {
			j.ruling = verify.Ruling{Outcome: report.Blocked, Reason: j.request + " was not fired: " + x.Unsent}
		}
	}
	return nil
}

func (j *judgement) isClaimed(f crash.Finding) bool {
	return j.request == "" || slices.ContainsFunc(append(slices.Clip(f.Also), f.Exchange), func(x *execute.Exchange) bool {
		return strings.TrimPrefix(x.Sent.String(), "GET ") == j.request || x.Sent.Method != "GET" && routes.Shape(x.Route) == routes.Shape(j.request)
	})
}

func (j *judgement) judge(ctx context.Context) (err error) {
	if j.ruling.Outcome != "" {
		return nil
	}
	var others []crash.Finding
	for _, f := range j.findings {
		if j.isClaimed(f) {
			j.claimed = append(j.claimed, f)
		} else {
			others = append(others, f)
		}
	}
	if why := j.explored.Stopped(); why != "" {
		j.ruling = verify.Ruling{Outcome: report.Blocked, Reason: "the unpatched app could not be probed to the end. " + why}
		return nil
	}
	j.begin(report.PhaseVerify, "Restarting with the patch")
	if j.prover == nil {
		j.prover = j.verifier()
	}
	if len(j.claimed) > 0 {
		j.ruling, err = j.prover.Judge(ctx, j.patch, j.claimed, others)
		return err
	}
	j.wanted = slices.DeleteFunc(j.prover.Broken(), func(check report.Check) bool {
		return j.request != "" && check.Request != j.request && routes.Shape(check.Route) != routes.Shape(j.request)
	})
	j.ruling, err = j.prover.JudgeAnswers(ctx, j.patch, j.wanted, others)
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
		f.Crash.Fixed = j.ruling.Mended[f.Key()]
		if slices.ContainsFunc(j.claimed, func(c crash.Finding) bool { return c.Key() == f.Key() }) {
			v.Crashes = append(v.Crashes, f.Crash)
		} else if !f.Crash.Fixed {
			v.Notes = append(v.Notes, "Not judged, and still down: "+f.Crash.Cause)
		}
	}
	if rep.Served && len(j.claimed)+len(j.wanted) == 0 && j.request == "" {
		v.Help = append(v.Help, "If the crash needs a certain value, name it with --request.")
	}
	return v
}

func (r *run) verifier() *verify.Verifier {
	return &verify.Verifier{
		Executor: r.executor, Copy: r.copy, Python: r.plan.Python,
		Project: r.project, Declared: r.declared, Live: r.live, Explored: r.explored.Transcripts, Reads: r.explored.Reads,
		Checks: r.checks, Rules: rules.Guard(r.project, r.config.Waive).Regressed,
		Admit: r.explored.Admit, Explore: r.exploreVersion,
	}
}

// exploreVersion explores patched code, and leaves the report and the run's actors as they are.
func (r *run) exploreVersion(ctx context.Context, version execute.Version, project *syntax.Project, known []routes.Route) (*explore.Result, error) {
	actors := r.executor.Actors()
	defer r.executor.Define(actors...)
	for _, actor := range actors {
		if !r.isDeclared(actor) {
			r.executor.Forget(actor.Name)
		}
	}
	return explore.Run(ctx, r.executor, explore.Plan{
		Config: r.config, Version: version, Routes: known, Declares: r.checks.declares,
		FromSource: func(route routes.Route) inputs.Request { return inputs.FromSource(project, route) },
		Writes:     r.report.ReadOnly == "", Edges: !r.options.NoEdges, Seeds: r.seeds,
		OnRoute: func(report.Route) {}, OnPhase: func(string) {}, OnSecret: r.masker.Add,
	})
}

// isDeclared tells the owner's actors from the accounts that an exploration made.
func (r *run) isDeclared(actor scenario.Actor) bool {
	_, isNamed := r.config.Actors[actor.Name]
	return isNamed || actor.Name == r.explored.Reader() || actor.Name == scenario.Anonymous
}
