package launch

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type scripts map[string]string

func (s scripts) manifest(t testing.TB, others files) manifest {
	text, err := json.Marshal(map[string]any{"scripts": s})
	require.NoError(t, err)
	others["package.json"] = string(text)
	m, err := readManifest(others.write(t))
	require.NoError(t, err)
	return m
}

func TestScriptsRunWithoutWrappers(t *testing.T) {
	m := scripts{"api": "nodemon api.js", "ui": "vite", "premigrate": "echo a; echo b", "migrate": "knex migrate:latest", "loop": "npm run loop"}.
		manifest(t, files{"server.js": nodeServer("1"), "api.js": "", "other.json": `{"exec": "tsx src/main.ts", "env": {"A": "b c"}}`})
	for script, want := range map[string]string{
		"node  server.js > 'my log' 2>&1": "node  server.js > 'my log' 2>&1",
		"nodemon":                         "node server.js",
		"npx nodemon -w src --ext js,json -r dotenv/config api.js":  "node -r dotenv/config api.js",
		`nodemon --watch src --exec "ts-node --files" src/index.ts`: "ts-node --files src/index.ts",
		"nodemon --config other.json":                               "A='b c' tsx src/main.ts",
		"nodemon src/index.ts":                                      "ts-node src/index.ts",
		"cross-env A=1 B='x y' node --watch api.js":                 "A=1 B='x y' node api.js",
		"set DEBUG=app:* && node api.js":                            "export DEBUG=app:* && node api.js",
		"tsx watch --clear-screen=false src/index.ts":               "tsx src/index.ts",
		"ts-node-dev --respawn --transpile-only src/a.ts":           "ts-node --transpile-only src/a.ts",
		"pm2 start ecosystem.config.js -i max":                      "node server.js",
		"forever start api.js":                                      "node api.js",
		`concurrently -n a,b "npm:ui" "npm run api"`:                "node api.js",
		"A=1 yarn migrate && PORT=80 npm run api":                   "( export A=1; ( echo a; echo b ) && knex migrate:latest ) && PORT=80 node api.js",
		"cd client && npm run api":                                  "cd client && npm run api",
		"npm run api -- --flag":                                     "npm run api -- --flag",
		"eslint --fix . && esbuild a.ts --watch && node out.js":     "true && esbuild a.ts --sourcemap && node out.js",
		"npm run loop":      "npm run loop",
		"nodemon 'unclosed": "nodemon 'unclosed",
	} {
		assert.Equal(t, want, m.simplify(script, 0), script)
	}
}

func TestTheBestStartComesFirst(t *testing.T) {
	server := nodeServer("1")
	for name, c := range map[string]struct {
		scripts scripts
		files   files
		want    []string
	}{
		"once each":           {scripts{"start": "node a.js", "dev": "nodemon a.js"}, files{"a.js": ""}, []string{"node a.js"}},
		"the Procfile":        {scripts{"start": "node a"}, files{"a.js": "", "b.js": "", "Procfile": "worker: x\r\nweb: node b\r\n"}, []string{"node b", "node a"}},
		"source before build": {scripts{"start": "node dist/a.js", "dev": "tsx watch a.ts", "build": "tsc"}, files{"dist/a.js": ""}, []string{"tsx a.ts", "node dist/a.js"}},
		"another name":        {scripts{"start": "node dist/a.js", "build": "tsc", "watch": "tsc -w", "watch-server": "nodemon a.ts"}, files{}, []string{"ts-node a.ts", "node dist/a.js"}},
		"Next.js":             {scripts{"start": "next start", "dev": "next dev", "build": "next build"}, files{}, []string{"next dev", "next start"}},
		"NestJS builds once":  {scripts{"start": "nest start", "start:prod": "node dist/main", "build": "nest build"}, files{}, []string{"node dist/main", "nest start"}},
		"no script":           {scripts{}, files{"app.js": "module.exports = app", "bin/www": server}, []string{"node bin/www"}},
		"a TypeScript entry":  {scripts{}, files{"src/main.ts": server}, []string{"tsx src/main.ts"}},
		"a missing file":      {scripts{"start": "node gone.js"}, files{"server.js": server}, []string{"node server.js", "node gone.js"}},
		"not the front end":   {scripts{"start": "react-scripts start", "server": "node api.js"}, files{"api.js": ""}, []string{"node api.js"}},
	} {
		assert.Equal(t, c.want, c.scripts.manifest(t, c.files).starts(false), name)
	}
}

func TestChooseManager(t *testing.T) {
	for want, app := range map[string]files{
		"":                    {"package-lock.json": "{}", "yarn.lock": ""},
		"pnpm@8":              {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
		"pnpm@9.1.0":          {"package.json": `{"packageManager": "pnpm@9.1.0+sha512.abc"}`},
		"yarn@1":              {"yarn.lock": "# yarn lockfile v1"},
		"@yarnpkg/cli-dist@4": {"yarn.lock": "#\n__metadata:\n  version: 8"},
	} {
		m, err := readManifest(app.write(t))
		require.NoError(t, err)
		assert.Equal(t, want, chooseManager(m).pkg)
	}
}

func FuzzSimplify(f *testing.F) {
	for _, script := range []string{"cross-env A=1 nodemon -x 'npm run a' b", "a && (b | c) > d <<E\n$(e)\nE", "uv run gunicorn -w4 a:b"} {
		f.Add(script)
	}
	m := scripts{"a": "concurrently npm:b npm:a", "b": "node b.js"}.manifest(f, files{})
	f.Fuzz(func(t *testing.T, script string) {
		m.simplify(script, 0)
		rewrite(script, oneProcess)
		require.Equal(t, script, rewrite(script, call.String))
	})
}
