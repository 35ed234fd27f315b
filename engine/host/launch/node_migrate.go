package launch

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/source/envfile"
)

var (
	migrationScripts = strings.Fields(`migrate db:migrate migrate:latest migrate:up migrate:deploy migration:run migrations:run migration:up
		migration typeorm:migrate typeorm:run knex:migrate db:push`)
	tableScript = regexp.MustCompile(
		`(?i)^((init|create|setup|sync)(.(example|sample|demo|dev|local))?.?(db|database|tables|schema)|(db|database|schema).?(init|setup|sync|schema))$`,
	)
	seedScript = regexp.MustCompile(
		`(?i)^((db|database|data|knex|prisma).?)?(seed|seeds|seeder|populate)(.?(run|all|db|database|data|dev))?$|^data:import$`,
	)
	setupScript   = regexp.MustCompile(`(?i)migrat|seed|set-?up|(init|create|sync|push).?(db|database|tables)|(db|database).?(init|create|sync|push)`)
	undoingScript = regexp.MustCompile(`(?i)undo|rollback|revert|down|generate|make|new|reset|drop|test|:create$`)
	sqliteDrivers = []string{"sqlite3", "better-sqlite3", "@libsql/client", "libsql"}
	prismaURL     = regexp.MustCompile(`\b(?:url|directUrl)\s*[=:]\s*(?:env\(["'](\w+)["']\)|process\.env\W+(\w+)|["']([^"']*)["'])`)
)

func (n *nodeStack) migration() (step, error) {
	if schema := n.own.prismaSchema(); schema != "" {
		// Prisma connects from a program of its own, which no fence reaches.
		if !n.sealed && !n.prismaIsThrowaway(schema) {
			return step{}, nil
		}
		command := n.own.migrationTool()
		return step{shell: command, shown: command}, nil
	}
	name := ""
	if i := slices.IndexFunc(migrationScripts, func(name string) bool { return n.own.script(name) != "" }); i >= 0 {
		name = migrationScripts[i]
	}
	return n.unasked(name, n.own.migrationTool())
}

func (n *nodeStack) tableScript() (step, error) { return n.unasked(n.own.scriptLike(tableScript), "") }

func (n *nodeStack) seed() (step, error) {
	name, tool := cmp.Or(n.own.scriptLike(seedScript), n.seedOfVariant()), ""
	switch files := n.own.glob("seed.js", "seeds.js", "*/seed.js", "*/seeds.js", "seeds/index.js"); {
	case textAt(n.own.json, "prisma", "seed") != "":
		name, tool = "", textAt(n.own.json, "prisma", "seed")
	case strings.Contains(n.app.read("prisma.config.ts"), "seed"):
		tool = "prisma db seed"
	case n.own.uses("knex") && len(n.own.glob("knexfile.*")) > 0 && len(n.own.glob("seeds/*", "*/seeds/*", "*/*/seeds/*")) > 0:
		tool = "knex seed:run"
	case n.own.uses("sequelize-cli") && len(n.own.glob("seeders/*", "*/seeders/*", "src/*/seeders/*")) > 0:
		tool = "sequelize db:seed:all"
	case len(files) > 0 && !n.wanted.mentions("/"+strings.TrimSuffix(path.Base(files[0]), ".js")):
		tool = proc.Quote("node", files[0])
	}
	if schema := n.own.prismaSchema(); schema != "" && !n.sealed && !n.prismaIsThrowaway(schema) {
		return step{}, nil
	}
	seed, err := n.unasked(name, tool)
	if strings.Contains(n.Starts[0], seed.shell) {
		return step{}, err
	}
	return seed, err
}

// seedOfVariant finds seed:run:relational for an app whose settings are those of env-example-relational.
func (n *nodeStack) seedOfVariant() string {
	variant := envfile.Variant(path.Base(n.example))
	for _, script := range itemsOf(n.own.json.Get("scripts")) {
		if name, ok := strings.CutSuffix(script.Key, ":"+variant); ok && seedScript.MatchString(name) {
			return script.Key
		}
	}
	return ""
}

func (m manifest) scriptLike(pattern *regexp.Regexp) string {
	for _, script := range itemsOf(m.json.Get("scripts")) {
		if pattern.MatchString(script.Key) {
			return script.Key
		}
	}
	return ""
}

// unasked gives a script of package.json, or else a tool's command, if it can be kept to throwaway data.
func (n *nodeStack) unasked(script, tool string) (step, error) {
	// Only what runs in Node can be fenced.
	canRun := func(command string) bool {
		return n.sealed || !slices.ContainsFunc(calls(command), func(c call) bool { return !n.runsInNode(c) })
	}
	s := step{shell: tool, shown: tool}
	if script != "" && canRun(n.own.expand(script, 0)) {
		s = step{shell: n.own.expand(script, 0), shown: "npm run " + script}
	}
	if n.sealed || s.shell == "" {
		return s, nil
	}
	if !canRun(s.shell) || n.frontPorts() == "" && !n.own.uses(sqliteDrivers...) && n.own.prismaSchema() == "" {
		return step{}, nil
	}
	fence, err := n.placeFence("fence.cjs")
	s.env = []string{fmt.Sprintf("NODE_OPTIONS=%s --require %q", n.Runner.Getenv("NODE_OPTIONS"), fence)}
	return s, err
}

func (n *nodeStack) runsInNode(c call) bool {
	return slices.Contains(
		[]string{"node", "tsx", "ts-node", "tsc", "knex", "sequelize", "sequelize-cli", "drizzle-kit", "node-pg-migrate", "db-migrate", "mikro-orm"},
		c.program(),
	) ||
		strings.HasPrefix(c.program(), "typeorm")
}

// migrationTool gives the usual command of the migration tool that the app has, or "".
func (m manifest) migrationTool() string {
	switch {
	case m.prismaSchema() != "" && len(m.glob("prisma/migrations/*")) > 0:
		return "prisma migrate deploy"
	case m.prismaSchema() != "":
		return "prisma db push"
	case m.uses("drizzle-kit") && len(m.glob("drizzle.config.*")) > 0:
		if len(m.glob("*/meta/_journal.json", "*/*/meta/_journal.json", "src/*/*/meta/_journal.json")) > 0 {
			return "drizzle-kit migrate"
		}
		return "drizzle-kit push"
	case m.uses("knex") && len(m.glob("knexfile.*")) > 0:
		return "knex migrate:latest"
	case m.uses("sequelize-cli") && len(m.glob(".sequelizerc", "migrations")) > 0:
		return "sequelize db:migrate"
	case m.uses("typeorm") && len(m.glob("migration*/*", "*/migration*/*", "src/*/migration*/*")) > 0:
		return m.typeormMigration()
	}
	return ""
}

func (m manifest) typeormMigration() string {
	for _, file := range m.glob("*.[jt]s", "src/*.[jt]s", "db/*.[jt]s", "src/*/*.[jt]s") {
		switch {
		case !strings.Contains(m.read(file), "new DataSource("):
		case !isTypeScript(file):
			return proc.Quote("typeorm", "migration:run", "-d", file)
		case textAt(m.json, "type") == "module":
			return proc.Quote("typeorm-ts-node-esm", "migration:run", "-d", file)
		default:
			return proc.Quote("typeorm-ts-node-commonjs", "migration:run", "-d", file)
		}
	}
	return ""
}

// prismaIsThrowaway reports whether every address that Prisma would use is a throwaway one.
func (n *nodeStack) prismaIsThrowaway(schema string) bool {
	variables := map[string]string{}
	for _, v := range parseDotenv(n.app.read(".env"), n.Runner.Getenv) {
		variables[v.name] = v.value
	}
	addresses := prismaURL.FindAllStringSubmatch(schema+n.app.read("prisma.config.ts"), -1)
	for _, match := range addresses {
		name := match[1] + match[2]
		if !n.isThrowaway(cmp.Or(match[3], n.Runner.Getenv(name), variables[name])) {
			return false
		}
	}
	return len(addresses) > 0
}

// isThrowaway reports whether address is a file in the copy, or one of the run's own servers.
func (n *nodeStack) isThrowaway(address string) bool {
	if file, ok := strings.CutPrefix(address, "file:"); ok {
		return (!strings.HasPrefix(file, "/") || strings.HasPrefix(file, n.app.root+"/")) && !strings.Contains(file, "../..")
	}
	return n.isOwnAddress(address)
}

func (n *nodeStack) setupCommands() []string {
	var commands []string
	for _, script := range itemsOf(n.own.json.Get("scripts")) {
		if setupScript.MatchString(script.Key) && !undoingScript.MatchString(script.Key) {
			commands = append(commands, "npm run "+script.Key)
		}
	}
	return distinct(append(commands, n.own.migrationTool()))
}
