package rules

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// driver is what the rules know of a database package.
type driver struct {
	// pooled and single name the exports that open a pool, and one connection.
	pooled, single []string
	// readsEnvironment says that it takes from the environment whatever it is not given.
	readsEnvironment bool
}

var mysqlDriver = driver{pooled: []string{"createPool", "createPoolCluster"}, single: []string{"createConnection"}}

var drivers = map[string]driver{
	"pg":                   {pooled: []string{"Pool"}, single: []string{"Client"}, readsEnvironment: true},
	"postgres":             {pooled: []string{""}, readsEnvironment: true},
	"pg-promise":           {},
	"mysql":                mysqlDriver,
	"mysql2":               mysqlDriver,
	"mysql2/promise":       mysqlDriver,
	"mariadb":              mysqlDriver,
	"mssql":                {pooled: []string{"connect", "ConnectionPool"}},
	"oracledb":             {pooled: []string{"createPool"}},
	"mongoose":             {pooled: []string{"connect", "createConnection"}},
	"mongodb":              {pooled: []string{"MongoClient", "MongoClient.connect"}},
	"sequelize":            {pooled: []string{"", "Sequelize"}},
	"sequelize-typescript": {pooled: []string{"Sequelize"}},
	"knex":                 {pooled: []string{"", "knex"}},
	"typeorm":              {pooled: []string{"DataSource", "createConnection"}},
	"@prisma/client":       {pooled: []string{"PrismaClient"}, readsEnvironment: true},
	// These open a file, which has no credentials and needs no pool.
	"sqlite3":        {},
	"sqlite":         {},
	"better-sqlite3": {},
}

// connection is a call that connects to a database server.
type connection struct {
	call   syntax.Node
	pkg    string
	pooled bool
}

// otherDrivers connect to a server in ways that the rules cannot read.
var otherDrivers = strings.Fields(`@neondatabase/serverless @planetscale/database @vercel/postgres @mikro-orm/core @mikro-orm/postgresql
	@mikro-orm/mysql slonik tedious cassandra-driver neo4j-driver drizzle-orm/node-postgres drizzle-orm/postgres-js drizzle-orm/mysql2`)

// withoutConnection skips a rule only if the app has no use for a database server.
func (a *app) withoutConnection() appResult {
	usesFile := slices.ContainsFunc([]string{"sqlite3", "sqlite", "better-sqlite3"}, a.dependsOn)
	for _, file := range a.code.Own {
		for _, taken := range file.Imports() {
			known := drivers[taken.Module]
			if len(known.pooled) == 0 && !slices.Contains(otherDrivers, taken.Module) {
				continue
			}
			if !usesFile && !slices.ContainsFunc(a.code.CallsInto(taken.Module), a.opensFile) {
				return fails(unsure(taken.Node, "the app uses %s, and where it connects could not be found", taken.Module))
			}
		}
	}
	return skips("the app connects to no database server")
}

func (a *app) findConnections() (found []connection) {
	for pkg, known := range drivers {
		for _, call := range a.code.CallsInto(pkg) {
			_, name := a.code.Origin(call.Callee())
			if pooled := slices.Contains(known.pooled, name); (pooled || slices.Contains(known.single, name)) && !a.opensFile(call) {
				found = append(found, connection{call, pkg, pooled})
			}
		}
	}
	// pg-promise is called twice, and Prisma may be imported from where it was generated.
	for _, file := range a.code.Own {
		if !a.code.Imports(file, "pg-promise") {
			continue
		}
		for call := range file.Root().Find("call_expression") {
			if pkg, _ := a.code.Maker(call.Callee()); pkg == "pg-promise" && call.Callee().Is("identifier", "call_expression") {
				found = append(found, connection{call, pkg, true})
			}
		}
	}
	for _, call := range a.code.Calls("PrismaClient") {
		if pkg, _ := a.code.Origin(call.Callee()); pkg != "@prisma/client" {
			found = append(found, connection{call, "@prisma/client", true})
		}
	}
	slices.SortFunc(found, func(a, b connection) int { return strings.Compare(a.call.Location(), b.call.Location()) })
	return found
}

// opensFile recognises an ORM that is pointed at SQLite.
func (a *app) opensFile(call syntax.Node) bool {
	return slices.ContainsFunc(call.Arguments(), func(argument syntax.Node) bool {
		return slices.ContainsFunc(
			[]syntax.Node{argument, a.code.Option(argument, "dialect"), a.code.Option(argument, "client"), a.code.Option(argument, "type")},
			func(n syntax.Node) bool {
				text, _ := a.code.StringValue(n)
				return strings.HasPrefix(strings.TrimPrefix(text, "better-"), "sqlite")
			},
		)
	})
}

var (
	queryMethods = strings.Fields(`query execute raw transaction $transaction $queryRaw $executeRaw $queryRawUnsafe select insert update delete del
		find findOne findAll findMany findById findByPk findUnique findFirst findAndCountAll findOrCreate findOneBy findUniqueOrThrow
		findByIdAndUpdate findByIdAndDelete findByIdAndRemove findOneAndUpdate findOneAndDelete create createMany bulkCreate insertOne insertMany
		updateOne updateMany upsert deleteOne deleteMany destroy remove save count countDocuments aggregate exists where first`)
	// statementMethods mean a query only when they are given SQL.
	statementMethods = []string{"all", "get", "run", "each", "exec", "prepare", "any", "one", "none", "many", "oneOrNone", "query", "execute"}
	sqlVerbs         = []string{"select ", "insert into ", "update ", "delete from ", "with "}
)

// isQuery recognises a call to a database, by the package behind it or by its SQL.
func (a *app) isQuery(call syntax.Node) bool {
	name, receiver := flow.Name(call.Callee()), call.Receiver()
	if slices.Contains(statementMethods, name) || call.Field("arguments").Is("template_string") {
		text := strings.ToLower(strings.Join(strings.Fields(a.code.Spell(call.Argument(0))), " "))
		if slices.ContainsFunc(sqlVerbs, func(verb string) bool { return strings.HasPrefix(text, verb) }) {
			return true
		}
	}
	if !receiver.Exists() {
		pkg, _ := a.code.Maker(call.Callee())
		return pkg == "knex"
	}
	if !slices.Contains(queryMethods, name) || name == "find" && call.Argument(0).IsFunction() || a.code.Resolve(call.Callee()).IsFunction() {
		return false
	}
	pkg := a.code.Package(receiver)
	_, isDriver := drivers[pkg]
	return isDriver || strings.HasPrefix(pkg, "drizzle-orm") || pkg == "objection" || pkg == "" && a.isModel(receiver)
}

// isModel recognises what ORMs load at run time, where no import leads to the package.
func (a *app) isModel(n syntax.Node) bool {
	if strings.HasPrefix(n.Dotted(), "prisma.") {
		return true
	}
	return a.usesORM() && modelModule.MatchString(moduleBehind(n)) && !a.code.Value(n).Is("array")
}

// importsORM goes by imports, since an ORM that opens a file has no connection to find.
func (a *app) importsORM() bool {
	return slices.ContainsFunc(a.code.Own, func(file *syntax.File) bool {
		return a.code.Imports(file, "sequelize", "sequelize-typescript", "mongoose")
	})
}

var modelModule = regexp.MustCompile(`(?i)[/.]model|/(db|database|sequelize)(/index)?(\.[jt]s)?$`)

// moduleBehind names the import that a value is a part of: "../models" for User, after `const User = db.user`.
func moduleBehind(n syntax.Node) string {
	const longestTrail = 12
	for range longestTrail {
		object, _ := n.Member()
		switch binding := n.Declaration(); {
		case object.Exists():
			n = object
		case n.Callee().Text() == "require":
			module, _ := n.Argument(0).Literal()
			return module
		case binding.Import.Module != "":
			return binding.Import.Module
		default:
			n = binding.Value.Unwrap()
		}
	}
	return ""
}
