// Package repair proposes patches for a crash, and reviews them. It proves
// nothing: only the verifier, which knows nothing of this package, can.
package repair

import (
	"maps"
	"slices"

	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Problem is a crash, with the code in which it happened.
type Problem struct {
	Crash   report.Crash
	Project *syntax.Project
	// Handler is the function of the crash's route. It may be none.
	Handler syntax.Node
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

// strategy knows one cause of crashes.
type strategy struct {
	name    string
	propose func(*scene) []fix
}

// strategies run from the causes that others could be mistaken for. A list
// that is undefined for want of an await must not be made an empty list.
var strategies = []strategy{
	{"missing-await", missingAwait},
	{"missing-import", missingImport},
	{"unbound-method", unboundMethod},
	{"misspelt-name", misspeltName},
	{"unset-variable", unsetVariable},
	{"sent-twice", sentTwice},
	{"bad-header", badHeader},
	{"unserialisable", unserialisable},
	{"response-schema", responseSchema},
	{"missing-file", missingFile},
	{"missing-input", missingInput},
	{"malformed-input", malformedInput},
	{"not-found", notFound},
	{"no-response", noResponse},
	{"empty-collection", emptyCollection},
	{"stored-json", storedJSON},
	{"bad-date", badDate},
	{"optional-field", optionalField},
	{"client-error", clientError},
	{"unhandled-rejection", unhandledRejection},
}

const maxProposals = 4

// Propose gives the patches of the first strategy that explains the crash, best
// first. There are none where the right answer is not evident from the code.
func Propose(p Problem) []Proposal {
	s := newScene(p)
	if s.isMisrouted() {
		return nil
	}
	for _, strategy := range strategies {
		var proposals []Proposal
		for _, f := range strategy.propose(s) {
			same := func(other Proposal) bool { return maps.EqualFunc(other.Changes, f.files, slices.Equal) }
			if len(proposals) < maxProposals && !slices.ContainsFunc(proposals, same) {
				proposals = append(proposals, Proposal{strategy.name, f.summary, []string{f.assumes}, f.files})
			}
		}
		if len(proposals) > 0 {
			return proposals
		}
	}
	return nil
}
