package verify

import (
	"net/http"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
)

// mend is a crash that the patch has been seen to end, and how.
type mend struct {
	crash.Finding
	// answer is the patched app's to the last step, or to the earlier one that it refuses.
	answer *execute.Exchange
	// defects are those of the requests that led to the crash.
	defects []defect
}

func (t *trial) newMend(f crash.Finding, answer *execute.Exchange) mend {
	m := mend{Finding: f, answer: answer}
	for _, step := range f.Crash.Steps {
		m.defects = append(m.defects, t.defectsOf(step)...)
	}
	for _, x := range f.Also {
		m.defects = append(m.defects, t.defectsOf(x.Step)...)
	}
	return m
}

func (m mend) concerns(route string) bool {
	return m.Crash.Route == route || slices.Contains(m.Crash.AlsoAt, route) ||
		slices.ContainsFunc(m.Crash.Steps, func(step scenario.Step) bool { return step.Intent.Route == route })
}

func (m mend) refusesEarlier() bool { return m.answer.Position < len(m.Crash.Steps)-1 }

// validRequest is the fullest request to a route that was meant to be valid, and if possible was accepted.
func (v *Verifier) validRequest(route string) *execute.Exchange {
	if v.valid == nil {
		v.valid = map[string]*execute.Exchange{}
		for x := range v.exchanges() {
			best := v.valid[x.Step.Intent.Route]
			if !x.Step.Intent.Varied && x.Unsent == "" && (best == nil || x.Accepted() && !best.Accepted() ||
				x.Accepted() == best.Accepted() && len(fieldsOf(x.Sent)) > len(fieldsOf(best.Sent))) {
				v.valid[x.Step.Intent.Route] = x
			}
		}
	}
	return v.valid[route]
}

func (t *trial) defectsOf(step scenario.Step) []defect {
	var valid scenario.Step
	if x := t.validRequest(step.Intent.Route); x != nil {
		valid = x.Sent
	}
	return defectsOf(step, valid)
}

func isRefusal(x *execute.Exchange) bool { return x.Answered() && (x.Status/100 == 4 || x.Invalid()) }

// allows says that a change is part of mending a crash. The requests that it allows to change
// are those like the ones that crashed: a request with none of their defects must answer as it did.
func (t *trial) allows(change compare.Change, patched *Outcome) bool {
	x := patched.Exchanges[change.Position]
	if change.Kind == DataChanged || !x.Answered() || x.Status >= 500 {
		return false
	}
	wasLocked := change.Before.Status == http.StatusUnauthorized || change.Before.Status == http.StatusForbidden
	return slices.ContainsFunc(t.mended, func(m mend) bool {
		switch route := x.Step.Intent.Route; {
		case x.RefusesLogin() && (!m.concerns(route) || !wasLocked):
			return m.answer.RefusesLogin() && x.Step.Intent.Varied && (len(x.Step.Headers) > 0 || endedAccount(x))
		case isRefusal(x) && !change.Before.Accepted:
			isAlike := slices.ContainsFunc(t.defectsOf(x.Step), func(d defect) bool { return slices.Contains(m.defects, d) })
			return isAlike && !wasLocked || m.concerns(route) && (x.Step.Intent.Varied || change.Before.Status == x.Status)
		case isRefusal(x):
			return m.concerns(route) && (t.isAsWrong(m, x, true) || t.isRefusedForItsState(m, x))
		case !change.Before.Accepted || change.Before.Status != x.Status:
			return false
		default:
			return m.concerns(route) && t.isAsWrong(m, x, false) || losesOnlyReferences(m, change, x)
		}
	})
}

// isAsWrong says that a request is wrong in a field that led to the crash. To be refused, it may be malformed in any.
func (t *trial) isAsWrong(m mend, x *execute.Exchange, anyField bool) bool {
	return slices.ContainsFunc(t.defectsOf(x.Step), func(d defect) bool {
		isBlamed := slices.ContainsFunc(m.defects, func(cause defect) bool { return cause.field == d.field })
		switch {
		case slices.Contains(m.defects, d):
			return anyField || d.flaw != absent
		case d.flaw == absent:
			return anyField && d.field == wholeBody
		case d.flaw == unusualText:
			// A field that takes any plain text must take any name.
			return (isBlamed || anyField) && !t.takesAnyText(x, d.field)
		default:
			return isBlamed || anyField && (d.flaw == malformed || d.flaw == borderline && x.Sent.Reads())
		}
	})
}

func (t *trial) takesAnyText(x *execute.Exchange, field string) bool {
	return slices.ContainsFunc(x.Transcript.Exchanges, func(other *execute.Exchange) bool {
		return other.Route == x.Route && other.Accepted() && fieldsOf(other.Step)[field] == generate.Malformed
	})
}

// isRefusedForItsState allows for the earlier step of a crash that no value caused: a second
// try, the use of a record that is gone, or the removal of one that another names.
func (t *trial) isRefusedForItsState(m mend, x *execute.Exchange) bool {
	if !m.refusesEarlier() || m.answer.Route != x.Route || m.answer.Status != x.Status {
		return false
	}
	isSameRecord := removes(x.Step) && len(m.answer.Step.Uses()) == 0 && x.Target() == m.answer.Target()
	return isSameRecord || removesReferenced(x) ||
		x.Step.Intent.Varied && m.answer.Step.Intent.Varied && len(t.defectsOf(m.answer.Step)) == 0 && followsItsLike(x)
}

func earlierThan(x *execute.Exchange) []*execute.Exchange { return x.Transcript.Exchanges[:x.Position] }

func removes(step scenario.Step) bool {
	return step.Method == "DELETE" || !step.Reads() && scenario.FindWord(step.Path(), "delete", "remove", "destroy") != ""
}

func sharesRecord(a, b scenario.Step) bool {
	return slices.ContainsFunc(a.Uses(), func(name string) bool { return slices.Contains(b.Uses(), name) })
}

// removesReferenced counts a record that the app came with, which any other of those may name.
func removesReferenced(x *execute.Exchange) bool {
	return removes(x.Step) && (x.Step.Intent.Seeded || slices.ContainsFunc(earlierThan(x), func(use *execute.Exchange) bool {
		return use.Accepted() && !use.Sent.Reads() && use.Sent.Path() != x.Sent.Path() && sharesRecord(x.Step, use.Step)
	}))
}

func followsItsLike(x *execute.Exchange) bool {
	return slices.ContainsFunc(earlierThan(x), func(first *execute.Exchange) bool {
		return first.Accepted() && !first.Sent.Reads() && (first.Sent.Key() == x.Sent.Key() || sharesRecord(x.Step, first.Step))
	})
}

// endedAccount says that the actor has removed their account or logged out.
func endedAccount(x *execute.Exchange) bool {
	return slices.ContainsFunc(earlierThan(x), func(end *execute.Exchange) bool {
		isOwn := scenario.FindWord(end.Route, "me", "account", "accounts", "user", "users", "profile", "session", "sessions") != ""
		return end.Accepted() && end.Step.Actor() == x.Step.Actor() &&
			(removes(end.Step) && isOwn || scenario.FindWord(end.Route, "logout", "signout") != "")
	})
}

// losesOnlyReferences allows a read to leave out what dangles once a record is removed, as long as it shows as many records.
func losesOnlyReferences(m mend, change compare.Change, x *execute.Exchange) bool {
	dangles := slices.ContainsFunc(earlierThan(x), func(removal *execute.Exchange) bool {
		return removal.Accepted() && m.concerns(removal.Route) && removal.Route != m.Crash.Route && removesReferenced(removal)
	})
	before, wasJSON := scenario.ParseJSON(change.Before.Body)
	after, isJSON := scenario.ParseJSON(change.After.Body)
	if !dangles || !wasJSON || !isJSON || change.Kind == HeaderChanged {
		return false
	}
	records, values := census(before)
	recordsNow, valuesNow := census(after)
	return recordsNow == records && valuesNow < values
}

// census counts the objects of a document that have an id, and its values other than null members.
func census(document any) (records, values int) {
	var parts []any
	switch document := document.(type) {
	case map[string]any:
		for name, member := range document {
			if member != nil {
				parts = append(parts, member)
			}
			if name == "id" || name == "_id" {
				records = 1
			}
		}
	case []any:
		parts = document
	}
	for _, part := range parts {
		r, v := census(part)
		records, values = records+r, values+v
	}
	return records, values + 1
}
