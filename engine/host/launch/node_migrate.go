package launch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	migrationScripts = []string{"migrate", "db:migrate", "migrate:latest", "migrate:up", "migration:run", "migrations:run", "db:push"}
	setupScript      = regexp.MustCompile(`(?i)migrat|seed|set-?up|(init|create|sync|push).?(db|database|tables)|(db|database).?(init|create|sync|push)`)
	undoingScript    = regexp.MustCompile(`(?i)undo|rollback|revert|down|generate|make|new|reset|drop|test|:create$`)
	sqliteDrivers    = []string{"sqlite3", "better-sqlite3", "@libsql/client", "libsql"}
	prismaURL        = regexp.MustCompile(`\b(?:url|directUrl)\s*[=:]\s*(?:env\(["'](\w+)["']\)|process\.env\W+(\w+)|["']([^"']*)["'])`)
)

func (n *nodeStack) migration() (step, error) {
	if schema := n.own.prismaSchema(); schema != "" {
		// Prisma connects from a program of its own, which no fence reaches.
		if !n.prismaIsThrowaway(schema) {
			return step{}, nil
		}
		command := n.own.migrationTool()
		return step{shell: command, shown: command}, nil
	}
	if n.postgres == nil && !n.own.uses(sqliteDrivers...) {
		return step{}, nil
	}
	command := n.own.migrationTool()
	shown := command
	if i := slices.IndexFunc(migrationScripts, func(name string) bool { return n.own.script(name) != "" }); i >= 0 {
		// Only what runs in Node can be fenced.
		script := n.own.expand(migrationScripts[i], 0)
		if !slices.ContainsFunc(calls(script), func(c call) bool { return !n.runsInNode(c) }) {
			command, shown = script, "npm run "+migrationScripts[i]
		}
	}
	if command == "" {
		return step{}, nil
	}
	fence, err := n.placeFence("fence.cjs")
	options := fmt.Sprintf("NODE_OPTIONS=%s --require %q", n.Runner.Getenv("NODE_OPTIONS"), fence)
	return step{shell: command, shown: shown, env: []string{options}}, err
}

func (n *nodeStack) runsInNode(c call) bool {
	return slices.Contains([]string{"node", "tsx", "ts-node", "tsc", "knex", "sequelize", "sequelize-cli", "drizzle-kit", "node-pg-migrate", "db-migrate", "mikro-orm"}, c.program()) ||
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

// isThrowaway reports whether address is a file in the copy, or the run's own Postgres.
func (n *nodeStack) isThrowaway(address string) bool {
	if file, ok := strings.CutPrefix(address, "file:"); ok {
		return !strings.HasPrefix(file, "/") && !strings.Contains(file, "../..")
	}
	return n.postgres != nil && n.postgres.isNamedBy(address)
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
