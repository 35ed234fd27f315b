// Package repair proposes patches for a crash, and reviews them. It proves
// nothing: only the verifier, which knows nothing of this package, can.
package repair

import (
	"cmp"
	"maps"
	"slices"

	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/source/syntax"
)

// Failure is one request that crashed.
type Failure struct {
	Crash report.Crash
	// Sent is the request, with values in the place of its placeholders.
	Sent scenario.Step
	// Handler is the function of its route. It may be none.
	Handler syntax.Node
}

// Problem is a crash, with the code in which it happened.
type Problem struct {
	Failure
	Project *syntax.Project
	// Also holds the other failures of the same cause, and those of the same route.
	Also []Failure
	// Earlier holds the writes that the app took before the crash. Their Crash has only a Route.
	Earlier []Failure
	// Accepted holds the requests that the route took, which a patch must go on taking.
	Accepted []scenario.Step
	// Listed says that the path names a record which the app itself listed or made.
	Listed bool
	// Secrets are values that must not be sent to a model, wherever they appear.
	Secrets []string
}

// Proposal is a patch that has been neither reviewed nor tried.
type Proposal struct {
	Strategy string
	Summary  string
	Assumes  []string
	// Changes holds whole files, on top of the Project's.
	Changes workspace.Changes
}

// Advice is what the strategies make of a crash. It is empty when none explains it.
type Advice struct {
	// Proposals run from the best.
	Proposals []Proposal
	// Question says what was seen and what the owner must decide, where that keeps a patch from being offered.
	Question string
}

const maxProposals = 4

// Propose gives the advice of the first strategy that explains the crash.
func Propose(p Problem) Advice {
	c := newCrashContext(p)
	for _, s := range strategies {
		var advice Advice
		for _, f := range s.run(c) {
			same := func(other Proposal) bool { return maps.EqualFunc(other.Changes, f.files, slices.Equal) }
			if f.question != "" {
				advice.Question = cmp.Or(advice.Question, f.question)
			} else if len(advice.Proposals) < maxProposals && !slices.ContainsFunc(advice.Proposals, same) {
				advice.Proposals = append(advice.Proposals, Proposal{s.name, f.summary, []string{f.assumes}, f.files})
			}
		}
		if len(advice.Proposals) > 0 || advice.Question != "" {
			return advice
		}
	}
	return Advice{}
}
