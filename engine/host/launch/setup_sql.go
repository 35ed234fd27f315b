package launch

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/service"
	"reprobe/engine/prose"
)

// script is SQL, and the file that it is from.
type script struct{ file, text string }

var (
	createsTable = regexp.MustCompile(`(?i)\bcreate\s+table\b`)
	insertsRows  = regexp.MustCompile(`(?i)\binsert\s+(ignore\s+|or\s+\w+\s+)?into\b|\bcopy\s.*from stdin`)
	undoingSQL   = regexp.MustCompile(`(?i)(^|[/._-])(down|undo|rollback|revert|drop|clean|backup|old|tests?|quer(y|ies))([/._-]|$)`)
	downSection  = regexp.MustCompile(`(?is)\n--\s*(migrate:down|\+goose down|\+migrate down|down migration|down\s*\n).*`)
	// clientCommand could take a client to another server, or run a program.
	clientCommand = regexp.MustCompile(`(?im)^\s*(\\[^.\sc]|\\c\S*\s.*[=:/]|\\c\S*\s+\S+\s+\S+\s+\S|\\copy|(system|source|connect)\s)`)
	codeBlock     = regexp.MustCompile("(?s)```[^\n]*\n(.*?)```")
	sqlStatement  = regexp.MustCompile(
		`(?ims)^[ \t]*(?:\w+=?[#>] *)?((?:create\s+(?:table|type|extension|(?:unique\s+)?index)|alter\s+table|insert\s+into)\b.*?(?:;[ \t\r]*$|\z))`,
	)
	sqlError = regexp.MustCompile(`(?m)ERROR\b.*`)
	// harmlessError is of a statement that only sets the scene, as Reprobe has done already.
	harmlessError = regexp.MustCompile(`(?i)(database|role) \S+ (already exists|does not exist)|database exists|currently open database|` +
		`(create|drop|alter) (role|user)|must be (member|able to|owner of (extension|schema))|unrecognized configuration`)
	dialects = map[string]*regexp.Regexp{
		service.Postgres: regexp.MustCompile(`(?i)\b(big)?serial\b|timestamptz|jsonb`),
		service.MySQL:    regexp.MustCompile(`(?i)auto_increment|engine\s*=`),
		"":               regexp.MustCompile(`(?i)\bautoincrement\b`),
	}
)

// sqlService is the SQL server that the app is taken to use, or "".
func (p *Plan) sqlService() string {
	for _, name := range slices.Concat(p.wanted.drivers, p.config.Services) {
		if isSQL(name) && (p.wasWanted(name) || slices.Contains(p.likelyServices(), name)) {
			return name
		}
	}
	return ""
}

// runInitScripts does what the database's container would at its first start.
func (p *Plan) runInitScripts(ctx context.Context) error {
	top := folder{p.app.root, "."}
	if p.wasWanted(service.MongoDB) && len(p.wanted.initScripts[service.MongoDB]) > 0 {
		p.notef("Compose's init scripts for MongoDB were not run, since they need its shell.")
	}
	for _, file := range p.wanted.initScripts[p.sqlService()] {
		var err error
		if path.Ext(file) == ".sql" {
			err = p.loadSQL(ctx, "Setting up", []script{{file, top.read(file)}})
		} else if path.Ext(file) == ".sh" && p.sealed {
			err = p.runInitShell(ctx, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) runInitShell(ctx context.Context, file string) error {
	client, ok := p.sqlClient(ctx)
	if !ok {
		return nil
	}
	env := slices.Concat(client.Env, []string{"POSTGRES_USER=postgres", "POSTGRES_DB=" + client.Database, "MYSQL_DATABASE=" + client.Database})
	_, err := p.runUnasked(ctx, "Setting up", step{shell: proc.Quote("bash", file), shown: file, dir: p.copy.Root(), env: env}, scriptPatience)
	return err
}

// sqlFiles lists the app's, in the order of their names, without those of another dialect.
func (p *Plan) sqlFiles(keep func(script) bool) (found []script) {
	name := p.sqlService()
	files := p.app.walk()
	for _, above := range p.app.upward()[1:] {
		for _, file := range above.glob("*.sql", "db/*.sql", "database/*.sql", "sql/*.sql") {
			files = append(files, path.Join(above.from(p.app), file))
		}
	}
	slices.SortFunc(files, compareNumbered)
	for _, file := range files {
		if path.Ext(file) != ".sql" || undoingSQL.MatchString(file) || slices.Contains(p.loadedSQL, path.Join(p.Dir, file)) {
			continue
		}
		s := script{path.Join(p.Dir, file), downSection.ReplaceAllString(p.app.read(file), "")}
		foreign := !dialects[name].MatchString(s.text) && slices.ContainsFunc(slices.Collect(maps.Values(dialects)), func(d *regexp.Regexp) bool {
			return d.MatchString(s.text)
		})
		if !foreign && keep(s) {
			found = append(found, s)
		}
	}
	return found
}

var digits = regexp.MustCompile(`\d+`)

// compareNumbered puts V2 before V10.
func compareNumbered(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(0, 20-len(number))) + number }
	return strings.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad))
}

// loadSchema makes the tables of an app that has no migration tool. A file that the code names is left for the app to run.
func (p *Plan) loadSchema(ctx context.Context) error {
	makesOwn := slices.ContainsFunc(
		[]string{"CREATE TABLE", "create table", "createTable", "create_all", ".sync(", "synchronize: true"},
		p.wanted.mentions,
	)
	if makesOwn && p.sqlService() == "" {
		// It may well do so only if its SQLite file is not there yet.
		return nil
	}
	inMigrations := func(s script) bool { return strings.Contains(strings.ToLower(s.file), "migrat") }
	scripts := p.sqlFiles(func(s script) bool {
		return createsTable.MatchString(s.text) && !inMigrations(s) && !p.wanted.mentions(path.Base(s.file))
	})
	if len(scripts) == 0 && !makesOwn && !p.wanted.mentions("migrations") {
		scripts = p.sqlFiles(inMigrations)
	}
	if readme := p.app.first("README.md", "readme.md", "Readme.md"); len(scripts) == 0 && !makesOwn && readme != "" && p.sqlService() != "" {
		var statements []string
		for _, block := range codeBlock.FindAllStringSubmatch(p.app.read(readme), -1) {
			for _, match := range sqlStatement.FindAllStringSubmatch(block[1], -1) {
				statements = append(statements, match[1])
			}
		}
		if text := strings.Join(statements, ";\n"); createsTable.MatchString(text) {
			scripts = []script{{path.Join(p.Dir, readme), text}}
		}
	}
	return p.loadSQL(ctx, "Setting up", scripts)
}

func (p *Plan) seedSQL() []script {
	return p.sqlFiles(func(s script) bool {
		return insertsRows.MatchString(s.text) && !createsTable.MatchString(s.text) && !p.wanted.mentions(path.Base(s.file)) &&
			(seedFile.MatchString(s.file) || matchesAny(strings.ToLower(path.Base(s.file)), "*data*", "*insert*", "*sample*"))
	})
}

func (p *Plan) sqlClient(ctx context.Context) (service.Client, bool) {
	name := p.sqlService()
	if name == "" {
		return p.sqliteClient()
	}
	if _, err := p.startServer(name); err != nil {
		return service.Client{}, false
	}
	client, err := p.servers.Client(ctx, name, p.wanted.databases[name])
	if err != nil {
		p.notef("The app's SQL files were not run: %v.", err)
	}
	return client, err == nil
}

func (p *Plan) loadSQL(ctx context.Context, doing string, scripts []script) error {
	for _, s := range scripts {
		client, ok := p.sqlClient(ctx)
		if !ok {
			return nil
		}
		if !p.sealed && clientCommand.MatchString(s.text) {
			p.notef("%s was not run, since it holds a command that could reach another database.", s.file)
			continue
		}
		file, err := p.placeFile(path.Base(s.file), []byte(client.Adapt(s.text)))
		if err != nil {
			return err
		}
		load := step{shell: client.Shell + " <" + proc.Quote(file), shown: s.file, dir: path.Join(p.copy.Root(), path.Dir(s.file)), env: client.Env}
		if _, err := p.runUnasked(ctx, doing, load, migratePatience); err != nil {
			return err
		}
		if failed := slices.DeleteFunc(sqlError.FindAllString(p.printed, -1), harmlessError.MatchString); len(failed) > 0 {
			p.notef("Not all of %s could be run: %s", s.file, prose.Cut(strings.Join(strings.Fields(failed[0]), " "), 300))
		}
		if p.loadedSQL = append(p.loadedSQL, s.file); insertsRows.MatchString(s.text) {
			p.noteSeed(s.text[insertsRows.FindStringIndex(s.text)[0]:])
		}
	}
	return nil
}

var sqliteInText = regexp.MustCompile(`(?m)^(.*?)(?:["'=]|sqlite:///|file:)([\w./-]+\.(?:db|sqlite3?))\b`)

// sqliteClient needs the app to name one file, by a path whose start is plain to see.
func (p *Plan) sqliteClient() (service.Client, bool) {
	var files []string
	for file, text := range p.wanted.sources {
		for _, found := range findAll(sqliteInText, text, ".db", ".sqlite") {
			before, name := text[found[2]:found[3]], strings.TrimPrefix(text[found[4]:found[5]], "///")
			if strings.Contains(before, "__dirname, '") || strings.Contains(before, `__dirname, "`) || strings.Contains(before, "instance_path") {
				return service.Client{}, false
			}
			if strings.Contains(before, "__dirname") || strings.Contains(before, "__file__") {
				name = path.Join(path.Dir(file), name)
			}
			files = append(files, path.Clean(name))
		}
	}
	python := cmp.Or(p.Python, p.findProgram("python3"))
	if files = distinct(files); len(files) != 1 || !p.wanted.sqlite || python == "" || path.IsAbs(files[0]) || strings.HasPrefix(files[0], "..") {
		return service.Client{}, false
	}
	const load = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.buffer.read().decode())"
	return service.Client{Shell: proc.Quote(python, "-c", load, p.app.abs(files[0]))}, true
}
