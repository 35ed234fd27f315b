package verify

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/syntax"
)

var (
	// Sending less is the cure for these.
	sentTooMuch = regexp.MustCompile(`(?i)HEADERS_SENT|ALREADY_SENT|write after end|circular|serializ`)
	absenceTest = regexp.MustCompile(`^!|[(\s]!\w|\bnot\b|==+ ?(null|undefined|0|''|""|\[\])|\bis None|< ?1|<= ?0|typeof .*!=|isNaN|ENOENT`)
	printing    = regexp.MustCompile(`^(console\.|print\(|debug\(|(\w+\.)?log(ger|ging)?\.)`)
	literalText = regexp.MustCompile(`[1-9]|true|True|'[^']+'|"[^"]+"`)
)

// workReplaced refuses a patch after which a function no longer computes what it did.
func (t *trial) workReplaced(f crash.Finding, a *execute.Exchange) string {
	for _, u := range t.unitsOf(f) {
		if !u.after.IsFunction() || u.before.Text() == u.after.Text() {
			continue
		}
		mayLoseSome := sentTooMuch.MatchString(f.Error.Title())
		if lost := u.lost(succeeding, mayLoseSome); lost != "" {
			return "its work is replaced by a fixed answer: the result at " + u.after.Location() + " no longer depends on " + lost
		}
		if lost := u.lost(working, mayLoseSome); lost != "" {
			return "the work that crashed is deleted: " + u.after.Location() + " no longer uses " + lost
		}
		if u.onlyRefuses() {
			return "the handler at " + u.after.Location() + " gives that fixed answer whatever is asked"
		}
		// A request that was never answered had no failing work to replace.
		if fixed := u.fixedResult(t.newInput(f) != ""); fixed.Exists() && a.Status < 400 && !f.Exchange.Hung {
			return "the patch gives a fixed answer at " + fixed.Location() + " in place of the work that crashed"
		}
	}
	return ""
}

// lost names what some parts of the function were computed from and no longer are, if nothing has taken its place.
func (u unit) lost(parts func(function syntax.Node) []syntax.Node, mayLoseSome bool) string {
	original := u.before.File()
	before := sourcesOf(u.before, original, parts(u.before)...)
	after := sourcesOf(u.after, original, parts(u.after)...)
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if !after[name] {
			lost = append(lost, name)
		}
	}
	gained := len(after) > len(before)-len(lost)
	if gained || mayLoseSome && len(after) > 0 {
		return ""
	}
	return strings.Join(lost[:min(len(lost), 3)], ", ")
}

// working lists a function's calls and results, less those that only print.
func working(function syntax.Node) []syntax.Node {
	parts := resultsOf(function)
	for call := range function.Find("call_expression", "call") {
		if !printing.MatchString(call.Ancestor("expression_statement").Text()) {
			parts = append(parts, call)
		}
	}
	return parts
}

// onlyRefuses says that a handler looks at nothing, and can only answer with an error.
func (u unit) onlyRefuses() bool {
	return u.answers && len(succeeding(u.after)) == 0 && len(sourcesOf(u.after, u.before.File(), u.after.Field("body"))) == 0
}

// succeeding lists the results of a function that are no error.
func succeeding(function syntax.Node) []syntax.Node {
	return slices.DeleteFunc(resultsOf(function), func(result syntax.Node) bool {
		return errorStatus.MatchString(result.Text()) && !hasChoice(result) && !strings.Contains(result.Text(), "\n")
	})
}

func hasChoice(n syntax.Node) bool {
	for range n.Find("ternary_expression", "conditional_expression") {
		return true
	}
	return false
}

// fixedResult finds a constant that the patch returns or sends other than for something that is absent.
func (u unit) fixedResult(readsNewInput bool) syntax.Node {
	original := u.before.File()
	for _, result := range succeeding(u.after) {
		isOld := u.had(result) ||
			len(result.Arguments()) > 0 && !slices.ContainsFunc(result.Arguments(), func(n syntax.Node) bool { return !u.had(n) })
		if isOld || len(sourcesOf(u.after, original, result)) > 0 || passesOn(result) ||
			u.after.Contains(result.Ancestor("catch_clause", "except_clause")) {
			continue
		}
		if readsNewInput || !u.standsForAbsence(result) {
			return result
		}
	}
	return syntax.Node{}
}

func passesOn(result syntax.Node) bool {
	return slices.Contains([]string{"next", "done"}, result.Unwrap().Callee().Text())
}

// standsForAbsence says whether a constant is only given when one thing is missing or empty.
func (u unit) standsForAbsence(result syntax.Node) bool {
	branch := result
	for u.after.Contains(branch) && !conditionOf(branch.Parent()).Exists() {
		branch = branch.Parent()
	}
	if !u.after.Contains(branch) {
		// What is left over once the cases that have a value have returned.
		return isEmpty(result) && len(resultsOf(u.after)) > 1
	}
	condition := conditionOf(branch.Parent())
	// "Some item is bad, so nothing is given" hides the good items with the bad one.
	for range condition.Find(append([]string{"generator_expression"}, functionKinds...)...) {
		return false
	}
	return absenceTest.MatchString(condition.Text()) != (branch.FieldName() == "alternative") ||
		branch.FieldName() == "alternative" && isEmpty(result)
}

// isEmpty says that a constant holds nothing but null, zero and empty lists.
func isEmpty(result syntax.Node) bool {
	for n := range result.Find("number", "integer", "float", "string", "true") {
		if n.FieldName() != "key" && literalText.MatchString(n.Text()) && n.Text() != "200" {
			return false
		}
	}
	return true
}

// had says that a piece of the patched function stood in it as often before.
func (u unit) had(n syntax.Node) bool {
	squeezed := func(n syntax.Node) string { return strings.Join(strings.Fields(n.Text()), "") }
	return strings.Count(squeezed(u.before), squeezed(n)) >= strings.Count(squeezed(u.after), squeezed(n))
}
