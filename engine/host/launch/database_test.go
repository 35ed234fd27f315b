package launch

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

var unsealed = config.Network{Open: true}

func TestRemoteHost(t *testing.T) {
	for assigned, want := range map[string]string{
		"URL=postgresql+asyncpg://u:p@ss#/w@db.example:5432/a": "db.example",
		"URL=postgres://u:p@db.example/a?user=me@localhost":    "db.example",
		"URL=postgres://localhost/a?host=db.example":           "db.example",
		"STORE=mongodb://localhost:1,b.example:2/a":            "b.example",
		"STORE=mongodb+srv://u:p@cluster.example":              "cluster.example",
		"X=jdbc:mysql://192.0.2.7/a":                           "192.0.2.7",
		"X=host=db.example dbname=a":                           "db.example",
		"X=Server=tcp:db.example,1433;Database=a":              "db.example",
		"PGHOST=db":                              "db",
		"MYSQL_HOST=[2001:db8::1]:3306":          "2001:db8::1",
		"SUPABASE_URL=https://a.example":         "a.example",
		"DATABASE_URL=postgres://u:p@[::1]:1/a":  "",
		"DATABASE_URL=postgres:///a?host=/run/p": "",
		"DATABASE_URL=file:./dev.db":             "",
		"DATABASE_URL=sqlite:///a.db":            "",
		"REDIS_URL=redis://127.0.0.2":            "",
		"DB_HOST=LOCALHOST":                      "",
		"DB_HOST=<your host>":                    "",
		"DB_NAME=shop.example":                   "",
		"SMTP_HOST=mail.example":                 "",
		"FEEDBACK_URL=https://a.example":         "",
	} {
		name, value, _ := strings.Cut(assigned, "=")
		assert.Equal(t, want, remoteHost(name, value), assigned)
	}
}

func TestWithoutASealARemoteDatabaseNeedsTheOwnersLeave(t *testing.T) {
	const remote = "postgres://shop:hunter2@db.example/shop"
	app := func(name, text string) files { return files{"server.js": nodeServer("1"), name: text} }
	for where, app := range map[string]files{
		"DATABASE_URL in .env:3":      app(".env", "not a line\nH=db.example\nexport DATABASE_URL=\"postgres://u:hunter2@${H}/a\" # live"),
		"DB_HOST in .env.example:1":   app(".env.example", "DB_HOST=db.example"),
		"DB in config/live.env:1":     {"package.json": `{"scripts": {"start": "node --env-file=config/live.env a.js"}}`, "a.js": "", "config/live.env": "DB=" + remote},
		"DB in the command that runs": app("package.json", `{"scripts": {"start": "DB=`+remote+` node server.js"}}`),
	} {
		setupErr := app.setupErr(t, config.Config{Network: unsealed})
		assert.Contains(t, setupErr.Cause, where)
		assert.Contains(t, setupErr.Cause, "(db.example)")
		assert.NotContains(t, setupErr.Cause, "hunter2")
		assert.Contains(t, strings.Join(setupErr.Help, " "), "`allowRemoteDatabase: true`")
		app.plan(t, config.Config{AllowRemoteDatabase: true})
	}

	p := app(".env", "A=1\nDATABASE_URL="+remote).plan(t, config.Config{Network: unsealed, Env: map[string]string{"DATABASE_URL": "file:a.db"}})
	assert.Equal(t, "A=1\nDATABASE_URL='file:a.db'", p.app.read(".env"))
	assert.ErrorContains(t, p.change(t, workspace.Changes{".env": []byte("OTHER=" + remote)}), "another machine")

	t.Setenv("SHOP_DB", remote)
	assert.Contains(t, app("a", "").setupErr(t, config.Config{Network: unsealed}).Cause, "SHOP_DB in the environment")
}

func TestTheExampleStandsInForAMissingDotenv(t *testing.T) {
	app := files{"server.js": nodeServer("1"), ".env.example": "\xef\xbb\xbfA = 'x # y'\r\nB=two # note\r\nC=file\r\nPORT=80\r\n"}
	p := app.plan(t, config.Config{Env: map[string]string{"C": "config"}})
	assert.Equal(t, "x # y|two|config|", p.output(t, `test -f .env && echo "$A|$B|$C|$PORT"`))
	assert.Contains(t, p.Notes[0], ".env.example")

	app[".env"] = "B=own"
	assert.Equal(t, "|own", app.plan(t, config.Config{}).output(t, `echo "$A|$B"`))
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=\"x\\\"\nB='\nexport DB_HOST=${A:-b}$A # c\nU=redis://a@b?c@d/")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, v := range parseDotenv(text, func(string) string { return "" }) {
			require.True(t, end <= v.start && v.start < v.end && v.end <= len(text))
			end = v.end
			require.NotContains(t, remoteHost(v.name, v.value), "@")
		}
	})
}

func TestAThrowawayPostgresIsHandedOverAndRestored(t *testing.T) {
	t.Parallel()
	p := files{"server.js": nodeServer("1"), ".env": "ASYNC_URL=postgresql+asyncpg://u:p@db.example/a\nDB_HOST=db.example"}.
		plan(t, config.Config{Network: unsealed, Services: []string{"postgres"}, Env: map[string]string{"MINE": "${DATABASE_URL}"}})
	address := p.Runner.Getenv("DATABASE_URL")
	assert.Equal(t, address+" 127.0.0.1", p.output(t, `echo "$MINE $DB_HOST"`))
	assert.Equal(t, "postgresql+asyncpg://u:p@127.0.0.1:"+p.Runner.Getenv("PGPORT")+"/a", p.Runner.Getenv("ASYNC_URL"))
	assert.NotContains(t, p.app.read(".env"), "db.example")

	for range 2 {
		conn, err := pgx.Connect(t.Context(), address)
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "CREATE TABLE orders (id int)")
		require.NoError(t, err)
		require.NoError(t, p.change(t, nil))
		require.Error(t, conn.Ping(t.Context()))
	}
}

func TestUnaskedMigrationsReachOnlyAThrowawayDatabase(t *testing.T) {
	t.Parallel()
	owners, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer owners.Close()
	port := owners.Addr().(*net.TCPAddr).Port
	flask := func(body string) files {
		return files{
			"requirements.txt": "flask",
			"app.py":           flaskSource + "import socket, sqlite3\n@app.cli.command('init-db')\ndef init():\n    " + body,
		}
	}
	node := func(body string) files {
		return files{
			"server.js":    nodeServer("1"),
			"up.js":        body,
			"package.json": `{"scripts": {"migrate": "node up.js"}, "dependencies": {"sqlite3": "5"}}`,
		}
	}
	const makeTable = ").execute('create table t (a)')"

	for _, c := range []struct {
		app  files
		note string
	}{
		{flask("sqlite3.connect('made.db'" + makeTable), "`flask init-db` was run"},
		{flask(fmt.Sprintf("sqlite3.connect(%q", t.TempDir()+"/own.db") + makeTable), "was not run"},
		{flask(fmt.Sprintf("socket.create_connection(('127.0.0.1', %d))", port)), "was not run"},
		{node("require('fs').writeFileSync('made.db', '')"), "`npm run migrate` was run"},
		{node(fmt.Sprintf("require('net').connect(%d, '127.0.0.1').unref()", port)), "was not run"},
	} {
		cfg := config.Config{Network: unsealed}
		if c.app["up.js"] != "" {
			cfg.Install = "true"
		}
		p := c.app.plan(t, cfg)
		assert.Contains(t, strings.Join(p.Notes, " "), c.note)
		assert.Equal(t, c.note != "was not run", p.app.has("made.db"))
	}
}

func TestPrismaMigratesUnaskedOnlyAFileInTheCopy(t *testing.T) {
	for source, want := range map[string]string{
		`url = "file:./dev.db"`:                         "prisma db push",
		`url = env("FILE")`:                             "prisma db push",
		`url = "file:/srv/own.db"`:                      "",
		`url = env("UNSET")`:                            "",
		"url = env(\"FILE\")\ndirectUrl = env(\"OWN\")": "",
	} {
		f := files{
			"package.json": `{"devDependencies": {"prisma": "6"}}`, "prisma/schema.prisma": "datasource db {\n" + source + "\n}",
			".env": "FILE=file:dev.db\nOWN=postgres://localhost/shop",
		}.write(t)
		own, err := readManifest(f)
		require.NoError(t, err)
		migration, err := (&nodeStack{Plan: &Plan{app: f, Runner: &proc.Runner{}}, own: own}).migration()
		require.NoError(t, err)
		assert.Equal(t, want, migration.shell, source)
	}
}
