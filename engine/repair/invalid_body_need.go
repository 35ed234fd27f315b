package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/flow"
)

// needOf reads what a use asks of a value, and gives the call if that is a parser's.
func needOf(c *crashContext, use node, sent jsonType) (need, node) {
	access, call, parent := code.AccessOn(use), code.CallTaking(use), code.Outer(use).Parent()
	python := code.IsPython(use)
	path, _ := c.BodyPath(use)
	_, parses := expectations[code.Name(call)]
	switch shape := flow.ShapeOfUse(use); {
	case code.IsCall(call, "Date"):
		return needsDate, node{}
	case parses && len(path) > 0 && call.Argument(0) == code.Outer(use) && !c.Callee(call).Exists() && !code.Named(call, "verify", "decode"):
		return needsParsing, call
	case shape == flow.Text:
		return needsText, node{}
	case shape == flow.List:
		return needsList, node{}
	case shape == flow.Object:
		return needsObject, node{}
	case code.Named(access, "toFixed", "toPrecision"), python && code.Named(call, "round", "abs", "range"), python && isArithmetic(parent):
		if isConcatenation(parent) {
			return needsText, node{}
		}
		return needsNumber, node{}
	case code.Named(access, "includes", "slice", "indexOf", "concat", "at"), code.Index(access).Is("slice"), code.IsCall(call, "len"):
		return sequenceNeed(c, path), node{}
	case code.Named(access, "length", "toString") || access.Exists() && !python:
		return needsValue, node{}
	case access.Is("subscript"), parent.Is("comparison_operator") && parent.Child(1) == code.Outer(use) && len(path) == 0:
		return needsObject, node{}
	case use.Is("subscript") && sent == jsonAbsent && slices.Contains(c.missedKeys(), use), access.Exists() && len(path) > 0:
		return needsValue, node{}
	}
	return 0, node{}
}

func isArithmetic(n node) bool {
	return n.Is("binary_operator", "augmented_assignment") ||
		n.Is("comparison_operator") && slices.ContainsFunc([]string{"<", ">", "<=", ">="}, n.HasToken)
}

// sequenceNeed tells a text from a list by what the route has taken.
func sequenceNeed(c *crashContext, path []string) need {
	switch text, list := wasAccepted(c, path, jsonString), wasAccepted(c, path, jsonList); {
	case list && !text:
		return needsList
	case text && !list:
		return needsText
	}
	return needsValue
}

var satisfying = map[need][]jsonType{
	needsValue:  {jsonString, jsonNumber, jsonBoolean, jsonList, jsonObject},
	needsObject: {jsonObject},
	needsList:   {jsonList},
	needsNumber: {jsonNumber, jsonBoolean},
	needsText:   {jsonString},
}

// breaks says whether the value that was sent can be what made a use fail.
func breaks(c *crashContext, d demand, sent jsonType) bool {
	nothing := sent == jsonAbsent || sent == jsonNull
	switch {
	case d.need == needsDate:
		return c.says("Invalid time value", "Invalid Date") && c.crash.Edge
	case d.need == needsParsing:
		return nothing && !wasAccepted(c, d.path, sent) || slices.Contains(c.failedCalls(), d.parser) && c.crash.Edge
	case !c.is("TypeError", "AttributeError", "KeyError", "MultiValueDictKeyError", "BadRequestKeyError"):
		return false
	case len(d.path) == 0 && !code.IsPython(d.use):
		// Without a parser for what was sent, JavaScript gets no body either.
		return (sent != jsonObject || len(c.problem.Accepted) == 0) &&
			(slices.Contains(c.absent(), d.use) || slices.Contains(c.absent(), code.Outer(d.use)))
	case len(d.path) == 0:
		return sent != jsonObject && c.says("NoneType", "'list' object", "list indices", "'str' object", "string indices", "'int' object")
	case nothing && (hasDefault(c, d.use, sent) || isChecked(d.use) || code.AccessOn(d.use).ChildOf("optional_chain").Exists()):
		return false
	}
	return !slices.Contains(satisfying[d.need], sent)
}

// hasDefault says whether the code puts something in the place of a field that is absent or null.
func hasDefault(c *crashContext, use node, sent jsonType) bool {
	return slices.ContainsFunc(c.Trace(use).Trail, func(holder node) bool {
		given := holder.Parent().Is("object_assignment_pattern", "assignment_pattern") ||
			code.IsCall(holder, "get") && holder.Argument(1).Exists() && !code.IsNothing(holder.Argument(1))
		return holder.IsFallback() || given && sent == jsonAbsent
	})
}
