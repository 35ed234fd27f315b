package launch

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

func manifestWith(packages ...string) string {
	return `{"dependencies": {"` + strings.Join(packages, `": "*", "`) + `": "*"}}`
}

func TestWhichServiceIsExpectedOnAPort(t *testing.T) {
	app := files{
		"package.json": manifestWith("mysql2", "ioredis", "nodemailer", "mongoose"),
		"db.js":        "module.exports = {\n  host: 'localhost',\n  port: 4001,\n  password: 'in-the-code',\n  dialect: 'mysql',\n};",
		"cache.js":     "const cache = new Redis(4002, 'cache');\nconst other = process.env.REDIS_PORT || 4003;",
		"mail.js":      "nodemailer.createTransport({\n  auth: { user: 'a', pass: 'relay-me' },\n  port: 4004,\n});",
		"store.js":     "mongoose.connect('mongodb://root:p%40ss@a:4005,b:4006/shop?replicaSet=main');",
		"config/a.yml": "server:\n  port: 4100\nredis:\n  host: x\n  port: 4007\n",
		"server.js": `const mysql = require('mysql2'), PORT = process.env.PORT || 4101;
			const printer = net.connect({ host: 'localhost', port: 4102 }), PRINTER_PORT = 4103;
			app.listen({ port: 4104 }); fetch('http://localhost:4105/mysql'); const user = { password: 'not-a-service' };`,
		"test/a.js":          "new Redis(4106)",
		"docker-compose.yml": "services:\n  db: {image: 'mariadb:11', ports: ['4008:3306'], volumes: ['./sql:/docker-entrypoint-initdb.d']}\n  ui: {image: mongo-express, ports: ['4107:8081']}",
		"sql/1.sql":          "",
	}.write(t)
	n := readNeeds(
		app,
		parseDotenv("DB_PORT=4009\nDB_PASSWORD=from-env\nQUEUE=rediss://:tls@q:4010\nMAILGUN_PORT=4108", func(string) string { return "" }),
	)

	assert.Equal(t, map[int]string{
		4001: "mysql",
		4002: "redis",
		4003: "redis",
		4004: "smtp",
		4005: "mongodb",
		4006: "mongodb",
		4007: "redis",
		4008: "mysql",
		4009: "mysql",
		4010: "redis",
	}, n.ports)
	assert.Equal(t, []string{"postgres", "", "mysql", "postgres", ""}, []string{
		n.serviceAt(
			"db",
			5432,
		),
		n.serviceAt("db", 5433),
		n.serviceAt("db", 3307),
		n.serviceAt("/tmp/.s.PGSQL.5432", 0),
		n.serviceAt("/run/docker.sock", 0),
	})
	assert.ElementsMatch(t, []string{"from-env", "tls", "in-the-code", "relay-me", "p%40ss", "p@ss"}, distinct(n.passwords))
	assert.Equal(t, "main", n.replicaSet)
	assert.Equal(t, []string{"sql/1.sql"}, n.initScripts["mysql"])
}

func TestASealedAppKeepsItsSettingsAndIsGivenThoseThatItLacks(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "own.db")
	p := files{
		"package.json": manifestWith("pg", "better-sqlite3"),
		"server.js":    nodeServer("process.env.DB_USER + process.env.DB_NAME + (process.env.DB_HOST || 'db') + process.env.MONGO_URL"),
		".env.example": "KEPT=postgres://u:p@db.example/shop?sslmode=require\nNEON=postgres://u:p@db.example/shop?sslmode=require&channel_binding=require&a=1\n" +
			"ATLAS=mongodb+srv://u:p@cluster.example/shop?w=majority\nDB_PORT=\nDATABASE_URL=your_database_url\nFILE=sqlite:///" + outside,
	}.plan(t, config.Config{Install: "true"})
	require.True(t, p.sealed, p.Unsealed)
	for name, want := range map[string]string{
		"KEPT": "postgres://u:p@db.example/shop?sslmode=require", "NEON": "postgres://u:p@db.example:5432/shop?a=1",
		"ATLAS": "mongodb://u:p@cluster.example:27017/shop?w=majority", "DB_PORT": "5432", "DB_USER": "app", "DB_NAME": "shop", "DB_HOST": "", "MONGO_URL": "",
		"DATABASE_URL": "postgresql://app:throwaway-password@127.0.0.1:5432/shop", "FILE": "sqlite:///" + p.app.abs("reprobe-data", outside),
	} {
		assert.Equal(t, want, p.Runner.Getenv(name), name)
	}
	assert.NotContains(t, p.app.read(".env"), "///"+outside)
}

func TestWithoutASealSettingsStillNeverLeadToLocalData(t *testing.T) {
	t.Setenv("REPROBE_SANDBOX", "off")
	cfg := config.Config{Install: "true"}
	p := files{
		"package.json": manifestWith("redis"), ".env": "CACHE=redis://:pw@localhost:6390/2\nREDIS_HOST=localhost",
		"server.js": nodeServer("process.env.REDIS_HOST + (process.env.QUEUE_URL || 'redis://127.0.0.1/1')"),
	}.plan(t, cfg)
	require.False(t, p.sealed)
	front, err := p.startServer("redis")
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("CACHE='redis://:pw@%s/2'\nREDIS_HOST='redis.invalid'", front), p.app.read(".env"))
	assert.Equal(t, "redis://"+front+"/1", p.Runner.Getenv("QUEUE_URL"))
	assert.Contains(t, p.Services()[0].Addresses, "localhost:6390")

	for want, app := range map[string]files{
		"a driver for MongoDB":       {"package.json": manifestWith("mongoose"), "server.js": nodeServer("mongoose.connect('mongodb://localhost/shop')")},
		"STORE in .env:1 names a":    {".env": "STORE=mssql://sa:pw@localhost/shop", "server.js": nodeServer("1")},
		"DB in the command that run": {"package.json": `{"scripts": {"start": "DB=postgres://localhost/a node server.js"}}`, "server.js": nodeServer("1")},
	} {
		assert.Contains(t, app.setupErr(t, cfg).Cause, want)
		app.plan(t, config.Config{Install: "true", Network: unsealed})
	}
}

func TestSQLFilesGiveADatabaseItsTablesAndRows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		app         files
		table, note string
	}{
		"compose, then a seed": {files{
			"package.json": manifestWith("mysql2"),
			"compose.yaml": "services:\n  db: {image: 'mysql:8', environment: [MYSQL_DATABASE=shop], volumes: ['./first.sql:/docker-entrypoint-initdb.d/a.sql:ro']}",
			"first.sql":    "\xef\xbb\xbfCREATE DATABASE shop;\r\nUSE shop;\r\nCREATE TABLE users (name text) COLLATE=utf8mb4_0900_ai_ci;\r\n",
			"db/seed.sql":  "INSERT INTO users VALUES ('ada'); INSERT INTO nothing VALUES (1);",
		}, "mysql:users", "Not all of db/seed.sql could be run"},
		"the README, for a database that only the code names": {files{
			"package.json": manifestWith("pg"),
			"README.md":    "```sh\ncreatedb api\n```\n```sql\napi=> CREATE TABLE users (\n  name text\n);\nINSERT INTO users VALUES ('ada');\n```",
		}, "postgres:users", "`README.md` was run"},
		"SQLite": {files{
			"db.js":             "new sqlite3.Database('./shop.db')",
			"migrations/2.sql":  "CREATE TABLE users (name);\n-- migrate:down\nDROP TABLE users;",
			"migrations/10.sql": "INSERT INTO users VALUES ('ada');",
		}, "sqlite:users", "`migrations/10.sql` was run"},
	} {
		t.Run(name, func(t *testing.T) {
			c.app["server.js"] = nodeServer("1")
			p := c.app.plan(t, config.Config{Install: "true"})
			data, err := p.Data(t.Context())
			require.NoError(t, err)
			assert.Regexp(t, "^1 rows", data[c.table], p.Notes)
			assert.Contains(t, strings.Join(p.Notes, " "), c.note)
			assert.Contains(t, p.SeedText(), "'ada'")
		})
	}
}
