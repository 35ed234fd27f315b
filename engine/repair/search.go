package repair

import (
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// search is a look-up, and who decided what it looks for.
type search struct {
	noun string
	// input is set when the request chose it.
	input flow.Input
	// repeated says that it is made for each member of a collection.
	repeated bool
	// indirect says that it is for something that belongs to a record which was found before.
	indirect bool
}

func searchOf(c *crashContext, origin flow.Origin) search {
	found := search{noun: nounOf(origin)}
	c.Sources(origin.Selectors, func(source flow.Origin) {
		switch _, cut := c.Derived(source.Node); {
		case source.Kind == flow.Request && found.input.In == "":
			found.input = source.Input
		case source.Kind == flow.Element && !cut:
			found.repeated = found.repeated || loopsOver(c, source, origin.Node)
		case source.Kind == flow.Field && c.Trace(source.Owner).Kind == flow.Lookup && !cut:
			found.indirect = true
		}
	})
	for _, selector := range origin.Selectors {
		for part := range selector.Find("identifier", "shorthand_property_identifier", "member_expression", "call_expression", "call", "subscript") {
			if key, ok := c.Derived(part); ok && (found.indirect || !c.sent(key.Input) || key.Input.In == "path") {
				found.input, found.indirect = key.Input, false
			}
		}
	}
	found.indirect = found.indirect || found.input.In == "path" && len(c.PathParams) == 1 && followsA404(code.First(origin.Trail...))
	return found
}

// followsA404 says whether the function has already dealt with a subject that does not exist.
func followsA404(n node) bool {
	for before := code.Previous(code.Statement(n)); before.Exists(); before = code.Previous(before) {
		if text := before.Text(); strings.Contains(text, "404") || strings.Contains(text, "NotFound") {
			return true
		}
	}
	return false
}

// loopsOver says whether the code at a place runs once for each of an element's values.
func loopsOver(c *crashContext, element flow.Origin, at node) bool {
	loop := code.Binder(element.Node)
	if loop.Is("for_in_clause") {
		loop = loop.Parent()
	}
	for depth := 0; at.Exists() && depth < maxCallDepth; depth++ {
		if loop.Contains(at) {
			return true
		}
		at = c.Caller(at.Function())
	}
	return false
}

// nounOf names what is looked for, from the variable that holds it or else from where it is looked for.
func nounOf(origin flow.Origin) string {
	names := []string{}
	for _, holder := range origin.Trail {
		if code.IsVariable(holder) || code.Property(holder).Exists() {
			names = append(names, code.Name(holder))
		}
	}
	for _, holder := range origin.Trail {
		for n := holder; n.Exists(); n = code.First(code.Owner(n), n.Callee()).Unwrap() {
			if !code.IsVariable(holder) && (n != holder || !n.Is(code.Accesses...)) {
				names = append(names, code.Name(n.Argument(0)), code.Name(n))
			}
		}
	}
	names = append(names, code.Name(origin.Owner.ChildOf("for_in_clause").Field("right")))
	for _, name := range names {
		words := slices.DeleteFunc(code.Words(name), func(word string) bool { return len(word) < 3 || code.HasWord(word, vagueWords) })
		if len(words) > 0 {
			words[len(words)-1] = prose.Singular(words[len(words)-1])
			return strings.Join(words, " ")
		}
	}
	return "record"
}

const vagueWords = "req wanted target current selected find get load fetch one first next row result found match matches data value entry doc obj object all key index idx query filter " +
	"session execute fetchone scalar none unique lookup read select where the this self store table repo repository service slug code name number param int str"

// refusal is the answer when the request asked for what is not there.
func (q search) refusal(c *crashContext) reply.Refusal {
	switch {
	case isCredential(q.input):
		return reply.Refusal{Status: 401, Message: describe(q.input) + " is missing or not valid"}
	case !c.sent(q.input) && q.input.In != "":
		return refusalFor(q.input, "is missing or not known")
	case q.input.In == "query" && code.HasWord(q.input.Name, "sort order format unit mode type op operation lang locale currency by view period"):
		return refusalFor(q.input, "is not one of the known values")
	}
	return reply.Refusal{Status: 404, Message: q.noun + " not found"}
}

func (q search) summary(c *crashContext) string {
	if q.refusal(c).Status != 404 {
		return fmt.Sprintf("Answer %d when %s matches nothing.", q.refusal(c).Status, mention(q.input))
	}
	return fmt.Sprintf("Answer %d when there is no such %s.", q.refusal(c).Status, q.noun)
}

func (q search) assumption() string {
	return "A request may ask for " + article(q.noun) + " that does not exist, and that is no fault of the app's data."
}

func article(noun string) string {
	if strings.ContainsAny(noun[:1], "aeio") {
		return "an " + noun
	}
	return "a " + noun
}

// isSubject says whether the route is about the thing that was looked for.
func (q search) isSubject(c *crashContext) bool {
	segments := strings.Split(c.crash.Route, "/")
	named := code.HasWord(segments[len(segments)-1], q.noun) && !strings.HasPrefix(segments[len(segments)-1], ":")
	return !q.repeated && (q.input.In != "" && !q.indirect || named)
}

func (q search) asNull(write func(p *edit.Patch) bool) []fix {
	return attempt(
		"Give null for what depends on the "+q.noun+" when there is none.",
		"A record may point at "+article(q.noun)+" that does not exist, and callers accept null.",
		write,
	)
}
