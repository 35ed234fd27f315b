package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// danglingReference mends the use of a record that another points at and that is gone.
func danglingReference(c *crashContext, value node, q search, asNull func(*edit.Patch) bool) []fix {
	if use := code.First(code.AccessOn(value), value); decidesSelection(c, use) || code.IsTested(use) {
		return ask("A record refers to "+article(q.noun)+" that does not exist, and "+value.Location()+" decides by it what is shown or allowed.",
			"Should such a record pass that test, or fail it?")
	}
	if mismatch := mismatchedKeys(c, c.Trace(value)); len(mismatch) > 0 {
		return mismatch
	}
	if fixes := q.asNull(asNull); len(fixes) > 0 || !q.repeated {
		return fixes
	}
	return leaveOutDangling(c, value, q)
}

// mismatchedKeys notices a look-up that fails only because one side has "7" for 7, or another letter case.
func mismatchedKeys(c *crashContext, lookup flow.Origin) []fix {
	var values []string
	for _, selector := range lookup.Selectors {
		for access := range selector.Find(code.Accesses...) {
			for _, r := range siblings(c, c.Trace(access)) {
				values = append(values, r[code.Key(access)])
			}
		}
	}
	for _, entry := range c.Project.Resolve(lookup.Owner).Children() {
		if key := entry.Field("key"); key.IsString() || code.IsPython(key) {
			values = append(values, key.Text())
		} else if key.Is("property_identifier") {
			values = append(values, `"`+key.Text()+`"`)
		}
	}
	if a, b := nearMatch(values); a != "" {
		return ask("The look-up at "+lookup.Node.Location()+" finds nothing, and the data has both "+a+" and "+b+".", "Do they mean the same record?")
	}
	return nil
}

// nearMatch finds two literals that differ only in type, letter case or spaces.
func nearMatch(values []string) (string, string) {
	exact := func(value string) string { return kindOf(value) + strings.Trim(value, "\"'`") }
	loose := func(value string) string { return strings.ToLower(strings.Trim(value, "\"'` ")) }
	first := map[string]string{}
	for _, value := range values {
		if other, seen := first[loose(value)]; seen && exact(other) != exact(value) && value != "" && other != "" {
			return other, value
		} else if !seen {
			first[loose(value)] = value
		}
	}
	return "", ""
}

// leaveOutDangling skips each reference of a list whose record is gone.
func leaveOutDangling(c *crashContext, value node, q search) []fix {
	origin := c.Trace(value)
	if !followsDelete(c) {
		return ask("A record refers to "+article(q.noun)+" that does not exist, at "+origin.Node.Location()+", and the answer is worked out from it.",
			"Should it be left out, or is the reference wrong?")
	}
	return attempt(
		"Leave out "+article(q.noun)+" that has been deleted.",
		"A reference to a deleted "+q.noun+" counts for nothing.",
		func(p *edit.Patch) bool {
			return slices.ContainsFunc(reversed(origin.Trail), func(holder node) bool { return skipWhenMissing(c, p, holder) })
		},
	)
}

func reversed(nodes []node) []node {
	nodes = slices.Clone(nodes)
	slices.Reverse(nodes)
	return nodes
}

func skipWhenMissing(c *crashContext, p *edit.Patch, lookup node) bool {
	style, fn, statement := edit.StyleOf(lookup), lookup.Function(), code.Statement(lookup)
	found := lookup.Text() + style.ByLanguage("", " is not None")
	if lookup.Is("subscript") {
		found = code.Index(lookup).Text() + " in " + code.Owner(lookup).Text()
	}
	loop, target := code.CallTaking(fn), code.Target(lookup)
	element := code.Param(fn, 0)
	if code.Named(loop, "reduce") {
		element = code.Param(fn, 1)
	}
	switch comprehension := lookup.Ancestor(code.Comprehensions...); {
	case code.IsVariable(lookup):
		return false
	case comprehension.Field("body").Contains(lookup) && !code.IsAwaited(lookup):
		p.Wrap(comprehension.Child(len(comprehension.Children())-1), "", " if "+found)
	case statement.Parent().Parent().Is(code.Loops...) && code.IsVariable(target) && !lookup.Is("subscript"):
		p.After(statement, style.If(style.Missing(target.Text()), "continue"+style.Semicolon)...)
	case statement.Parent().Parent().Is(code.Loops...) && !code.IsAwaited(lookup):
		p.Before(
			statement,
			style.If(
				style.ByLanguage("!"+found, strings.NewReplacer(" is not ", " is ", " in ", " not in ").Replace(found)),
				"continue"+style.Semicolon,
			)...)
	case code.IsCall(loop, "map") && code.IsResult(lookup):
		if joined := code.CallTaking(loop); code.IsCall(joined, "all") && code.IsAwaited(joined) {
			p.Wrap(code.Outer(joined), "(", ").filter("+keepsFound(lookup)+")")
		} else {
			p.Wrap(loop, "", ".filter("+keepsFound(lookup)+")")
		}
	case code.IsCall(loop, "map", "forEach", "reduce", "flatMap") && !code.IsAwaited(lookup) && code.VisibleAt(lookup, code.First(fn.Field("body").Statements()...)):
		p.Wrap(code.Receiver(loop), "", ".filter(("+element.Text()+") => "+found+")")
	default:
		return false
	}
	return !decidesSelection(c, lookup)
}

func keepsFound(at node) string {
	if at.File().IsTypeScript() {
		return "(found) => found != null"
	}
	return "Boolean"
}
