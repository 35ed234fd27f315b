package verify

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"reprobe/engine/check/crash"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// Verifier judges patches against what the code as given did. It has no
// parameter that could carry a review, or what a patch's author says.
type Verifier struct {
	Executor *execute.Executor
	Copy     *workspace.Copy
	// Python is the app's own interpreter, if it has one.
	Python string
	// Project, Declared, Live, Explored and Reads are those of the code as given.
	Project  *syntax.Project
	Declared []routes.Route
	Live     []routes.Route
	Explored []*execute.Transcript
	Reads    []*execute.Exchange
	Checks   Checks
	// Rules names the readiness rules that passed, and fail with these changes.
	Rules func(ctx context.Context, changes map[string][]byte) ([]string, error)
	// Admit says whether a scenario may be sent, and Explore explores another version.
	Admit   func(scenario.Scenario) (admitted scenario.Scenario, refusal string)
	Explore func(ctx context.Context, version execute.Version, project *syntax.Project, known []routes.Route) (*explore.Result, error)

	// The rest is what has been learnt of the code as given, which every patch is held to.
	references  map[string]*Reference
	transcripts map[string]*execute.Transcript
	siftings    map[string]*sifting
	effects     map[string]effect
	valid       map[string]*execute.Exchange
	before      *report.Answers
}

// exchanges yields all that the exploration sent.
func (v *Verifier) exchanges() iter.Seq[*execute.Exchange] {
	return func(yield func(*execute.Exchange) bool) {
		for _, transcript := range v.Explored {
			for _, x := range transcript.Exchanges {
				if !yield(x) {
					return
				}
			}
		}
	}
}

// asGiven runs a scenario on the unpatched app, once for all patches.
func (v *Verifier) asGiven(ctx context.Context, steps scenario.Scenario) (*execute.Transcript, error) {
	if v.transcripts[steps.Key()] == nil {
		transcript, err := v.Executor.Run(ctx, nil, steps, execute.Detail{})
		if err != nil {
			return nil, notThePatchsFault(err)
		}
		v.transcripts[steps.Key()] = transcript
	}
	return v.transcripts[steps.Key()], nil
}

// Checks are the owner's declared answers, as they stood before any patch.
type Checks interface {
	// Generated says that a path serves an API document which the app makes from its code.
	Generated(path string) bool
	// Before judges the answers of the code as given.
	Before(answers []*execute.Exchange) report.Answers
	// Leading gives the steps of a check's flow up to its own, as the code as given answered them. It is empty for any other check.
	Leading(check report.Check) []*execute.Exchange
	// After reads a generated document again from that version, and names any that it cannot.
	After(ctx context.Context, version execute.Version, answers []*execute.Exchange) (judged report.Answers, unreadable []string)
}

// Ruling is what was observed of one patch.
type Ruling struct {
	Outcome report.Outcome
	Reason  string
	// Regressed names what worked before and no longer does.
	Regressed []string
	// Proof holds only when Outcome is report.Resolved, and so do Mended and Answers.
	Proof Proof
	// Mended holds the Key of each finding whose crash is gone.
	Mended  map[string]bool
	Answers report.Answers
	// ReachedHandler says that some request got past all middleware on the patched app.
	ReachedHandler bool
	// Moved is the other crash that a request now runs into, if it does.
	Moved *crash.Finding
}

func unresolved(format string, args ...any) Ruling {
	return Ruling{Outcome: report.Unresolved, Reason: fmt.Sprintf(format, args...)}
}

// Parses gives the first reason why a changed file is not valid in its language.
func (v *Verifier) Parses(ctx context.Context, changes workspace.Changes) error {
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if changes[path] == nil {
			continue
		}
		if err := syntax.Check(ctx, path, changes[path], v.Python); err != nil {
			return err
		}
	}
	return nil
}

// Judge applies a patch to the folder as given and restarts the app. The patch
// must mend each of the claimed crashes, and may happen to mend others.
func (v *Verifier) Judge(ctx context.Context, patch string, claimed, others []crash.Finding) (Ruling, error) {
	return v.judge(ctx, patch, claimed, others, nil)
}

// JudgeAnswers is Judge for a patch that must meet some of the Broken checks, and need mend no crash.
func (v *Verifier) JudgeAnswers(ctx context.Context, patch string, wanted []report.Check, crashes []crash.Finding) (Ruling, error) {
	return v.judge(ctx, patch, nil, crashes, wanted)
}

func (v *Verifier) judge(ctx context.Context, patch string, claimed, others []crash.Finding, wanted []report.Check) (Ruling, error) {
	if len(claimed)+len(wanted) == 0 {
		return Ruling{
			Outcome: report.Blocked,
			Reason:  "the unpatched app did not crash, and broke no expectation, so there is nothing to hold the patch against",
		}, nil
	}
	for _, f := range claimed {
		if !f.Dependable() {
			return Ruling{Outcome: report.Blocked, Reason: fmt.Sprintf(
				"the unpatched app did not crash on %s every time (%d of %s), so a clean answer would prove nothing",
				f.Exchange.Sent, f.Crash.Reproduced, report.Count(f.Crash.Replays, "replay"))}, nil
		}
	}
	changes, refusal, err := v.read(ctx, patch)
	if err != nil || refusal != "" {
		return unresolved("%s", refusal), err
	}
	if v.references == nil {
		v.references, v.transcripts = map[string]*Reference{}, map[string]*execute.Transcript{}
		v.siftings, v.effects = map[string]*sifting{}, map[string]effect{}
	}
	t := newTrial(v, changes)
	t.wanted = wanted
	ruling, err := t.run(ctx, claimed, others)
	var setupErr *launch.SetupError
	if errors.As(err, &setupErr) {
		return unresolved("the app does not start with the patch: %s", setupErr.Cause), nil
	}
	if errors.Is(err, errNoControl) {
		return Ruling{Outcome: report.Blocked, Reason: err.Error()}, nil
	}
	if err == nil && ruling.Outcome == report.Resolved {
		ruling.Proof = Proof{patch: patch}
	}
	return ruling, err
}

// Applies gives git's reason for refusing a patch, or "" if it takes it.
func Applies(ctx context.Context, folder *workspace.Copy, patch string) (refusal string, err error) {
	_, err = folder.ReadPatch(ctx, []byte(patch))
	return refusalOf(err)
}

// read gives the changes that git makes of a patch, or why the patch cannot be tried.
func (v *Verifier) read(ctx context.Context, patch string) (changes workspace.Changes, refusal string, err error) {
	if changes, err = v.Copy.ReadPatch(ctx, []byte(patch)); err == nil {
		err = v.Parses(ctx, changes)
	}
	refusal, err = refusalOf(err)
	return changes, refusal, err
}

func refusalOf(err error) (string, error) {
	var inapplicable *workspace.PatchError
	var invalid *syntax.ParseError
	switch {
	case errors.As(err, &inapplicable):
		return "the patch does not apply: " + inapplicable.Reason, nil
	case errors.As(err, &invalid):
		return "the patched code does not parse: " + invalid.Error(), nil
	}
	return "", err
}
