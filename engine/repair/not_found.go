package repair

import (
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// notFound mends the use of a look-up that found nothing. What the request
// asked for is answered 404; what another record merely points at becomes null.
func notFound(s *scene) []fix {
	return slices.Concat(each(s.absent(), s.emptyResult), each(s.missedKeys(), s.missedEntry), s.raisedByLookup(), s.returnedNothing())
}

// search is a look-up, and who decided what it looks for.
type search struct {
	noun string
	// input is set when the request chose it.
	input flow.Input
	// repeated says that it is made for each member of a collection.
	repeated bool
	// indirect says that its key is a field of another record.
	indirect bool
}

func (s *scene) searchOf(origin flow.Origin) search {
	found := search{noun: nounOf(origin)}
	s.Sources(origin.Selectors, func(source flow.Origin) {
		switch source.Kind {
		case flow.Request:
			if found.input.In == "" || !s.sent(source.Input) && s.sent(found.input) && s.isKey(origin, source) {
				found.input = source.Input
			}
		case flow.Element:
			_, listed := s.Derived(source.Owner)
			found.repeated = found.repeated || !listed && s.loopsOver(source, origin.Node)
		case flow.Lookup:
			_, cut := s.Derived(source.Node)
			found.indirect = found.indirect || !cut
		}
	})
	return found
}

// isKey says whether an input is itself what a look-up is given.
func (s *scene) isKey(lookup, input flow.Origin) bool {
	return slices.ContainsFunc(lookup.Selectors, func(selector node) bool {
		origin, ok := s.Derived(code.First(selector.Child(0), selector))
		return ok && origin.Input == input.Input
	})
}

// loopsOver says whether the code at a place runs once for each of an element's values.
func (s *scene) loopsOver(element flow.Origin, at node) bool {
	loop := code.Binder(element.Node)
	if loop.Is("for_in_clause") {
		loop = loop.Parent()
	}
	for depth := 0; at.Exists() && depth < maxCallDepth; depth++ {
		if loop.Contains(at) {
			return true
		}
		at = s.Caller(at.Function())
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
			words[len(words)-1] = code.Singular(words[len(words)-1])
			return strings.Join(words, " ")
		}
	}
	return "record"
}

const vagueWords = "req wanted target current selected find get load fetch one first next row result found match matches data value entry doc obj object all key index idx query filter " +
	"session execute fetchone scalar none unique lookup read select where the this self store table map repo repository service slug code name number param int str"

// refusal is the answer when the request asked for what is not there.
func (q search) refusal(s *scene) reply.Refusal {
	switch {
	case isCredential(q.input):
		return reply.Refusal{Status: 401, Message: describe(q.input) + " is missing or not valid"}
	case !s.sent(q.input) && q.input.In != "":
		return refusalFor(q.input, "is missing or not known")
	case q.input.In == "query" && code.HasWord(q.input.Name, "sort order format unit mode type op operation lang locale currency by view period"):
		return refusalFor(q.input, "is not one of the known values")
	}
	return reply.Refusal{Status: 404, Message: q.noun + " not found"}
}

func (q search) summary(s *scene) string {
	if q.refusal(s).Status != 404 {
		return fmt.Sprintf("Answer %d when %s matches nothing.", q.refusal(s).Status, mention(q.input))
	}
	return fmt.Sprintf("Answer %d when there is no such %s.", q.refusal(s).Status, q.noun)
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
func (q search) isSubject(s *scene) bool {
	segments := strings.Split(s.crash.Route, "/")
	named := code.HasWord(segments[len(segments)-1], q.noun) && !strings.HasPrefix(segments[len(segments)-1], ":")
	return !q.repeated && (q.input.In != "" && !q.indirect || named)
}

func (q search) asNull(write func(p *edit.Patch) bool) []fix {
	return attempt("Give null for what depends on the "+q.noun+" when there is none.", "A record may point at "+article(q.noun)+" that does not exist, and callers accept null.", write)
}

func (s *scene) emptyResult(value node) []fix {
	origin := s.Trace(value)
	if origin.Kind != flow.Lookup {
		return nil
	}
	if fixes := s.accumulator(value); len(fixes) > 0 {
		return fixes
	}
	if input, cut := s.Derived(value); cut {
		return s.guards(invalidSummary(input.Input), invalidAssumption(input.Input),
			guard{value, edit.StyleOf(value).Missing, refusalFor(input.Input, "is not valid"), "match"})
	}
	q := s.searchOf(origin)
	if q.isSubject(s) {
		return s.refuseMissing(value, origin, q)
	}
	fixes := q.asNull(func(p *edit.Patch) bool { return s.nullFrom(p, value) })
	if !q.repeated && isWholeAnswer(s, value) {
		return append(s.refuseMissing(value, origin, q), fixes...)
	}
	return fixes
}

func (s *scene) refuseMissing(value node, origin flow.Origin, q search) []fix {
	unfit := edit.StyleOf(value).Missing
	if !code.IsPython(value) && (flow.ShapeOfUse(value) == flow.Text || code.Named(code.AccessOn(value), "toFixed", "toString")) {
		// Zero and the empty string are things that were found.
		unfit = func(value string) string { return value + " == null" }
	}
	if index := code.Index(origin.Node); index.Exists() && code.IsCall(s.Trace(index).Node, "findIndex", "indexOf") && code.IsVariable(index) {
		value, unfit = index, func(index string) string { return index + " === -1" }
	}
	return s.guards(q.summary(s), q.assumption(), guard{value, unfit, q.refusal(s), q.noun})
}

// nullFrom makes a use of a value optional, with the other uses of its variable.
func (s *scene) nullFrom(p *edit.Patch, value node) bool {
	u := s.nulling(p)
	if assigned := value.Declaration().Value; assigned.Exists() && len(value.Declaration().Path) == 0 && !value.Declaration().Reassigned && assigned.Function().Exists() {
		return u.settles(assigned.Unwrap())
	}
	if code.IsVariable(value) {
		return all(code.Reads(value), u.optional)
	}
	if code.IsCall(value, "get") && code.IsPython(value) {
		return u.when(value.Text()+" is not None", value)
	}
	return u.optional(value)
}

// isWholeAnswer says whether the answer would hold nothing but nulls without the value.
func isWholeAnswer(s *scene, value node) bool {
	record := code.First(value.Ancestor(code.Objects...), value.Ancestor("keyword_argument").Parent())
	if !record.Exists() {
		return code.IsResult(s.nulling(nil).computation(value)) && s.IsRoute(value.Function()) || !s.nullFrom(&edit.Patch{}, value)
	}
	return all(record.Children(), func(entry node) bool {
		return strings.Contains(entry.Text(), value.Text()) || len(code.Variables(code.Value(entry))) == 0
	})
}

// accumulator mends groups[key].push(x) and counts[key] += 1, where the first use of a key must create it.
func (s *scene) accumulator(entry node) []fix {
	access, parent := code.AccessOn(entry), entry.Parent()
	start := s.Project.Resolve(code.Owner(entry))
	if !entry.Is(code.Accesses...) || start.Is(code.Objects...) && !start.Function().Exists() && len(start.Children()) > 0 || !code.IsPlain(entry) {
		return nil
	}
	summary, assumes := "Create the entry of "+brief(code.Owner(entry))+" on the first use of its key.", "Any key may occur, and each starts out empty."
	switch python := code.IsPython(entry); {
	case !python && code.Named(access, "push"):
		return always(summary, assumes, func(p *edit.Patch) { assignEmpty(p, entry, "[]") })
	case python && code.Named(access, "append", "extend", "add"):
		empty := map[bool]string{true: "set()", false: "[]"}[code.Named(access, "add")]
		return always(summary, assumes, func(p *edit.Patch) {
			p.Splice(entry.File(), code.Owner(entry).End(), entry.End(), ".setdefault("+code.Index(entry).Text()+", "+empty+")")
		})
	case python && isWritten(entry) && code.Operator(parent) == "+=":
		return always(summary, assumes, func(p *edit.Patch) {
			p.Splice(entry.File(), entry.End(), parent.Field("right").Start(), " = "+code.Owner(entry).Text()+".get("+code.Index(entry).Text()+", 0) + ")
		})
	}
	return nil
}
