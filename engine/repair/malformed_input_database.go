package repair

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// Mongoose and Postgres name the type that they wanted, and the value that they got.
var (
	refusedType  = regexp.MustCompile(`Cast to (\w+) failed for value|invalid input syntax for (?:type )?(\w+)`)
	refusedValue = regexp.MustCompile(`failed for value "(.*?)" (?:\(type|at path)|invalid input syntax for [\w ]+: "(.*)"`)
)

const uuidPattern = `/^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i`

// refusedByDatabase mends a parameter that goes into a query unchecked, and is not of its column's type.
func refusedByDatabase(c *crashContext) []fix {
	uses := keep(
		c.InReach("identifier", "shorthand_property_identifier", "member_expression", "subscript_expression", "call_expression", "unary_expression"),
		func(n node) bool {
			return isRefusedValue(c, n)
		},
	)
	// The stack of a query often ends inside the driver, so the line only orders the uses.
	onLine := keep(uses, func(use node) bool {
		return c.file != nil && c.Stack[0].Contains(use) && c.Stack[0].Function() == use.Function()
	})
	for _, use := range slices.Concat(onLine, uses) {
		if fixes := checkType(c, use); len(fixes) > 0 {
			return fixes
		}
	}
	return nil
}

// isRefusedValue says whether an expression is handed on, and held what the database complains of.
func isRefusedValue(c *crashContext, n node) bool {
	parent, call := code.Outer(n).Parent(), code.CallTaking(n)
	handedOn := n.Is("shorthand_property_identifier") || parent.Is("pair", "array") || code.Target(n).Is(code.Accesses...) ||
		call.Exists() && !numberConverted(call).Exists() && !logs.MatchString(call.Callee().Text())
	if !handedOn || code.IsPython(n) {
		return false
	}
	text := numberConverted(c.Trace(n).Node)
	origin := c.Trace(code.First(text, n))
	sent, known := c.sentValue(origin.Input)
	if origin.Kind != flow.Request || !known {
		return false
	}
	refused := c.quoted(refusedValue)
	if _, err := strconv.ParseFloat(sent, 64); text.Exists() && err != nil {
		// Prisma quotes no value.
		return refused == "NaN" || c.is("PrismaClientValidationError")
	}
	return sent == refused && c.quoted(refusedType) != ""
}

// numberConverted is the x of Number(x), parseInt(x) and +x.
func numberConverted(n node) node {
	switch {
	case code.IsCall(n, "Number", "parseInt", "parseFloat"):
		return n.Argument(0)
	case n.Is("unary_expression") && code.Operator(n) == "+":
		return n.Child(0)
	}
	return node{}
}

func checkType(c *crashContext, use node) []fix {
	text := numberConverted(c.Trace(use).Node)
	input, wanted := c.Trace(code.First(text, use)).Input, strings.ToLower(cmp.Or(c.quoted(refusedType), "number"))
	form, complaint := "", ""
	switch number := map[bool]string{true: "$", false: "Number($)"}[text.Exists()]; wanted {
	case "objectid":
		complaint = "is not a valid id"
	case "uuid":
		form, complaint = "!"+uuidPattern+".test(String($))", "must be a UUID"
	case "integer", "bigint", "smallint":
		form, complaint = "!Number.isInteger("+number+")", "must be an integer"
	case "number", "numeric", "real", "double":
		form, complaint = "Number.isNaN("+number+")", "must be a number"
	default:
		return nil
	}
	return guardsImporting(c, invalidSummary(input), invalidAssumption(input), func(p *edit.Patch) guard {
		unfit := func(value string) string {
			test := ""
			if input.In == "query" && !text.Exists() && !isChecked(use) {
				test = value + " !== undefined && " // leaving it out has worked so far
			}
			if at := strings.LastIndexByte(form, '$'); at >= 0 {
				return test + form[:at] + value + form[at+1:]
			}
			return test + "!" + p.Import(code.First(answeringSite(c, use), use), "mongoose", "isValidObjectId") + "(" + value + ")"
		}
		return guard{use, unfit, refusalFor(input, complaint), input.Name}
	})
}
