package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// need is what a use of a value asks of it. The strongest come last.
type need int

const (
	needsValue need = iota + 1
	// needsScalar is a database's: no object and no list.
	needsScalar
	needsObject
	needsList
	needsNumber
	needsText
	// needsDate and needsParsing ask for more than a type.
	needsDate
	needsParsing
)

// demand is a use of a field of the body that a request was seen to break.
type demand struct {
	use  node
	path []string
	need need
	// broke holds the types that were sent when it failed.
	broke []jsonType
	// parser is the call of a needsParsing, and class what it raised.
	parser node
	class  string
}

func (d demand) name() string {
	return cmp.Or(strings.ReplaceAll(strings.Join(d.path, "."), "."+flow.Item, flow.Item), "the body")
}

func (d demand) brokeOn(types ...jsonType) bool {
	return slices.ContainsFunc(d.broke, func(t jsonType) bool { return slices.Contains(types, t) })
}

// invalidBody refuses a body whose field is missing, null or mistyped. One patch
// covers every field that the route was seen to fail on, and no other.
func invalidBody(c *crashContext) []fix {
	demands := brokenDemands(c)
	if len(demands) == 0 {
		return nil
	}
	if unread := misreadField(c, demands); len(unread) > 0 {
		return unread
	}
	for _, other := range others(c) {
		if other.Handler == c.Handler || other.crash.At == c.crash.At {
			demands = append(demands, brokenDemands(other)...)
		}
	}
	demands = merged(demands)
	var names []string
	for _, d := range demands {
		if name := "`" + d.name() + "`"; len(d.path) > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	subject := cmp.Or(strings.Join(names, ", "), "the body")
	summary, assumes := "Refuse a request in which "+subject+" cannot be used.", "A request that crashed on "+subject+" is the caller's mistake."
	for _, d := range demands {
		if !isLeftOutByRight(c, d) {
			continue
		}
		if !allowAbsence(c, &edit.Patch{}, d) {
			return ask("`"+d.name()+"` is declared optional, and "+d.use.Location()+" fails without it.", "Is it required, or what stands in for it?")
		}
		summary, assumes = "Check "+subject+", and do without what is optional.", "`"+d.name()+"` is optional, as the app declares."
	}
	mend := func(viaSchema bool) []fix {
		return attempt(summary, assumes, func(p *edit.Patch) bool {
			return !slices.ContainsFunc(demands, func(d demand) bool { return !meet(c, p, d, viaSchema, len(demands) == 1) })
		})
	}
	return append(mend(true), mend(false)...)
}

func meet(c *crashContext, p *edit.Patch, d demand, viaSchema, alone bool) bool {
	if isLeftOutByRight(c, d) {
		mistyped := d.brokeOn(jsonString, jsonNumber, jsonBoolean, jsonList, jsonObject)
		return (!mistyped || guardField(c, p, d, true)) && allowAbsence(c, p, d)
	}
	if d.need == needsParsing {
		return guardParser(c, p, d, alone)
	}
	return viaSchema && extendValidator(c, p, d) || guardField(c, p, d, false)
}

// misreadField notices a field that the handler reads under one name while the app's check knows it by another.
func misreadField(c *crashContext, demands []demand) []fix {
	d := demands[0]
	if len(d.path) == 0 && len(c.problem.Accepted) == 0 && typeAt(c.problem.Sent, nil) == jsonObject {
		return ask("The request had a body, and the handler got none.", "Is a body parser missing, or mounted after this route?")
	}
	if len(d.path) != 1 || !d.brokeOn(jsonAbsent) {
		return nil
	}
	var names []string
	mentions := 0
	for _, use := range bodyUses(c) {
		if path, _ := c.BodyPath(use); slices.Equal(path, d.path) {
			mentions++
		} else if len(path) == 1 && isTestedEarlier(use, d.use) {
			names = append(names, path[0])
		}
	}
	if meant := nearest(d.path[0], names); meant != "" && mentions == 1 && len(d.path[0]) > 4 && !strings.ContainsAny(meant+d.path[0], "0123456789") {
		return respell(code.First(code.Property(d.use), code.Index(d.use), d.use.Argument(0)), d.path[0], names)
	}
	return nil
}

func isTestedEarlier(use, before node) bool {
	return use.End() < before.Start() && code.Condition(use.Ancestor("if_statement")).Contains(use)
}

// bodyUses lists the expressions that the request may have run and that hold the body or a part of it.
func bodyUses(c *crashContext) []node {
	kinds := slices.Concat(code.Accesses, code.Calls, []string{"identifier", "shorthand_property_identifier", "binary_expression", "boolean_operator"})
	return keep(c.InReach(kinds...), func(n node) bool {
		if n.Is("identifier") && (!code.IsVariable(n) || code.Binder(n).Exists()) || code.CallOf(n).Exists() || isWritten(n) || code.Key(n) == "length" {
			return false
		}
		_, ok := c.BodyPath(n)
		return ok
	})
}

var (
	nullColumn = regexp.MustCompile(`NOT NULL constraint failed: \w+\.(\w+)|null value in column "(\w+)"|Column '(\w+)' cannot be null|` +
		`Field '(\w+)' doesn't have a default|notNull Violation: \w+\.(\w+)|Argument .(\w+). (?:is missing|must not be null)`)
	unboundValue = regexp.MustCompile(`(?i)\bbind|can't adapt|cannot adapt|invalid input syntax|Incorrect \w+ value|PrismaClientValidationError|` +
		`string violation|ER_PARSE_ERROR|ER_BAD_FIELD_ERROR|ER_WRONG_VALUE_COUNT|Too (few|many) parameter|named parameter|datatype mismatch|expected a number`)
)

// brokenDemands finds the uses at the failure that what was sent does not satisfy.
func brokenDemands(c *crashContext) []demand {
	if c.problem.Sent.HasSafeMethod() || c.problem.Sent.Method == "" || c.is("ReferenceError", "NameError", "ZodError", "ValidationError") {
		return nil
	}
	column := c.quoted(nullColumn)
	inDatabase := column != "" || unboundValue.MatchString(c.crash.Error)
	var certain, handedOn []demand
	for _, use := range bodyUses(c) {
		path, _ := c.BodyPath(use)
		sent := typeAt(c.problem.Sent, path)
		d := demand{use: use, path: path, broke: []jsonType{sent}, class: c.class}
		d.need, d.parser = needOf(c, use, sent)
		atFailure := c.file == nil || slices.Contains(c.near(use.Kind()), use)
		switch {
		case sent == jsonUnreached:
		case d.need != 0 && !inDatabase:
			if (atFailure || d.need == needsDate) && breaks(c, d, sent) {
				certain = append(certain, d)
			}
		case len(path) == 0 || !isHandedOn(c, use) || wasAccepted(c, path, sent) || len(c.problem.Accepted) == 0:
		case column != "":
			if d.need = needsValue; sameName(column, path[len(path)-1]) && (sent == jsonAbsent || sent == jsonNull) {
				handedOn = append(handedOn, d)
			}
		case inDatabase || c.file != nil && c.Stack[0].Contains(use) && (code.CallTaking(use).Exists() || code.IsPython(use)) && breachOf(c) == nil:
			if d.need = neededByLibrary(c, path, sent, inDatabase); d.need != 0 {
				handedOn = append(handedOn, d)
			}
		}
	}
	if len(certain) > 0 {
		return certain
	}
	if len(handedOn) == 0 && column != "" {
		return demandsByColumn(c, column)
	}
	return handedOn
}

// demandsByColumn is for a body that goes to the database whole, as in Book.create(req.body).
func demandsByColumn(c *crashContext, column string) []demand {
	path := []string{column}
	sent := typeAt(c.problem.Sent, path)
	for _, use := range bodyUses(c) {
		if whole, _ := c.BodyPath(use); len(whole) == 0 && isHandedOn(c, use) && wasAccepted(c, path, jsonString, jsonNumber, jsonBoolean) &&
			(sent == jsonAbsent || sent == jsonNull) {
			return []demand{{use: use, path: path, need: needsValue, broke: []jsonType{sent}}}
		}
	}
	return nil
}

// isHandedOn says whether a value goes into a record or to a library as it is.
func isHandedOn(c *crashContext, use node) bool {
	parent, call := code.Outer(use).Parent(), code.CallTaking(use)
	return use.Is("shorthand_property_identifier") || parent.Is("pair", "array", "tuple", "list", "spread_element", "dictionary_splat") ||
		code.Target(use).Is(code.Accesses...) || call.Exists() && !c.Callee(call).Exists() && !code.Named(call, "isinstance", "isArray", "isInteger")
}

// neededByLibrary is the least that rules out a type which a library failed on.
func neededByLibrary(c *crashContext, path []string, sent jsonType, inDatabase bool) need {
	switch {
	case sent == jsonAbsent || sent == jsonNull:
		return needsValue
	case wasAccepted(c, path, jsonObject):
		return needsObject
	case wasAccepted(c, path, jsonList):
		return needsList
	case sent == jsonString:
		if wasAccepted(c, path, jsonNumber) {
			return needsNumber
		}
		return 0
	case sent == jsonNumber || !inDatabase && !wasAccepted(c, path, jsonNumber, jsonBoolean):
		return needsText
	}
	return needsScalar
}

// merged joins the demands on one field in one function, and puts a field after the object that holds it.
func merged(demands []demand) []demand {
	var all []demand
	for _, d := range demands {
		i := slices.IndexFunc(all, func(o demand) bool {
			return slices.Equal(o.path, d.path) && outsideIterators(o.use).Function() == outsideIterators(d.use).Function()
		})
		if i < 0 {
			all = append(all, d)
			continue
		}
		broke := append(all[i].broke, d.broke...)
		if d.need > all[i].need {
			all[i] = d
		}
		all[i].broke = broke
	}
	slices.SortStableFunc(all, func(a, b demand) int { return cmp.Or(len(a.path)-len(b.path), a.use.Start()-b.use.Start()) })
	return all
}
