package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// tellingCode matches the codes that name one rule, unlike SQLITE_CONSTRAINT and ERR_SQLITE_ERROR.
var tellingCode = regexp.MustCompile(`^\w+ \[(\d{5}|\d\d[A-Z]\d\d|P\d{4}|ER_\w+|SQLITE_CONSTRAINT_\w+)\]`)

// breachTest spells the test that a caught error is this breach, and no other failure.
func breachTest(c *crashContext, at node, err string, b breach) string {
	style := edit.StyleOf(at)
	read := func(field string) string {
		if at.File().IsTypeScript() {
			return "(" + err + " as { " + field + "?: " + map[bool]string{true: "string", false: "unknown"}[field == "message"] + " })." + field
		}
		return err + "." + field
	}
	switch {
	case c.Uses("sequelize", "sequelize-typescript", "@nestjs/sequelize") && !c.says("DatabaseError"):
		return read("name") + " === " + style.Quote("Sequelize"+strings.TrimPrefix(c.class, "Sequelize"))
	case c.says("E11000"):
		return read("code") + " === 11000"
	case c.is("ValidationError", "DocumentNotFoundError"):
		return read("name") + " === " + style.Quote(c.class)
	case c.quoted(tellingCode) != "":
		return read("code") + " === " + style.Quote(c.quoted(tellingCode))
	}
	return read("message") + "?.includes(" + style.Quote(b.phrase) + ")"
}

// catchBreach answers the breach where the write's error arrives: in its callback, in a catch that is there, or in a new one.
func catchBreach(c *crashContext, p *edit.Patch, call node, b breach, refusal reply.Refusal) bool {
	style := edit.StyleOf(call)
	check := func(at node, err, also string) []string {
		if refuse := c.writer(p).Lines(at, refusal); len(refuse) > 0 {
			return style.If(also+breachTest(c, at, err, b), refuse...)
		}
		return nil
	}
	into := func(body, err node, also string) bool {
		first := code.First(body.Statements()...)
		lines := check(first, err.Text(), also)
		p.Before(first, lines...)
		return code.IsVariable(err) && len(lines) > 0
	}
	for range maxCallDepth {
		for next := code.CallOf(code.AccessOn(call)); next.Exists() && !code.Named(next, "catch"); next = code.CallOf(code.AccessOn(call)) {
			call = next
		}
		callback, rescue, clause := callbackOf(call), code.CallOf(code.AccessOn(call)), code.CatchAllAround(call)
		err := code.Param(callback, 0)
		switch {
		case code.Named(err, "err", "error", "e") && reply.CanAnswer(c.Tracer, callback.Field("body")):
			return into(callback.Field("body"), err, err.Text()+" && ")
		case rescue.Argument(0).IsFunction():
			return into(rescue.Argument(0).Field("body"), code.Param(rescue.Argument(0), 0), "")
		case code.Named(call, "then") && reply.CanAnswer(c.Tracer, call):
			lines := slices.Concat(check(call, "err", ""), []string{"throw err" + style.Semicolon})
			p.ChainCallback(call, ".catch((err) => {", lines, "})")
			return true
		case !reply.CanAnswer(c.Tracer, call) || isInTransaction(call):
			call = code.First(code.CallTaking(call.Function()), c.Caller(call.Function()))
		case clause.Exists() && code.Caught(clause).Exists() && (code.IsAwaited(call) || !code.IsResult(call)):
			return intoCatch(p, clause, check)
		default:
			return wrapWrite(c, p, call, check)
		}
	}
	return false
}

// isInTransaction says whether a call is in a transaction's callback, where to return is to commit.
func isInTransaction(call node) bool {
	return code.IsCall(code.CallTaking(call.Function()), "transaction", "$transaction")
}

// intoCatch puts the check into a catch, behind its rollback.
func intoCatch(p *edit.Patch, clause node, check func(node, string, string) []string) bool {
	at := code.CatchBody(clause).Child(0)
	for _, statement := range code.CatchBody(clause).Children() {
		if strings.Contains(strings.ToLower(statement.Text()), "rollback") {
			at = code.Next(statement)
		}
	}
	lines := check(at, code.Caught(clause).Text(), "")
	p.Before(at, lines...)
	return len(lines) > 0
}

func wrapWrite(c *crashContext, p *edit.Patch, call node, check func(node, string, string) []string) bool {
	first, fn := code.Statement(call), call.Function()
	last := first
	if first.Is("lexical_declaration") {
		// What it declares is needed by the rest of the block.
		last = code.Last(first.Parent())
	}
	synchronous := c.Uses("better-sqlite3") || c.says("ERR_SQLITE_ERROR")
	if !code.IsAwaited(call) && !synchronous {
		if !code.IsResult(call) {
			return false
		}
		if p.Wrap(call, "await ", ""); !fn.HasToken("async") {
			makeAsync(p, fn)
		}
	}
	err := code.FreeName(first, "err")
	lines := check(call, err, "")
	rest := "throw " + err + edit.StyleOf(call).Semicolon
	p.NestRange(first, last, []string{"try {"}, slices.Concat([]string{"} catch (" + err + ") {"}, edit.Nested(append(lines, rest)), []string{"}"}))
	return len(lines) > 0
}
