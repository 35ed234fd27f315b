package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

func TestLocate(t *testing.T) {
	const (
		react = `{"scripts": {"start": "react-scripts start"}, "dependencies": {"react": "18"}}`
		next  = `{"scripts": {"dev": "next dev"}, "dependencies": {"next": "15"}}`
	)
	for name, c := range map[string]struct {
		files  files
		config config.Config
		want   string
	}{
		"the top wins":           {files: files{"package.json": expressManifest, "examples/a/package.json": expressManifest}, want: "node ."},
		"beside a front end":     {files: files{"client/package.json": react, "api/package.json": expressManifest}, want: "node api"},
		"beside Next.js pages":   {files: files{"web/package.json": next, "back/requirements.txt": "flask", "back/app.py": flaskSource}, want: "python back"},
		"Next.js alone":          {files: files{"web/package.json": next}, want: "node web"},
		"under a launcher":       {files: files{"package.json": `{"scripts": {"start": "cd api && npm start"}}`, "api/package.json": expressManifest}, want: "node api"},
		"no manifest":            {files: files{"server.js": nodeServer("1")}, want: "node ."},
		"no manifest, further":   {files: files{"README.md": "", "backend/app.py": flaskSource}, want: "python backend"},
		"a package, no manifest": {files: files{"shop/__init__.py": flaskSource}, want: "python ."},
		"npm only for styles":    {files: files{"package.json": `{"devDependencies": {"tailwindcss": "3"}}`, "requirements.txt": "flask", "app.py": flaskSource}, want: "python ."},
		"not in tests":           {files: files{"tests/fake/package.json": expressManifest, "api/package.json": expressManifest}, want: "node api"},
		"the owner's dir":        {files{"a/package.json": expressManifest, "b/package.json": expressManifest}, config.Config{Dir: "b"}, "node b"},
		"the owner's start":      {files{"requirements.txt": "httpbin"}, config.Config{Start: "gunicorn httpbin:app"}, "python ."},
		"a start from above":     {files{"api/package.json": expressManifest}, config.Config{Start: "node api/server.js"}, "node ."},
		"a start of the backend": {files{"package.json": "{}", "api/package.json": expressManifest}, config.Config{Start: "npm start"}, "node api"},
		"a start of the top": {
			files{"package.json": `{"scripts": {"up": "x"}}`, "api/package.json": expressManifest}, config.Config{Start: "npm run up"}, "node .",
		},
		"a workspace": {files: files{
			"package.json": `{"workspaces": ["apps/*", "libs/*"]}`, "apps/api/package.json": expressManifest,
			"libs/auth/package.json": `{"dependencies": {"express": "4"}}`,
		}, want: "node apps/api"},
	} {
		found, err := locate(c.files.write(t).root, c.config)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, found.language+" "+found.dir, name)
	}
}

func TestWhatCannotBeStartedSaysWhatWouldHelp(t *testing.T) {
	for _, c := range []struct {
		files       files
		config      config.Config
		cause, help string
	}{
		{files{"notes.txt": ""}, config.Config{}, "no Node.js or Python app", "`dir: FOLDER`"},
		{files{"a/package.json": expressManifest, "b/app.py": flaskSource}, config.Config{}, "several apps here (a, b)", "`dir: a`"},
		{files{"package.json": expressManifest}, config.Config{Dir: "gone"}, "`dir: gone`", "`dir: FOLDER`"},
		{files{"package.json": "{}"}, config.Config{}, "how to start", "`start: COMMAND`"},
		{files{"package.json": "{\n oops"}, config.Config{}, "package.json:2", "Mend"},
		{files{"pyproject.toml": "[project", "app.py": flaskSource}, config.Config{}, "pyproject.toml cannot be read", "Mend"},
		{files{"app.py": flaskSource}, config.Config{Env: map[string]string{versionSetting: "3.99"}}, "Python 3.99", "uv python install 3.99"},
		{files{"server.js": nodeServer("1")}, config.Config{Setup: []string{"no-such-tool up"}}, "Setting up failed (`no-such-tool up`)", "Add no-such-tool"},
		{files{"server.js": nodeServer("1")}, config.Config{Build: "echo 'Error: no disk 2'; echo bye; false"}, "): Error: no disk 2.", "`build: COMMAND`"},
	} {
		setupErr := c.files.setupErr(t, c.config)
		assert.Contains(t, setupErr.Cause, c.cause)
		assert.Contains(t, setupErr.Help[0], c.help)
	}
}

func TestAdvice(t *testing.T) {
	p := files{
		"package.json": `{"scripts": {"db:undo-migration": "x", "setup-db": "x"}}`,
		"server.js":    nodeServer("1"),
	}.plan(
		t,
		config.Config{Network: unsealed},
	)
	for log, want := range map[string]string{
		"SQLITE_ERROR: no such table: users":                                                           `setup: ["npm run setup-db"]`,
		"Error: connect ECONNREFUSED ::1:5432":                                                         "services: [postgres]",
		`connection to server at "127.0.0.1", port 5432 failed: refused`:                               "services: [postgres]",
		"MongooseServerSelectionError: connect ECONNREFUSED 127.0.0.1:27017":                           "services: [mongodb]",
		"Error 111 connecting to localhost:6379. Connection refused.":                                  "services: [redis]",
		`npm error Unsupported URL Type "workspace:": workspace:*`:                                     "the workspace's top folder",
		"KeyError: 'SECRET_KEY'":                                                                       "env: { SECRET_KEY: VALUE }",
		`Error: "JWT_SECRET" is required`:                                                              "env: { JWT_SECRET: VALUE }",
		"api_key\n  Field required\nREGION\n  Field required":                                          "env: { API_KEY: VALUE, REGION: VALUE }",
		"Error: Cannot find module '@scope/pkg/deep'":                                                  "`npm install @scope/pkg`",
		"Error: Cannot find module './config/logger'":                                                  "loads ./config/logger",
		"a.c:1:10: fatal error: lber.h: No such file or directory":                                     "`apt install libldap2-dev libsasl2-dev`",
		"Error: pg_config executable not found.":                                                       "`apt install libpq-dev`",
		"Error: Could not locate the bindings file. Tried:\n → /a b/node_modules/sqlite3/build/x.node": "`npm approve-scripts sqlite3`",
		"Error: Cannot find module '/a/node_modules/bcrypt/lib/bcrypt_lib.node'":                       "`npm approve-scripts bcrypt`",
		"ModuleNotFoundError: No module named 'yaml'":                                                  "pyyaml",
	} {
		advice := p.Advice(log)
		require.Len(t, advice, 1, log)
		assert.Contains(t, advice[0], want)
	}
	assert.Empty(t, p.Advice("[WARN] SENTRY_URL is not set\nx.py:1: UserWarning: No module named 'ujson'\nError: boom"))
	assert.Empty(t, p.Advice("TypeError: rows is not iterable"))
}
