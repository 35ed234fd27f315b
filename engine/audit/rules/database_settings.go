package rules

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/secret/scan"
	"reprobe/engine/source/syntax"
)

var databaseCredentials = rule{
	title:       "The database's credentials come from the environment",
	explanation: "Written in the source, they are known to all who can read it, and are the same for testing and production.",
	advice:      "Read the connection's URL, or its user and password, from the environment, and list the keys in .env.example.",
	reads:       source,
	check:       checkDatabaseCredentials,
	fix:         moveDatabaseCredentials,
}

var databasePooled = rule{
	title:       "Database connections are pooled",
	explanation: "One shared connection queues every request and stays dead once it drops; one for each request exhausts the server.",
	advice:      "Make one pool when the app starts and query through it. Take a connection from it for each transaction, and release it.",
	keep:        "The queries, and which of them share a transaction.",
	reads:       server,
	check:       checkPooling,
	fix:         usePool,
}

// fixedCredentials lists the strings in the source that say who connects, each about the key that should replace it.
func (a *app) fixedCredentials(c connection) (found []finding) {
	add := func(setting syntax.Node, key string, evenAsFallback bool) {
		for _, literal := range a.code.Literals(setting) {
			text, plain := literal.Literal()
			// A string that is passed to a function names a setting, and is not its value.
			names := literal.Parent().Is("arguments") && literal.Parent().Parent() != c.call
			if plain && text != "" && !names && (evenAsFallback || !a.code.FromEnvironment(setting)) {
				found = append(found, at(literal, "what belongs in %s is written here", key).about(key))
			}
		}
	}
	arguments := c.call.Arguments()
	if strings.HasPrefix(c.pkg, "sequelize") && len(arguments) > 2 {
		if add(arguments[2], "DB_PASSWORD", true); len(found) > 0 {
			add(arguments[1], "DB_USER", false)
		}
	}
	fromEnvironment := slices.ContainsFunc(arguments, a.code.FromEnvironment)
	for _, argument := range arguments {
		for _, n := range a.code.Ingredients(argument) {
			if address, err := url.Parse(strings.ReplaceAll(a.code.Spell(n), flow.Unknown, "0")); n.IsString() && err == nil && address.Host != "" {
				if password, _ := address.User.Password(); password != "" && password != "0" || !fromEnvironment {
					found = append(found, at(n, "what belongs in DATABASE_URL is written here").about("DATABASE_URL"))
				}
			}
			before := len(found)
			if add(n.Property("password"), "DB_PASSWORD", true); len(found) > before || !fromEnvironment {
				add(n.Property("user"), "DB_USER", false)
				add(n.Property("username"), "DB_USER", false)
			}
		}
	}
	return found
}

func checkDatabaseCredentials(_ context.Context, a *app) (result appResult) {
	if len(a.connections()) == 0 {
		return a.withoutConnection()
	}
	for _, c := range a.connections() {
		found := a.fixedCredentials(c)
		literal := len(c.call.Arguments()) == 0 || a.code.Value(c.call.Argument(0)).Is("object")
		if len(found) == 0 && !slices.ContainsFunc(c.call.Arguments(), a.code.FromEnvironment) && (!drivers[c.pkg].readsEnvironment || !literal) {
			found = append(found, at(c.call, "nothing in this connection's settings comes from the environment"))
		}
		result.findings = slices.Concat(result.findings, found, a.unfollowedCredentials(c))
	}
	return result
}

// unfollowedCredentials keeps a host or a mode from the environment from vouching for a password that comes from elsewhere.
func (a *app) unfollowedCredentials(c connection) (found []finding) {
	var keys []string
	var passwords []syntax.Node
	for i, argument := range c.call.Arguments() {
		keys, passwords = append(keys, a.code.EnvKeysIn(argument)...), append(passwords, a.code.Option(argument, "password"))
		if i == 2 && strings.HasPrefix(c.pkg, "sequelize") {
			passwords = append(passwords, argument)
		}
	}
	for _, password := range passwords {
		value := a.code.Value(password)
		if value.Exists() && !value.IsString() && !value.Is("null", "undefined") && !a.code.FromEnvironment(password) {
			found = append(found, unsure(password, "where this password comes from could not be followed"))
		}
	}
	if onlyMode(keys) {
		found = append(found, unsure(c.call, "of the environment, only NODE_ENV was seen to have a part in this connection's settings"))
	}
	return found
}

func moveDatabaseCredentials(d *draft, found []finding) error {
	for _, f := range found {
		value, plain := f.node.Literal()
		if !plain {
			return leave("the settings at %s are not plain strings", f.Location())
		}
		d.moveToEnvironment(f.node, value, f.subject)
		// The scan for credentials passes over a weak password, which must be masked all the same.
		if f.subject == "DB_PASSWORD" && !scan.IsPlaceholder(value) || f.subject == "DATABASE_URL" && strings.Contains(value, "@") {
			d.hidden = append(d.hidden, value)
		}
	}
	return nil
}

func checkPooling(_ context.Context, a *app) (result appResult) {
	if len(a.connections()) == 0 {
		return a.withoutConnection()
	}
	for _, c := range a.connections() {
		if !c.pooled {
			result.findings = append(result.findings, at(c.call, "this opens a single connection, not a pool").about(c.pkg))
		} else if a.runsForEachRequest(c.call) {
			result.findings = append(result.findings, at(c.call, "this opens a new pool for each request"))
		}
	}
	return result
}

// runsForEachRequest takes a call under a condition, or one that is assigned to an outer name, for a pool that is made once.
func (a *app) runsForEachRequest(call syntax.Node) bool {
	function := call.Function()
	if !function.Exists() || function.Contains(call.Ancestor("if_statement", "assignment_expression", "augmented_assignment_expression")) {
		return false
	}
	return slices.ContainsFunc(a.handlers(), func(handler syntax.Node) bool { return a.madeForEachRequest(handler, call) })
}

func usePool(d *draft, found []finding) error {
	for _, f := range found {
		if f.subject == "" || f.node.Function().Exists() {
			return leave("the connection at %s is opened inside a function", f.Location())
		}
		if err := d.dropConnects(f); err != nil {
			return err
		}
		export := drivers[f.subject].pooled[0]
		if object, _ := f.node.Callee().Member(); object.Exists() {
			d.replace(f.node.Callee(), object.Text()+"."+export)
		} else if declared := f.node.Callee().Declaration(); len(declared.Uses()) == 1 && !declared.Name.Parent().Field("alias").Exists() &&
			declared.Name.Parent().Is("object_pattern", "import_specifier") && freshName(f.node.File(), export) == export {
			d.replace(declared.Name, export)
			d.replace(f.node.Callee(), export)
		} else {
			d.replace(f.node.Callee(), d.importInto(f.node.File(), f.subject, export, export))
		}
	}
	return nil
}

// dropConnects removes the calls of connect(), which a pool does by itself, and
// refuses code that counts on all queries sharing one connection.
func (d *draft) dropConnects(f finding) error {
	for member := range d.code.Find("member_expression") {
		object, name := member.Member()
		if d.code.Value(object) != f.node {
			continue
		}
		call := member.Parent()
		statement, err := statementOf(call)
		sql := strings.ToLower(strings.TrimSpace(d.code.Spell(call.Argument(0))))
		sharesState := slices.ContainsFunc(
			[]string{"begin", "start transaction", "listen ", "set ", "use "},
			func(verb string) bool { return strings.HasPrefix(sql, verb) },
		)
		switch {
		case name == "connect" && err == nil && statement.Child(0).Unwrap() == call && len(call.Arguments()) == 0:
			d.remove(statement)
		case name == "connect" && call.IsCall() && (len(call.Arguments()) == 0 || len(call.Argument(0).Parameters()) < 2):
			// Whatever waits for the connection now waits for a first query.
			arguments := written(call.File(), "'SELECT 1'")
			if len(call.Arguments()) > 0 {
				arguments += ", "
			}
			d.splice(call.File().Path, member.Field("property").Start(), call.Field("arguments").Start()+1, "query("+arguments)
		case sharesState || !slices.Contains([]string{"query", "execute", "end", "escape", "format", "promise", "on"}, name):
			return leave("%s needs one and the same connection", member.Location())
		}
	}
	return nil
}
