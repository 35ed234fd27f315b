package rules_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/audit/rules"
	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
)

func under(dir string, files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, content := range files {
		moved[dir+"/"+name] = content
	}
	return moved
}

func auditOf(t *testing.T, loaded *rules.Project) *report.Audit {
	audit, err := loaded.Audit(t.Context(), "")
	require.NoError(t, err)
	return audit
}

// fixAll applies the whole plan to the folder.
func fixAll(t *testing.T, dir string) *rules.Plan {
	plan, err := load(t, dir).Plan(t.Context(), "", nil)
	require.NoError(t, err)
	for name, content := range plan.Changes(len(plan.Steps)) {
		write(t, dir, map[string]string{name: string(content)})
	}
	return plan
}

func TestBareAppsGoToAFullScore(t *testing.T) {
	apart := under("server", smallest[rules.Express])
	maps.Copy(apart, under("web app", smallest[rules.React]))
	together := maps.Clone(smallest[rules.React])
	together["server.js"] = smallest[rules.Express]["app.js"]
	together["package.json"] = `{"dependencies":{"express":"4","react":"19"},"devDependencies":{"vite":"7"}}`
	for name, c := range map[string]struct {
		files map[string]string
		apps  int
	}{"Express": {smallest[rules.Express], 1}, "React": {smallest[rules.React], 1}, "both, apart": {apart, 2}, "both, in one package": {together, 2}} {
		t.Run(name, func(t *testing.T) {
			dir := project(t, c.files)
			before := auditOf(t, load(t, dir))
			assert.Len(t, before.Apps, c.apps)
			assert.Len(t, before.Rules, 50)
			assert.Less(t, *before.Score, 50)

			fix, err := fixAll(t, dir).Report(t.Context(), before)
			require.NoError(t, err)
			assert.Empty(t, fix.Manual)
			assert.Equal(t, name == "both, in one package", strings.Contains(fmt.Sprint(fix.Fixed), "If Express serves the bundle"))
			assert.Len(t, fix.Fixed, len(before.With(report.RuleFail)))

			after := auditOf(t, load(t, dir))
			assert.Equal(t, 100, *after.Score)
			assert.Equal(t, after.Score, fix.Score)
			assert.Equal(t, report.ExitGood, after.ExitCode())
			assert.Empty(t, fixAll(t, dir).Steps, "a second fix changes nothing")
		})
	}
}

func TestFixesKeepWindowsLineEnds(t *testing.T) {
	files := map[string]string{".gitignore": "*.log\n", ".env.example": "A=1\n"}
	maps.Copy(files, smallest[rules.Express])
	for name, content := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	dir := project(t, files)
	fixAll(t, dir)
	assert.Equal(t, 100, *auditOf(t, load(t, dir)).Score)
	for name, before := range files {
		after := read(dir, name)
		assert.NotEqual(t, before, after, name)
		assert.True(t, strings.HasPrefix(after, "\ufeff"), name)
		assert.Equal(t, strings.Count(after, "\n"), strings.Count(after, "\r\n"), name)
	}
}

func TestAFolderWithNeitherStackHasNoScore(t *testing.T) {
	for _, manifest := range []string{`{"dependencies":{"fastify":"5"}}`, `{"dependencies":{"react":"19","next":"15","vite":"7"}}`} {
		audit := auditOf(
			t,
			load(t, project(t, map[string]string{"package.json": manifest, "test/fixtures/package.json": smallest[rules.Express]["package.json"]})),
		)
		assert.Nil(t, audit.Score)
		assert.Len(t, audit.With(report.RuleSkipped), 50)
		assert.Equal(t, report.ExitUnresolved, audit.ExitCode())
	}
}

func TestWaivers(t *testing.T) {
	dir := project(t, smallest[rules.Express])
	waived, err := rules.Load(t.Context(), dir, map[string]string{"sec-002": "The gateway sets the headers."})
	require.NoError(t, err)
	result := check(t, waived, "SEC-002")
	assert.Equal(t, report.RuleWaived, result.Status)
	assert.Equal(t, "The gateway sets the headers.", result.Reason)
	assert.Greater(t, *auditOf(t, waived).Score, *auditOf(t, load(t, dir)).Score)

	_, err = rules.Load(t.Context(), dir, map[string]string{"SEC-02": "A slip."})
	var bad *report.InputError
	require.ErrorAs(t, err, &bad)
	assert.Contains(t, err.Error(), "the nearest is SEC-002")
}

func TestAShallowHistoryIsAnError(t *testing.T) {
	dir, clone := project(t, smallest[rules.Express]), t.TempDir()
	commit(t, dir)
	write(t, dir, map[string]string{"README.md": "Notes"})
	commit(t, dir)
	git(t, clone, "clone", "-q", "--depth=1", "file://"+dir, ".")
	result := check(t, load(t, clone), "GIT-003")
	assert.Equal(t, report.RuleError, result.Status)
	assert.Contains(t, result.Reason, "--unshallow")
}

func TestAnAppInsideALargerRepository(t *testing.T) {
	files := under("api", smallest[rules.Express])
	files[".gitignore"], files["other/keys.js"] = "node_modules\n", "exports.key = '{{stripe}}';\n"
	files[".github/workflows/ci.yml"] = "on: push\njobs: {test: {steps: [{run: npm test}]}}\n"
	dir := project(t, files)
	commit(t, dir)
	loaded := load(t, filepath.Join(dir, "api"))
	for _, id := range []string{"GIT-001", "GIT-002", "GIT-003", "BLD-003"} {
		assert.Equal(t, report.RulePass, check(t, loaded, id).Status, id)
	}
}

func TestAWorkflowCountsOnlyAtTheTopOfTheRepository(t *testing.T) {
	files := under("api", smallest[rules.Express])
	files["api/.github/workflows/old.yml"] = "on: push\njobs: {test: {}}\n"
	top := project(t, files)
	commit(t, top)
	plan := func(dir string) *rules.Plan {
		plan, err := load(t, dir).Plan(t.Context(), "BLD-003", nil)
		require.NoError(t, err)
		return plan
	}
	inner := plan(filepath.Join(top, "api"))
	assert.Contains(t, string(inner.Changes(len(inner.Steps))["../.github/workflows/ci.yml"]), `working-directory: "api"`)
	outer := plan(top)
	assert.Contains(t, string(outer.Changes(len(outer.Steps))[".github/workflows/ci.yml"]), `working-directory: "api"`)

	write(t, top, map[string]string{".github/workflows/ci.yml": "name: unfinished\n"})
	assert.Empty(t, plan(filepath.Join(top, "api")).Steps, "the owner's file is not written over")
}

func TestALinkOutOfTheFolderIsNotRead(t *testing.T) {
	dir, outside := project(t, smallest[rules.Express]), project(t, map[string]string{"Dockerfile": "FROM node\n"})
	require.NoError(t, os.Symlink(filepath.Join(outside, "Dockerfile"), filepath.Join(dir, "Dockerfile")))
	assert.Equal(t, report.RuleFail, check(t, load(t, dir), "BLD-001").Status)
}

func TestGuardNamesWhatAPatchBreaks(t *testing.T) {
	code, err := syntax.Load(t.Context(), project(t, smallest[rules.Express]))
	require.NoError(t, err)
	guard, app := rules.Guard(code, nil), smallest[rules.Express]["app.js"]

	broken, err := guard.Regressed(t.Context(), map[string][]byte{"app.js": []byte(app + "console.log('this rule failed already');\n")})
	require.NoError(t, err)
	assert.Empty(t, broken)

	broken, err = guard.Regressed(t.Context(), map[string][]byte{"app.js": []byte(app + "exports.mode = process.env.MODE;\n")})
	require.NoError(t, err)
	assert.Equal(t, []string{"ENV-001 passed before, and now: app.js:5: MODE is read here, and there is no .env.example to list it"}, broken)
}

func TestTheManualListsEveryRule(t *testing.T) {
	manual := read("../../../docs", "audit.md")
	for _, id := range rules.IDs() {
		assert.Contains(t, manual, "| "+id+" |")
	}
}
