package verify

import (
	"slices"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// mendsFlow says that a change is what a broken flow asks for. Whether the flow now holds is seen later.
func (t *trial) mendsFlow(reference *Reference, change compare.Change, x *execute.Exchange) (isAllowed bool) {
	for _, check := range t.Broken() {
		if steps := t.Checks.Leading(check); len(steps) > 0 && x.Answered() && followsFrom(check, steps, reference, change, x) {
			t.corrected[check.ID], isAllowed = append(t.corrected[check.ID], change.Text), true
		}
	}
	return isAllowed
}

// followsFrom allows the broken step's sender to be refused there. Once a scenario has sent one
// of the flow's writes, it also allows other values in the field that broke, and in the stored rows.
func followsFrom(check report.Check, steps []*execute.Exchange, reference *Reference, change compare.Change, x *execute.Exchange) bool {
	broken := steps[len(steps)-1]
	isWrite := func(other *execute.Exchange) bool {
		return !other.Sent.Reads() && slices.ContainsFunc(steps, func(step *execute.Exchange) bool { return step.Route == other.Route })
	}
	hasWritten := slices.ContainsFunc(x.Transcript.Exchanges[:x.Position+1], func(other *execute.Exchange) bool {
		return other.Accepted() && isWrite(other)
	})
	actor := scenario.Shown(x.Step.Actor())
	isLikeBroken := x.Route == broken.Route && actor == scenario.Shown(broken.Step.Actor())
	switch {
	case change.Kind == DataChanged:
		return hasWritten && strings.HasSuffix(change.Text, otherValues)
	case change.Kind == compare.ValueChanged:
		_, wanted, _ := strings.Cut(strings.TrimPrefix(check.Message, check.Flow), ": ")
		return (hasWritten || isLikeBroken) && reference.SameExcept(change, func(field string) bool { return hasWord(wanted, field) })
	case change.Kind != compare.StatusChanged:
		return false
	case isRefusal(x) && change.Before.Accepted:
		isStranger := actor == scenario.Anonymous || actor == scenario.Other
		return isLikeBroken && (isStranger || x.Step.Intent.Varied) || isWrite(x) && !x.RefusesLogin() && followsItsLike(x)
	default:
		// The step got the wrong status, and so did this one.
		return isLikeBroken && change.Before.Status == broken.Status && !x.Step.Intent.Varied
	}
}
