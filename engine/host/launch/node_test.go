package launch

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

func TestLikeAppsShareAnInstallThatNeitherCanChange(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "ghs_0123456789")
	first := files{
		"package.json": `{"name": "first", "dependencies": {"express": "^4.21.0"}, "scripts": {"prepare": "husky install",
			"postinstall": "echo \"module.exports = 'changed$GITHUB_TOKEN'\" > node_modules/express/index.js"}}`,
		"server.js": nodeServer("require('express')"),
	}.plan(t, config.Config{})
	assert.Equal(t, "changed", first.answer(t))
	assert.Empty(t, first.Notes)
	require.NoError(t, first.copy.Remove())

	var steps []string
	second, err := prepare(t, files{"package.json": expressManifest, "server.js": nodeServer("typeof require('express')")}.write(t),
		config.Config{}, Options{Step: func(step string) { steps = append(steps, step) }})
	require.NoError(t, err)
	assert.Empty(t, steps)
	assert.Equal(t, "function", second.answer(t))
	assert.NoDirExists(t, filepath.Join(second.copy.Source(), "node_modules"))
}

func TestAStartScriptThatBuildsFirstDoesNotBuildOnEveryBoot(t *testing.T) {
	p := files{
		"package.json": `{"scripts": {"build": "cp source.js built.js", "start": "npm run build && node built.js"}}`,
		"source.js":    nodeServer("'as given'"),
	}.plan(t, config.Config{})
	assert.Equal(t, "node built.js", p.Starts[0])
	require.NoError(t, p.change(t, workspace.Changes{"source.js": []byte(nodeServer("'patched'"))}))
	assert.Equal(t, "patched", p.answer(t))
}

func TestAWorkspaceLoadsTheCopysPackages(t *testing.T) {
	for name, own := range map[string]files{
		"npm":  {},
		"yarn": {"yarn.lock": "# yarn lockfile v1\n"},
		"pnpm": {
			"pnpm-workspace.yaml":   "packages:\n  - 'apps/*'\n  - 'libs/**'\n",
			"apps/api/package.json": `{"name": "api", "version": "1.0.0", "dependencies": {"greeting": "workspace:*"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := files{
				"package.json":               `{"private": true, "workspaces": ["apps/*", "libs/*"]}`,
				"apps/api/package.json":      `{"name": "api", "version": "1.0.0", "dependencies": {"greeting": "1.0.0"}}`,
				"apps/api/server.js":         nodeServer("require('greeting')"),
				"libs/greeting/package.json": `{"name": "greeting", "version": "1.0.0", "main": "built.js", "scripts": {"build": "cp source.js built.js"}}`,
				"libs/greeting/source.js":    "module.exports = 'as given'",
			}
			maps.Copy(app, own)
			p := app.plan(t, config.Config{})
			assert.Equal(t, "apps/api", p.Dir)
			require.NoError(t, p.change(t, workspace.Changes{"libs/greeting/source.js": []byte("module.exports = 'patched'")}))
			assert.Equal(t, "patched", p.answer(t))
			require.NoError(t, p.change(t, nil))
			assert.Equal(t, "as given", p.output(t, `node -p "require('greeting')"`))
		})
	}
}

func TestTypeScriptIsBuiltWithSourceMaps(t *testing.T) {
	t.Parallel()
	p := files{
		"package.json":  `{"scripts": {"start": "node dist/main.js", "build": "tsc"}, "devDependencies": {"typescript": "~5.6.0"}}`,
		"tsconfig.json": `{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true, /* no maps */}, "include": ["src"]}`,
		"src/main.ts":   "declare const require: any, process: any;\ninterface Gone {\n}\n" + nodeServer("new Error().stack"),
		"dist/main.js":  nodeServer("'a stale build'"),
	}.plan(t, config.Config{})
	assert.Contains(t, p.answer(t), "src/main.ts:4:")

	err := p.change(t, workspace.Changes{"src/main.ts": []byte("const n: number = 'text';")})
	require.ErrorAs(t, err, new(*SetupError))
	assert.ErrorContains(t, err, "src/main.ts(1,7): error TS2322")
}

func TestAnAppsOwnPackagesAreTheFallback(t *testing.T) {
	p := files{"server.js": nodeServer("require('vendored')"), "node_modules/vendored/index.js": "module.exports = 7"}.plan(t, config.Config{})
	assert.Equal(t, "7", p.answer(t))
}

func TestAnIsolatedAppAndItsInstallScriptsAreKeptFromTheServer(t *testing.T) {
	if proc.SandboxAvailable() == "" {
		t.Skip("this machine has no sandbox")
	}
	t.Setenv("SERVER_SETTING", "private")
	const try = `(() => { try { return require('fs').readFileSync(process.env.TARGET) } catch { return 'refused' } })()`
	data := files{
		"key":                     "private",
		"clones/app/package.json": `{"scripts": {"postinstall": "node install.js > seen"}}`,
		"clones/app/install.js":   "console.log(String(" + try + "))",
		"clones/app/server.js":    nodeServer("[" + try + ", require('fs').readFileSync('seen'), process.env.SERVER_SETTING]"),
	}.write(t)
	other := files{"server.js": nodeServer("1")}.plan(t, config.Config{})
	p, err := prepare(t, folder{root: data.abs("clones/app")}, config.Config{}, Options{
		Isolated: true, Hidden: []string{data.root}, CacheDir: data.abs("cache"), Secrets: map[string]string{"TARGET": data.abs("key")},
	})
	require.NoError(t, err)
	assert.Equal(t, "refused,refused\n,", p.answer(t))
	assert.Equal(t, "no", p.output(t, "cat "+proc.Quote(other.app.abs("server.js"))+" 2>/dev/null || echo no"))

	other.output(t, "touch "+proc.Quote(filepath.Join(other.copy.Source(), "litter"))+" || true")
	left, err := os.ReadDir(other.copy.Source())
	require.NoError(t, err)
	assert.Len(t, left, 1)
}

func BenchmarkWarmPrepare(b *testing.B) {
	source := files{"package.json": expressManifest, "server.js": ""}.write(b)
	for b.Loop() {
		c, err := workspace.New(b.Context(), source.root, workspace.Options{})
		require.NoError(b, err)
		_, err = Prepare(b.Context(), c, config.Config{}, Options{})
		require.NoError(b, err)
		require.NoError(b, c.Checkpoint())
		require.NoError(b, c.Remove())
	}
}
