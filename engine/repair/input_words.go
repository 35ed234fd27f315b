package repair

import (
	"fmt"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

// wholeParts names an input that has no name of its own.
var wholeParts = map[string]string{"path": "the path", "query": "the query", "header": "a header", "cookie": "a cookie", "body": "the body"}

func isCredential(input flow.Input) bool {
	return (input.In == "header" || input.In == "cookie") &&
		code.HasWord(input.Name, "authorization cookie auth token key apikey session sid jwt signature secret user") &&
		!code.HasWord(input.Name, "agent idempotency")
}

// describe names an input as the app's clients know it.
func describe(input flow.Input) string {
	switch {
	case input.Name == "":
		return wholeParts[input.In]
	case input.In == "header" && strings.HasPrefix(input.Name, "HTTP_"):
		return strings.Join(code.Words(input.Name)[1:], "-") + " header"
	case input.In == "header" || input.In == "cookie":
		return input.Name + " " + input.In
	}
	return input.Name
}

func refusalFor(input flow.Input, complaint string) reply.Refusal {
	refusal := reply.Refusal{Status: 400, Message: describe(input) + " " + complaint}
	if isCredential(input) {
		refusal.Status = 401
	}
	return refusal
}

func requiredRefusal(input flow.Input) reply.Refusal { return refusalFor(input, "is required") }

func requiredSummary(input flow.Input) string {
	return fmt.Sprintf("Answer %d when %s is missing.", requiredRefusal(input).Status, mention(input))
}

func requiredAssumption(input flow.Input) string {
	return "Callers must send " + mention(input) + ": the code has no default for it."
}

// mention names an input in a sentence of the report.
func mention(input flow.Input) string {
	switch {
	case input.Name == "" && input.In == "path":
		return "the value in the path"
	case input.Name == "":
		return wholeParts[input.In]
	case input.In == "body":
		return "the field `" + input.Name + "`"
	case input.In == "query" || input.In == "path":
		return "the " + input.In + " parameter `" + input.Name + "`"
	}
	return "the `" + input.Name + "` " + input.In
}

func invalidSummary(input flow.Input) string {
	return fmt.Sprintf("Answer %d when %s is malformed.", requiredRefusal(input).Status, mention(input))
}

func invalidAssumption(input flow.Input) string {
	return "A malformed value for " + mention(input) + " is the caller's mistake, and should be refused."
}
