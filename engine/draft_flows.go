package engine

import (
	"context"
	"fmt"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
)

const (
	// flowSamples is on how many fresh boots a drafted flow must have held.
	flowSamples = 3
	// maxFlowDrafts bounds the boots that drafting costs.
	maxFlowDrafts = 25
)

// draftFlows drafts a flow for each kind of record that the exploration made.
func (r *run) draftFlows(ctx context.Context) error {
	if !r.options.Draft {
		return nil
	}
	lifecycles := slices.DeleteFunc(lifecyclesOf(r.explored.Transcripts, r.explored.Accepted()), r.checks.set.HasFlow)
	if len(lifecycles) > maxFlowDrafts {
		r.executor.HitLimit(
			fmt.Sprintf(
				"Flows were drafted for %d of %d kinds of record; the others follow once these are approved.",
				maxFlowDrafts,
				len(lifecycles),
			),
		)
		lifecycles = lifecycles[:maxFlowDrafts]
	}
	for _, l := range lifecycles {
		r.begin(report.PhaseDraft, "Drafting a flow for "+l.Route)
		if slices.ContainsFunc(r.drafts, func(d expect.Draft) bool { return d.Flow == l.Name() }) {
			l.Noun += " from " + l.Route
		}
		if err := r.draftFlow(ctx, l); err != nil {
			return err
		}
	}
	return nil
}

// draftFlow leaves out each stage that does not work on this record, and tries again.
func (r *run) draftFlow(ctx context.Context, l expect.Lifecycle) error {
	player := r.player()
	var runs [][]expect.Answer
	for len(runs) < flowSamples {
		tidy := l
		tidy.Steps = minimize.Tidy(l.Steps)
		for i, step := range tidy.Steps {
			if step.As == player.defaultActor() {
				tidy.Steps[i].As = ""
			}
		}
		if r.checks.set.HasFlow(tidy) {
			return nil
		}
		p, err := player.play(ctx, nil, expect.Script{Steps: tidy.Steps}, nil)
		if err != nil {
			return err
		}
		if failed := firstFailure(l.Stages, p.exchanges); failed >= 0 {
			if l.Stages[failed] <= expect.Creates {
				return nil
			}
			l, runs = withoutStage(l, failed), nil
		} else if runs = append(runs, p.answers()); len(runs) == flowSamples {
			if draft, ok := expect.DraftFlow(tidy, runs, r.masker.Values()); ok {
				r.drafts = append(r.drafts, draft)
			}
		}
	}
	return nil
}

func firstFailure(stages []expect.Stage, exchanges []*execute.Exchange) int {
	for i, x := range exchanges {
		isGone := x.Answered() && x.Status/100 == 4
		if stages[i] == expect.IsGone && !isGone || stages[i] != expect.IsGone && !x.Accepted() {
			return i
		}
	}
	return -1
}

// withoutStage also takes out the read that would have shown what the step did.
func withoutStage(l expect.Lifecycle, i int) expect.Lifecycle {
	end := i + 1
	if stage := l.Stages[i]; end < len(l.Stages) && (stage == expect.Changes && l.Stages[end] == expect.Reads || l.Stages[end] == expect.IsGone) {
		end++
	}
	l.Steps, l.Stages = slices.Delete(slices.Clone(l.Steps), i, end), slices.Delete(slices.Clone(l.Stages), i, end)
	return l
}
