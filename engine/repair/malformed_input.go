package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/source/syntax"
)

// expectations says what each parser wants of its input.
var expectations = map[string]string{
	"int": "must be an integer", "BigInt": "must be an integer", "float": "must be a number", "Decimal": "must be a number",
	"strptime": "must be a date", "fromisoformat": "must be a date", "isoparse": "must be a date", "UUID": "must be a UUID",
	"loads": "must be JSON", "parse": "is not valid", "RegExp": "is not a valid pattern", "compile": "is not a valid pattern",
	"URL": "must be a URL", "decodeURIComponent": "is not properly encoded", "decodeURI": "is not properly encoded",
	"b64decode": "must be base64", "urlsafe_b64decode": "must be base64", "atob": "must be base64", "ObjectId": "is not a valid id",
	"ZoneInfo": "is not a known time zone", "verify": "is not valid", "decode": "is not valid",
}

// malformedInput mends the use of a parameter or header that has the wrong form.
func malformedInput(c *crashContext) []fix {
	switch {
	case c.is("ZodError", "ValidationError", "ValiError"):
		return c.each(c.failedCalls(), failedValidation)
	case c.quoted(refusedType) != "" || c.is("PrismaClientValidationError"):
		return refusedByDatabase(c)
	case c.says("Invalid time value", "Invalid Date"):
		return c.each(failedDates(c), invalidDateInput)
	case c.is("ZeroDivisionError") || c.says("Division by zero"):
		return c.each(failedDivisors(c), zeroInput)
	case c.is("IndexError") || c.says("values to unpack"):
		return c.each(c.pinned(c.near("subscript", "pattern_list")), tooFewParts)
	case c.says("is not a function"):
		return c.each(c.failedCalls(), repeatedInput)
	}
	return slices.Concat(c.each(c.absent(), absentPart), c.each(c.failedCalls(), rejectedInput))
}

// rejectedInput mends a parser or another library call that throws on what the request gave it.
func rejectedInput(c *crashContext, call node) []fix {
	complaint, isParser := expectations[code.Name(call)]
	var inputs []flow.Input
	for _, argument := range argumentsOf(call) {
		if origin, ok := c.Derived(argument); ok {
			inputs = append(inputs, origin.Input)
		} else if isParser {
			inputs = append(inputs, sentIngredients(c, argument)...)
		}
	}
	if code.IsCall(call, "list", "map") && len(inputs) > 0 {
		complaint, isParser = expectations[code.First(call.Argument(0).Argument(0), call.Argument(0)).Text()]
	}
	// Any call may be the one that checks a value, but only a made-up value is surely the one at fault.
	checks := c.is("ValueError", "OverflowError", "RangeError", "URIError") &&
		(c.crash.Edge || c.says("not a valid") || !slices.ContainsFunc(inputs, c.sent))
	if len(inputs) == 0 || !isParser && !checks || c.is("ReferenceError", "NameError", "AttributeError", "KeyError") ||
		c.is("TypeError") && code.IsPython(call) {
		return nil
	}
	input := inputs[0]
	if i := slices.IndexFunc(inputs, c.sent); i >= 0 {
		input = inputs[i]
	}
	switch {
	case !isParser, input.Name == "" && len(c.Ingredients(call.Argument(0))) > 1:
		complaint = "is not valid"
	case call.Callee().Dotted() == "JSON.parse":
		complaint = "must be JSON"
	}
	return attempt(invalidSummary(input), invalidAssumption(input), func(p *edit.Patch) bool {
		class := catchable(c, p, call)
		return class != "" && catchAround(c, p, outsideSharedParser(c, call), class, refusalFor(input, complaint), input.Name)
	})
}

// outsideSharedParser is the request's call of a helper that only parses what its several callers give it,
// and otherwise the parser's own call. What the other callers give may be another input, or stored data.
func outsideSharedParser(c *crashContext, call node) node {
	helper := call.Function()
	given := slices.ContainsFunc(code.Variables(call), func(v node) bool {
		return v.Declaration().Kind == syntax.BoundParameter && v.Declaration().Scope == helper
	})
	if given && len(c.References(helper)) > 1 && failsAlone(c, call, helper) {
		return code.First(c.Caller(helper), call)
	}
	return call
}

// sentIngredients are the inputs of this request that a value is made of, if it is made of nothing stored.
func sentIngredients(c *crashContext, value node) []flow.Input {
	inputs := slices.DeleteFunc(c.Ingredients(value), func(input flow.Input) bool { return !c.sent(input) })
	if len(inputs) > 1 && !slices.ContainsFunc(inputs, func(other flow.Input) bool { return other.In != inputs[0].In }) {
		// Which of them is wrong cannot be told.
		return []flow.Input{{In: inputs[0].In}}
	}
	return inputs
}

// argumentsOf are a call's arguments, with the values in an object of options and in a nested map().
func argumentsOf(call node) []node {
	var values []node
	for _, argument := range call.Field("arguments").Children() {
		values = append(values, code.Value(argument))
		if argument.Is("object") {
			for _, option := range argument.Children() {
				values = append(values, code.Value(option))
			}
		} else if code.IsCall(argument, "map") {
			values = append(values, argument.Argument(1))
		}
	}
	return values
}

// catchable names the exception's class as the file can, or is empty. JavaScript needs no name.
func catchable(c *crashContext, p *edit.Patch, call node) string {
	pkg, _ := c.Project.Origin(call.Callee())
	switch {
	case !code.IsPython(call):
		return c.class
	case c.is("ValueError") && slices.ContainsFunc(others(c), func(other *crashContext) bool { return other.is("TypeError") && other.crash.At == c.crash.At }):
		return "(TypeError, ValueError)"
	case c.is("ValueError", "JSONDecodeError", "UnicodeDecodeError", "ParserError", "IllegalMonthError") || pkg == "base64":
		return "ValueError"
	case c.is("OverflowError"):
		return "(ValueError, OverflowError)"
	case c.is("InvalidOperation"):
		return p.Import(call, "decimal", c.class)
	case c.is("ZoneInfoNotFoundError"):
		return "(" + p.Import(call, "zoneinfo", c.class) + ", ValueError)"
	case c.is("InvalidId"):
		return p.Import(call, "bson.errors", c.class)
	case pkg == "re":
		return p.ImportModule(call, "re") + ".error"
	case pkg == "jwt":
		return p.Import(call, "jwt", "InvalidTokenError")
	}
	return ""
}

func invalidDateInput(c *crashContext, date node) []fix {
	origin, ok := c.Derived(date)
	if !ok {
		return nil
	}
	unfit := func(date string) string { return "Number.isNaN(" + date + ".getTime())" }
	return guardFixes(
		c,
		invalidSummary(origin.Input),
		invalidAssumption(origin.Input),
		guard{date, unfit, refusalFor(origin.Input, "must be a date"), "date"},
	)
}

func zeroInput(c *crashContext, divisor node) []fix {
	origin, ok := c.Derived(divisor)
	if !ok || code.Sized(c.Trace(divisor).Node).Exists() {
		return nil
	}
	return guardFixes(c, invalidSummary(origin.Input), invalidAssumption(origin.Input),
		guard{divisor, edit.StyleOf(divisor).Not, refusalFor(origin.Input, "must not be zero"), origin.Input.Name})
}

// tooFewParts mends Python's header.split(" ")[1] and `a, b = value.split(",")`.
func tooFewParts(c *crashContext, n node) []fix {
	whole := code.First(code.Owner(n), code.Assigned(n.Parent()))
	origin, ok := c.Derived(whole)
	if !ok {
		return nil
	}
	return attempt(invalidSummary(origin.Input), invalidAssumption(origin.Input), func(p *edit.Patch) bool {
		refusal := refusalFor(origin.Input, "is missing or not valid")
		if n.Is("subscript") {
			return catchAround(c, p, n, c.class, refusal, "part")
		}
		refuse := c.writer(p).Lines(n, refusal)
		p.Nest(code.Statement(n), []string{"try:"}, append([]string{"except ValueError:"}, edit.Nested(refuse)...))
		return len(refuse) > 0
	})
}

// absentPart mends the use of a piece that the input turned out not to have, as in header.split(" ")[1].trim().
func absentPart(c *crashContext, value node) []fix {
	origin, ok := c.Derived(value)
	if !ok || c.Trace(value).Kind != flow.Position {
		return nil
	}
	return guardFixes(c, invalidSummary(origin.Input), invalidAssumption(origin.Input),
		guard{value, edit.StyleOf(value).Missing, refusalFor(origin.Input, "is missing or not valid"), "part"})
}

// repeatedInput mends a parameter that came as a list where one text was expected, or the reverse.
func repeatedInput(c *crashContext, call node) []fix {
	value := code.Receiver(call)
	origin := c.Trace(value)
	if origin.Node.IsFallback() {
		origin = c.Trace(origin.Node.Field("left"))
	}
	if origin.Kind != flow.Request || origin.Input.In == "body" || !c.says("."+code.Name(call)+" is not") {
		return nil
	}
	if flow.ShapeOfUse(value) == flow.List {
		return always(
			"Take a single "+strings.TrimPrefix(mention(origin.Input), "the ")+" as a list of one.",
			"The parameter may be given once or many times.",
			func(p *edit.Patch) {
				p.Wrap(value, "[", "].flat()")
			},
		)
	}
	unfit := func(text string) string {
		if value.Unwrap().IsFallback() {
			text = value.Text()
		}
		return "typeof " + text + " !== " + edit.StyleOf(value).Quote("string")
	}
	if flow.ShapeOfUse(value) != flow.Text {
		return nil
	}
	return guardFixes(
		c,
		invalidSummary(origin.Input),
		invalidAssumption(origin.Input),
		guard{value, unfit, refusalFor(origin.Input, "is required, once"), origin.Input.Name},
	)
}
