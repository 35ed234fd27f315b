package repair

import (
	"regexp"
	"slices"

	"reprobe/engine/repair/internal/code"
)

// bodyUses lists the expressions that the request may have run and that hold the body or a part of it.
func bodyUses(c *crashContext) []node {
	kinds := slices.Concat(
		code.Accesses,
		code.Calls,
		[]string{"identifier", "shorthand_property_identifier", "binary_expression", "boolean_operator"},
	)
	return keep(c.InReach(kinds...), func(n node) bool {
		if n.Is("identifier") && (!code.IsVariable(n) || code.Binder(n).Exists()) || code.CallOf(n).Exists() || isWritten(n) ||
			code.Key(n) == "length" {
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
