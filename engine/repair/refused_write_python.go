package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
)

// errorModules gives, for each package that talks to a database, the module that has its errors.
var errorModules = [][2]string{
	{"django", "django.db"}, {"peewee", "peewee"}, {"tortoise", "tortoise.exceptions"}, {"asyncpg", "asyncpg"}, {"psycopg2", "psycopg2.errors"},
	{"psycopg", "psycopg.errors"}, {"pymysql", "pymysql"}, {"MySQLdb", "MySQLdb"}, {"mysql", "mysql.connector"}, {"pymongo", "pymongo.errors"},
	{"motor", "pymongo.errors"}, {"flask_pymongo", "pymongo.errors"}, {"sqlite3", "sqlite3"}, {"aiosqlite", "sqlite3"},
}

func breachClass(c *crashContext, p *edit.Patch, at node) string {
	switch {
	case c.is("OverflowError"):
		return c.class
	case c.is("ProtectedError", "RestrictedError"):
		return p.Import(at, "django.db.models", c.class)
	case c.says("sqlalche.me", "[SQL: ") || c.Uses("sqlalchemy", "flask_sqlalchemy", "sqlmodel"):
		return p.Import(at, "sqlalchemy.exc", c.class)
	}
	for _, module := range errorModules {
		if c.Uses(module[0]) {
			return p.Import(at, module[1], c.class)
		}
	}
	return ""
}

// exceptBreach rolls back and refuses when a statement breaks the rule. Any other error of its class is raised as before.
func exceptBreach(c *crashContext, p *edit.Patch, call node, b breach, refusal reply.Refusal) bool {
	// A helper that others call too, such as save(), cannot know what the breach means.
	for depth := 0; len(c.Callers(call.Function())) > 1 && c.Caller(call.Function()).Exists() && depth < maxCallDepth; depth++ {
		call = c.Caller(call.Function())
	}
	statement, style := code.Statement(call), edit.StyleOf(call)
	rollback := rollbackAt(call)
	for with := statement.Ancestor("with_statement"); call.Function().Contains(with); with = with.Ancestor("with_statement") {
		// Leaving it by the error is what rolls back.
		statement, rollback = with, nil
	}
	if statement.Is("with_statement") {
		rollback = nil
	}
	class, refuse := breachClass(c, p, statement), c.writer(p).Lines(statement, refusal)
	head, handling := "except "+class+":", slices.Concat(rollback, refuse)
	if c.is("IntegrityError", "OperationalError", "DatabaseError", "DBAPIError", "OverflowError") {
		err := code.FreeName(statement, "exc")
		head = "except " + class + " as " + err + ":"
		handling = slices.Concat(rollback, style.If(style.Quote(b.phrase)+" not in str("+err+")", "raise"), refuse)
	}
	p.Nest(statement, []string{"try:"}, append([]string{head}, edit.Nested(handling)...))
	return class != "" && len(refuse) > 0
}

// rollbackAt spells the rollback of whatever the function commits.
func rollbackAt(call node) []string {
	for commit := range call.Function().FindOwn("call") {
		if session := code.Receiver(commit); code.Named(commit, "commit") && session.Exists() && code.VisibleAt(session, code.Statement(call)) {
			return []string{strings.Replace(code.Outer(commit).Text(), ".commit(", ".rollback(", 1)}
		}
	}
	return nil
}
