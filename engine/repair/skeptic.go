package repair

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

// Skeptic looks for reasons to refuse a patch. Its approval proves nothing.
type Skeptic interface {
	Review(ctx context.Context, problem Problem, proposal Proposal) report.Review
}

// BuiltInSkeptic objects to a swallowed error, deleted logic, a hard-coded
// answer and an edit far from the crash.
func BuiltInSkeptic() Skeptic { return builtIn{} }

type builtIn struct{}

const builtInName = "built-in checks"

// revision is one file before and after a patch.
type revision struct {
	before, after *syntax.File
}

var checks = []func(*crashContext, revision) []string{swallowedErrors, deletedLogic, hardCodedAnswers}

func (builtIn) Review(_ context.Context, problem Problem, proposal Proposal) report.Review {
	c := newCrashContext(problem)
	var objections []string
	var revisions []revision
	for _, path := range slices.Sorted(maps.Keys(proposal.Changes)) {
		before := problem.Project.File(path)
		after, err := syntax.Parse(path, proposal.Changes[path])
		switch {
		case proposal.Changes[path] == nil:
			objections = append(objections, "It deletes "+path+".")
		case before == nil || err != nil:
			objections = append(objections, "It writes "+path+", which is not one of the app's source files.")
		case !bytes.Equal(before.Source, after.Source):
			revisions = append(revisions, revision{before, after})
		}
	}
	for _, r := range revisions {
		for _, check := range checks {
			objections = append(objections, check(c, r)...)
		}
	}
	objections = append(objections, distantEdits(c, revisions)...)
	if len(revisions)+len(objections) == 0 {
		objections = append(objections, "It changes nothing.")
	}
	return report.Review{Reviewer: builtInName, Passed: len(objections) == 0, Objections: objections}
}

// added lists the nodes of these kinds that the patch brought in, whatever their indentation.
func (r revision) added(kinds ...string) []node { return surplus(r.after, r.before, kinds) }

// removed lists the nodes of these kinds that are no longer there as they were.
func (r revision) removed(kinds ...string) []node { return surplus(r.before, r.after, kinds) }

func surplus(in, over *syntax.File, kinds []string) []node {
	counts := map[string]int{}
	for n := range over.Root().Find(kinds...) {
		counts[squeezed(n)]++
	}
	var extra []node
	for n := range in.Root().Find(kinds...) {
		if counts[squeezed(n)]--; counts[squeezed(n)] < 0 {
			extra = append(extra, n)
		}
	}
	return extra
}

func squeezed(n node) string {
	return string(slices.DeleteFunc([]byte(n.Text()), func(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' }))
}
