package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// rule is a sort of rule that a database holds a write to.
type rule int

const (
	unique rule = iota
	foreignKey
	rowExists
	validValue
)

// breach is a broken rule, with the words by which the error shows it.
type breach struct {
	rule   rule
	phrase string
}

// breaches holds the words of SQLite, Postgres, MySQL and MongoDB, and of the libraries that reword them.
var breaches = []breach{
	{unique, "UNIQUE constraint"}, {unique, "duplicate key"}, {unique, "Duplicate entry"}, {unique, "P2002"}, {unique, "Unique constraint failed"},
	{unique, "SequelizeUniqueConstraintError"}, {unique, "UniqueConstraintError"},
	{foreignKey, "FOREIGN KEY constraint"}, {foreignKey, "foreign key constraint"}, {foreignKey, "P2003"}, {foreignKey, "P2014"},
	{foreignKey, "ForeignKeyConstraintError"}, {foreignKey, "ProtectedError"}, {foreignKey, "RestrictedError"},
	{rowExists, "P2025"}, {rowExists, "DocumentNotFoundError"},
	{validValue, "NOT NULL constraint"}, {validValue, "not-null constraint"}, {validValue, "cannot be null"}, {validValue, "CHECK constraint"},
	{validValue, "check constraint"}, {validValue, "Check constraint"}, {validValue, "value too long"}, {validValue, "Data too long"},
	{validValue, "out of range"}, {validValue, "Out of range value"}, {validValue, "invalid input syntax"}, {validValue, "invalid input value"},
	{validValue, "Data truncated"}, {validValue, "too large to convert to SQLite"}, {validValue, "P2000"}, {validValue, "P2020"},
	{validValue, "SequelizeValidationError"}, {validValue, "notNull Violation"}, {validValue, "Validation error: "},
	{validValue, "validation failed: "}, {validValue, "Validation failed: "},
}

func breachOf(c *crashContext) *breach {
	if i := slices.IndexFunc(breaches, func(b breach) bool { return c.says(b.phrase) }); i >= 0 && !c.is("IndexError", "RangeError", "ValueError") {
		return &breaches[i]
	}
	return nil
}

var uniqueColumns = regexp.MustCompile("UNIQUE constraint failed: ([\\w., ]+)|Key \\((.*?)\\)=|dup key: \\{ ?(\\w+)|on the fields: \\((.*?)\\)|" +
	`for key '(?:\w+\.)?(PRIMARY)'|unique constraint "\w+_(pkey)"`)

// refusedWrite answers a write that breaks one of the database's rules. It only ever refuses: no cascade, no upsert.
func refusedWrite(c *crashContext) []fix {
	b, sent := breachOf(c), c.problem.Sent
	if b == nil || sent.HasSafeMethod() || sent.Method == "" || b.rule == rowExists && len(keep(c.near(code.Calls...), throwsIfAbsent)) > 0 {
		return nil
	}
	noun := routeNoun(c)
	invalid := c.writer(nil).InvalidStatus(c.Handler.Field("body"))
	var refusal reply.Refusal
	switch {
	case deletes(sent) && (b.rule == foreignKey || c.quoted(nullColumn) != ""):
		// SQLAlchemy first sets the children's key to null.
		refusal = reply.Refusal{Status: 409, Message: noun + " is still in use"}
	case len(c.problem.Accepted) == 0 && (b.rule == validValue || !c.crash.Edge && len(c.crash.Steps) < 2):
		return ask("The database refused this write, and the route accepted no request.", "Is the statement or the schema wrong?")
	case b.rule == unique && isOwnKey(c):
		return ask(
			"The value that is there twice, "+c.quoted(uniqueColumns)+", is one that the app chose and not the caller.",
			"How should it be made unique?",
		)
	case b.rule == unique:
		refusal = reply.Refusal{Status: 409, Message: noun + " already exists"}
	case b.rule == rowExists && c.problem.Listed && !followsDelete(c) && !c.crash.Edge:
		return ask("The app lists this "+noun+", and the write does not find it.", "Does it look by the right key?")
	case b.rule == rowExists && len(c.PathParams) > 0:
		refusal = reply.Refusal{Status: 404, Message: noun + " not found"}
	case !c.crash.Edge && !followsDelete(c) && b.rule != validValue && c.problem.Listed:
		return ask("The request named records that exist, and the database found no row for a reference.", "Is the right id stored in each column?")
	case b.rule == foreignKey && len(c.PathParams) > 0 && !c.problem.Listed:
		refusal = reply.Refusal{Status: 404, Message: "a record that the request refers to does not exist"}
	case b.rule != validValue:
		refusal = reply.Refusal{Status: invalid, Message: "a record that the request refers to does not exist"}
	case !c.crash.Edge:
		return ask("The database refused a value in a request that was meant to be valid.", "Is the rule or the value wrong?")
	default:
		refusal = reply.Refusal{Status: invalid, Message: "a value is missing or not allowed"}
	}
	summary := fmt.Sprintf("Answer %d, \"%s\", when the database refuses the write.", refusal.Status, refusal.Message)
	return each(failedWrites(c), func(call node) []fix {
		return attempt(summary, "The database's rule is right, and the request is to be refused.", func(p *edit.Patch) bool {
			if code.IsPython(call) {
				return exceptBreach(c, p, call, *b, refusal)
			}
			return catchBreach(c, p, call, *b, refusal)
		})
	})
}

func throwsIfAbsent(call node) bool {
	return strings.HasSuffix(code.Name(call), "OrThrow") || strings.HasSuffix(code.Name(call), "OrFail")
}

// isOwnKey says whether the duplicate is in a column that nothing of the request goes into.
func isOwnKey(c *crashContext) bool {
	columns := strings.FieldsFunc(c.quoted(uniqueColumns), func(r rune) bool { return strings.ContainsRune(", `\"", r) })
	if len(columns) != 1 {
		return false
	}
	column := columns[0][strings.LastIndexByte(columns[0], '.')+1:]
	if column == "PRIMARY" || column == "pkey" || column == "_id" {
		column = "id"
	}
	if typeAt(c.problem.Sent, []string{column}) != jsonAbsent {
		return false
	}
	values := keep(c.InReach("pair", "keyword_argument", "variable_declarator", "assignment"), func(n node) bool {
		return sameName(code.Key(n), column) || sameName(code.Name(code.First(n.Field("name"), n.Field("left"))), column)
	})
	return len(values) > 0 && len(c.Inputs(values...)) == 0 && !strings.HasSuffix(strings.ToLower(column), "_id") &&
		!strings.HasSuffix(column, "Id") ||
		column == "id" && len(c.Inputs(values...)) == 0 && strings.Contains(c.quoted(uniqueColumns), "id")
}

// routeNoun is what the route's last fixed segment calls its records.
func routeNoun(c *crashContext) string {
	segments := segmentsOf(c.crash.Route)
	for _, segment := range slices.Backward(segments[min(len(segments), 1):]) {
		if noun := prose.Singular(segment); noun != segment && !strings.HasPrefix(segment, ":") {
			return strings.Join(code.Words(noun), " ")
		}
	}
	return "record"
}

// failedWrites lists the calls that may have been refused: the one on the stack, or else each write that the request may have run.
func failedWrites(c *crashContext) []node {
	writes := func(call node) bool {
		return !c.Callee(call).Exists() && call.ChainRoot().Text() != reply.Response(call).Text() &&
			(isWrite(call) || code.Named(call, "query", "execute", "executemany", "transaction", "$transaction"))
	}
	calls := keep(c.near(code.Calls...), writes)
	if len(calls) == 0 && c.file != nil && c.file.IsPython() {
		// A commit at the end of a `with`, or a flush ahead of a query.
		calls = c.near("call")
	}
	if len(calls) > 0 && c.file != nil {
		return calls[len(calls)-1:]
	}
	calls = keep(c.InReach(code.Calls...), func(call node) bool {
		return writes(call) && !code.Named(call, "push", "set", "append", "add") &&
			!strings.Contains(strings.ToLower(call.Argument(0).Text()), "select ")
	})
	slices.SortStableFunc(calls, func(a, b node) int { return rankWrite(c, b) - rankWrite(c, a) })
	return calls
}

// rankWrite prefers the write that the request's method suggests.
func rankWrite(c *crashContext, call node) int {
	if code.HasWord(code.Name(call)+" "+call.Argument(0).Text(), "delete del destroy remove") == deletes(c.problem.Sent) {
		return 1
	}
	return 0
}
