package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// failedValidation mends a schema that throws on what the request gave it: Zod, Joi, Yup, Valibot, pydantic or marshmallow.
func failedValidation(c *crashContext, call node) []fix {
	input, ok := validatedInput(c, call)
	if !ok {
		return nil
	}
	summary, assumes, refusal := invalidSummary(input), invalidAssumption(input), refusalFor(input, "is not valid")
	if c.is("ZodError") {
		if fixes := attempt(summary, assumes, func(p *edit.Patch) bool { return parseSafely(c, p, call, refusal.Status) }); len(fixes) > 0 {
			return fixes
		}
	}
	return attempt(summary, assumes, func(p *edit.Patch) bool {
		class := c.class
		switch {
		case !code.IsPython(call) || call.Lookup(class).Exists():
		case c.quoted(validatedModel) != "":
			class = p.Import(call, "pydantic", class)
		case code.Named(call, "load"):
			class = p.Import(call, "marshmallow", class)
		default:
			return false
		}
		return catchAround(c, p, call, class, refusal, "input")
	})
}

// validatedInput is the part of the request that a call holds against a schema, if it holds nothing else against it.
func validatedInput(c *crashContext, call node) (flow.Input, bool) {
	values := []node{call.Argument(0)}
	switch {
	case code.IsPython(call) && code.Name(call) == c.quoted(validatedModel) && call.Field("arguments").ChildOf("dictionary_splat").Exists():
		values = argumentsOf(call)
	case c.is("ValiError"):
		values = []node{call.Argument(1)}
	case !code.Named(call, "parse", "parseAsync", "attempt", "assert", "validate", "validateSync", "validateAsync", "model_validate", "load"):
		return flow.Input{}, false
	}
	inputs := c.Ingredients(code.First(values...))
	if len(values) != 1 || len(inputs) == 0 {
		return flow.Input{}, false
	}
	// Of a request that is checked whole, the probes vary the query most.
	if len(inputs) > 1 && slices.ContainsFunc(inputs, func(input flow.Input) bool { return input.In == "query" }) {
		return flow.Input{In: "query"}, true
	}
	return inputs[0], true
}

// parseSafely has Zod give its complaint as a value, so that no other error is taken for the caller's.
func parseSafely(c *crashContext, p *edit.Patch, call node, status int) bool {
	statement, style, whole := code.Statement(call), edit.StyleOf(call), call
	mode, isParse := strings.CutPrefix(code.Name(call), "parse")
	awaited := code.IsAwaited(call)
	if !isParse || mode != "" && !awaited || outsideIterators(call) != call || !code.VisibleAt(call, statement) ||
		code.IsConditional(call, statement) {
		return false
	}
	name, safely := code.FreeName(statement, "parsed"), code.Receiver(call).Text()+".safeParse"+mode+call.Field("arguments").Text()
	if awaited {
		whole, safely = call.Ancestor("await_expression"), "await "+safely
	}
	refuse := c.writer(p).RefuseSaying(call, status, name+".error.message")
	lines := append([]string{style.Declare(name, safely)}, style.If(style.Not(name+".success"), refuse...)...)
	p.Before(statement, lines...)
	if whole.Parent() == statement && statement.Is("expression_statement") {
		p.Remove(statement)
	} else {
		p.Replace(whole, name+".data")
	}
	return len(refuse) > 0
}
