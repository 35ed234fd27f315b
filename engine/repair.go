package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"reprobe/engine/check/crash"
	"reprobe/engine/check/stack"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/repair"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
	"reprobe/engine/verify"
)

const (
	// maxTrials bounds the patches of one run that get a restart.
	maxTrials = 60
	// maxChain is how many crashes in a row one request may have mended.
	maxChain = 3
)

// fixer proposes patches, has each reviewed, and keeps the first that verifies.
type fixer struct {
	*run
	verifier *verify.Verifier
	model    *repair.Model
	skeptic  repair.Skeptic
	// kept is the verified patch so far, and mended the crashes that it has been seen to mend.
	kept   patch
	mended map[string]bool
	trials int
}

// patch is a set of changes, with the candidates that made it.
type patch struct {
	changes workspace.Changes
	// candidates are positions in the report's list.
	candidates []int
}

func (p patch) with(changes workspace.Changes, candidate int) patch {
	all := workspace.Changes{}
	maps.Copy(all, p.changes)
	maps.Copy(all, changes)
	return patch{all, append(slices.Clip(p.candidates), candidate)}
}

func (r *run) repair(ctx context.Context) error {
	if r.options.NoFix || len(r.findings) == 0 {
		return nil
	}
	m := &fixer{run: r, verifier: r.verifier(), model: repair.NewModel(r.options.Model), skeptic: repair.BuiltInSkeptic()}
	if m.model != nil {
		m.skeptic = m.model
	}
	for _, f := range r.findings {
		if m.mended[f.Key()] || !f.Dependable() {
			continue
		}
		fixed, err := m.mend(ctx, f)
		if err != nil || fixed && !r.options.FixAll {
			return err
		}
	}
	return nil
}

func (m *fixer) mend(ctx context.Context, f crash.Finding) (bool, error) {
	if len(m.kept.changes) == 0 {
		return m.search(ctx, f, f, m.kept, 1)
	}
	// The patch so far has moved lines, so the stack is taken again.
	again, err := m.executor.Run(ctx, m.kept.changes, f.Crash.Steps, execute.Detail{Caught: true})
	var setupErr *launch.SetupError
	if errors.As(err, &setupErr) || err == nil && !again.Last().Failed() {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return m.search(ctx, f, m.examinerFor(m.kept).Diagnose(again.Last()), m.kept, 1)
}

func (m *fixer) examinerFor(p patch) crash.Examiner {
	if len(p.changes) == 0 {
		return m.examiner()
	}
	project := m.project.With(p.changes)
	declared, _ := routes.FromApp(project, m.plan.Dir)
	return crash.NewExaminer(m.executor, p.changes, project, declared)
}

// search looks for a patch on top of base that mends the original crash, which shows there as now.
func (m *fixer) search(ctx context.Context, original, now crash.Finding, base patch, depth int) (bool, error) {
	m.begin(report.PhasePropose, "Looking for a fix for "+original.Exchange.Sent.String())
	problem := m.problem(original, now, base)
	first := len(m.report.Candidates)
	var next *crash.Finding
	var halfway patch
	advice, err := propose(problem)
	if err != nil {
		m.note(fmt.Sprintf("No fix could be proposed for %s, by a fault of Reprobe's: %s", original.Crash.Request, stack.Shorten(err.Error())))
	}
	m.ask(original, advice.Question)
	for _, proposal := range advice.Proposals {
		tried, ruling, err := m.try(ctx, original, problem, proposal, base)
		if err != nil || ruling.Outcome == report.Resolved {
			return err == nil, err
		}
		if next == nil && ruling.Moved != nil {
			next, halfway = ruling.Moved, tried
		}
	}
	// The request may have had a second fault behind the first.
	if next != nil && depth < maxChain {
		if fixed, err := m.search(ctx, original, *next, halfway, depth+1); fixed || err != nil {
			return fixed, err
		}
	}
	for attempt := 0; m.model != nil && depth == 1 && attempt < repair.ModelAttempts; attempt++ {
		m.begin(report.PhasePropose, "Asking "+m.model.String()+" for a fix")
		proposal, err := m.model.Propose(ctx, problem, m.report.Candidates[first:])
		if err != nil {
			m.note(err.Error())
			break
		}
		if _, ruling, err := m.try(ctx, original, problem, proposal, base); err != nil || ruling.Outcome == report.Resolved {
			return err == nil, err
		}
	}
	return false, ctx.Err()
}

// ask notes what the owner must answer before a crash can be mended.
func (m *fixer) ask(f crash.Finding, question string) {
	if i := slices.IndexFunc(m.findings, func(other crash.Finding) bool { return other.Key() == f.Key() }); i >= 0 && question != "" {
		m.findings[i].Crash.Question = question
	}
}

// propose keeps a strategy that trips over somebody's code from losing the crashes that were found.
func propose(problem repair.Problem) (_ repair.Advice, err error) {
	defer report.CatchPanic(&err)
	return repair.Propose(problem), nil
}

// try takes one proposal through the gates: it must parse, pass review, and verify.
func (m *fixer) try(
	ctx context.Context,
	f crash.Finding,
	problem repair.Problem,
	proposal repair.Proposal,
	base patch,
) (patch, verify.Ruling, error) {
	m.report.Candidates = append(m.report.Candidates, report.Candidate{
		Request: f.Crash.Request, Fingerprint: f.Crash.Fingerprint,
		Strategy: proposal.Strategy, Summary: proposal.Summary, Assumes: proposal.Assumes, Diff: ownDiff(problem, proposal),
	})
	position := len(m.report.Candidates) - 1
	candidate, whole := &m.report.Candidates[position], base.with(proposal.Changes, position)
	diff, err := m.copy.MaskedDiff(whole.changes, m.masker.Code)
	if err = errors.Join(err, m.verifier.Parses(ctx, proposal.Changes)); err != nil {
		candidate.Reason = "not tried: " + err.Error()
		return whole, verify.Ruling{}, ctx.Err()
	}

	m.begin(report.PhaseReview, "Reviewing: "+proposal.Summary)
	review := m.skeptic.Review(ctx, problem, proposal)
	candidate.Review = &review
	if !m.proof.Holds() {
		m.report.Review = &review
	}
	if !review.Passed {
		candidate.Reason = "not tried, since the reviewer objected"
		return whole, verify.Ruling{}, ctx.Err()
	}
	if m.trials++; m.trials > maxTrials {
		candidate.Reason = fmt.Sprintf("not tried, since %d patches had been", maxTrials)
		m.report.Limits = appendNew(m.report.Limits, fmt.Sprintf("Only the first %d patches were tried.", maxTrials))
		return whole, verify.Ruling{}, nil
	}

	m.begin(report.PhaseVerify, "Restarting with the patch")
	claimed, others := []crash.Finding{f}, []crash.Finding{}
	for _, other := range m.findings {
		if m.mended[other.Key()] {
			claimed = append(claimed, other)
		} else if other.Key() != f.Key() {
			others = append(others, other)
		}
	}
	ruling, err := m.verifier.Judge(ctx, diff, claimed, others)
	candidate.Outcome, candidate.Reason = ruling.Outcome, ruling.Reason
	if err == nil && ruling.Proof.Holds() {
		m.accept(whole, ruling)
	}
	return whole, ruling, err
}

func (m *fixer) accept(whole patch, ruling verify.Ruling) {
	m.kept, m.mended, m.proof = whole, ruling.Mended, ruling.Proof
	m.report.Answers, m.report.Assumes = ruling.Answers, nil
	if !ruling.ReachedHandler {
		m.doubt(report.DoubtIncomplete, "The crash was in middleware, which now turns every request away, so no probe reached a handler.")
	}
	for _, position := range whole.candidates {
		candidate := &m.report.Candidates[position]
		if candidate.Outcome != report.Resolved {
			candidate.Outcome, candidate.Reason = report.Resolved, "together with the next patch: "+ruling.Reason
		}
		m.report.Assumes = appendNew(m.report.Assumes, candidate.Assumes...)
		m.report.Review = candidate.Review
	}
	for i, f := range m.findings {
		if m.findings[i].Crash.Fixed = ruling.Mended[f.Key()]; ruling.Mended[f.Key()] {
			m.findings[i].Crash.Question = ""
		}
	}
}

// ownDiff shows a proposal apart from the patches that it builds on.
func ownDiff(problem repair.Problem, proposal repair.Proposal) string {
	var diff strings.Builder
	for _, path := range slices.Sorted(maps.Keys(proposal.Changes)) {
		before, _ := problem.Project.Read(path)
		diff.WriteString(udiff.Unified("a/"+path, "b/"+path, string(before), string(proposal.Changes[path])))
	}
	return diff.String()
}
