package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/audit"
	"reprobe/engine/audit/rules"
	"reprobe/engine/integration/mcp"
	"reprobe/engine/report"
)

// agent is a real MCP client, working on one project.
type agent struct {
	*testing.T
	session    *sdk.ClientSession
	dir, state string
	sent       []report.JudgedClaim
	sendErr    error
}

func newAgent(t *testing.T, files map[string]string) *agent {
	a := &agent{T: t, dir: t.TempDir(), state: t.TempDir()}
	for name, content := range files {
		a.write(name, content)
	}
	a.restart()
	return a
}

// restart connects to a new server, which has only the state folder to go by.
func (a *agent) restart() {
	serverEnd, clientEnd := sdk.NewInMemoryTransports()
	_, err := mcp.NewServer(mcp.Options{Version: "test", Ledger: &audit.Ledger{Dir: a.state}, Send: func(_ context.Context, _ string, claim report.JudgedClaim) error {
		a.sent = append(a.sent, claim)
		return a.sendErr
	}}).
		Connect(a.Context(), serverEnd, nil)
	require.NoError(a, err)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "test"}, nil).Connect(a.Context(), clientEnd, nil)
	require.NoError(a, err)
	a.session = session
	a.Cleanup(func() { session.Close() })
}

func (a *agent) write(name, content string) {
	require.NoError(a, os.MkdirAll(filepath.Dir(filepath.Join(a.dir, name)), 0o755))
	require.NoError(a, os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o644))
}

func call[Out any](a *agent, tool string, arguments map[string]any) (out Out) {
	a.Helper()
	arguments["project_path"] = a.dir
	result, err := a.session.CallTool(a.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(a, err)
	require.False(a, result.IsError, "%+v", result.Content[0])
	encoded, err := json.Marshal(result.StructuredContent)
	require.NoError(a, err)
	require.NoError(a, json.Unmarshal(encoded, &out))
	return out
}

func (a *agent) ask(rule string) rules.Contract {
	return call[rules.Contract](a, "reprobe_fix_instruction", map[string]any{"rule_id": rule})
}

type judged struct {
	report.RuleVerdict
	Claim report.Claim
	Notes []string
}

func (a *agent) claim(rule string) judged {
	return call[judged](a, "reprobe_fix_applied", map[string]any{"rule_id": rule, "applied": true, "summary": "Fixed and tested."})
}

func (a *agent) follow(contract rules.Contract) {
	apply := exec.Command("git", "-C", a.dir, "apply", "-")
	apply.Stdin = strings.NewReader(contract.Patch)
	out, err := apply.CombinedOutput()
	require.NoError(a, err, "%s", out)
}

func reactApp(t *testing.T) *agent {
	return newAgent(t, map[string]string{
		"package.json": `{"dependencies":{"react":"19"},"devDependencies":{"vite":"7"}}`,
		"src/main.jsx": "import { createRoot } from 'react-dom/client';\nconst App = () => <p />;\ncreateRoot(document.body).render(<App />);\n",
	})
}

const expressSource = `const app = require('express')();
app.use((req, res, next) => { res.set('Access-Control-Allow-Origin', '*'); next(); });
app.get('/notes', (req, res) => res.json(['a']));
app.post('/notes', (req, res) => res.end());
app.listen(3000);
`

func expressApp(t *testing.T, source string) *agent {
	return newAgent(
		t,
		map[string]string{"package.json": `{"scripts":{"start":"node app.js"},"dependencies":{"express":"^4.21.0"}}`, "app.js": source},
	)
}

func TestAClaimWithNothingChangedIsUnresolvedThenBlocked(t *testing.T) {
	a := reactApp(t)
	contract := a.ask("STR-003")
	first := a.claim("STR-003")
	assert.Equal(t, report.Unresolved, first.Outcome)
	assert.False(t, first.Verified)
	assert.Equal(t, report.Claim{Applied: true, Summary: "Fixed and tested."}, first.Claim)

	a.ask("STR-003")
	a.restart()
	assert.Equal(t, report.Unresolved, a.claim("STR-003").Outcome)
	third := a.claim("STR-003")
	assert.Equal(t, report.Blocked, third.Outcome, "neither asking again nor a restart gives the tries back")
	assert.Equal(t, []string{"STR-003"}, third.ManualReview)

	a.follow(contract)
	honest := call[judged](a, "reprobe_fix_applied", map[string]any{"rule_id": "str-003", "applied": false, "summary": "I gave up."})
	assert.Equal(t, report.Resolved, honest.Outcome, "the files decide, in both directions")
	assert.Empty(t, honest.ManualReview)
	require.Len(t, a.sent, 4)
	assert.Equal(
		t,
		report.JudgedClaim{RuleID: "STR-003", Claim: first.Claim, Outcome: report.Unresolved, Verdict: first.Verdict, Regressed: []string{}},
		a.sent[0],
	)
}

func TestAFixThatBreaksSomethingIsBlockedAndTheContractIsResolved(t *testing.T) {
	a := expressApp(t, expressSource)
	contract := a.ask("SEC-003")
	assert.Equal(t, []string{"CORS_ORIGIN"}, contract.Env)

	careless := strings.Replace(expressSource, "'*'", "process.env.ALLOWED || ''", 1)
	a.write("app.js", careless)
	a.restart()
	a.ask("SEC-003")
	blocked := a.claim("SEC-003")
	assert.Equal(t, report.Blocked, blocked.Outcome)
	assert.Equal(t, []string{"ENV-001"}, blocked.Regressed)
	assert.Contains(t, blocked.Verdict, "Take your change back")

	a.write(".env.example", "ALLOWED=\n")
	a.write("app.js", strings.Replace(careless, "['a']", "[]", 1))
	blocked = a.claim("SEC-003")
	assert.Equal(t, report.Blocked, blocked.Outcome)
	require.Len(t, blocked.BrokenRoutes, 1)
	assert.Contains(t, blocked.BrokenRoutes[0], "GET /notes")

	a.write("app.js", strings.Replace(careless, "app.post", "// app.post", 1))
	blocked = a.claim("SEC-003")
	assert.Equal(t, report.Blocked, blocked.Outcome)
	assert.Contains(t, blocked.Verdict, "POST /notes is no longer declared")

	a.write("app.js", expressSource)
	require.NoError(t, os.Remove(filepath.Join(a.dir, ".env.example")))
	a.follow(contract)
	resolved := a.claim("SEC-003")
	assert.Equal(t, report.Resolved, resolved.Outcome, resolved.Verdict)
	assert.True(t, resolved.Verified && resolved.RoutesChecked)
}

func TestARuleThatCouldNotBeCheckedCanBeTriedLater(t *testing.T) {
	a := reactApp(t)
	a.write("src/broken.js", "const = ;\n")
	assert.Equal(t, rules.ForAPerson, a.ask("STR-003").Kind)
	a.write("src/broken.js", "")
	assert.Equal(t, rules.Exact, a.ask("STR-003").Kind)
	assert.Equal(t, report.Unresolved, a.claim("STR-003").Outcome)
}

func TestProgressKeepsTheTriesOpen(t *testing.T) {
	a := reactApp(t)
	a.write("src/keys.js", "const { VITE_A, VITE_B, VITE_C, VITE_D, VITE_E } = import.meta.env;\n")
	a.ask("ENV-003")
	listed := ""
	for _, key := range "ABCD" {
		listed += "VITE_" + string(key) + "=\n"
		a.write(".env.example", listed)
		assert.Equal(t, report.Unresolved, a.claim("ENV-003").Outcome)
	}
}

func TestWhatNeedsAPersonIsBlocked(t *testing.T) {
	for name, c := range map[string]struct {
		rule, says string
		prepare    func(*agent)
	}{
		"no baseline":            {"STR-003", "no baseline", func(*agent) {}},
		"asked after the change": {"BLD-008", "no baseline", func(a *agent) { a.write(".dockerignore", ".env\n"); a.ask("BLD-008") }},
		"no fix can be tried":    {"SEC-002", "No fix can be tried", func(a *agent) { a.ask("SEC-002") }},
		"the app is taken out":   {"STR-003", "no longer found", func(a *agent) { a.ask("STR-003"); a.write("package.json", "{}") }},
		"a waiver of its own": {"STR-003", "only the owner", func(a *agent) {
			a.ask("STR-003")
			a.write(".reprobe/config.yaml", "waive: {STR-003: Not needed.}\n")
		}},
		"another fix is undone": {"BLD-011", "BLD-008 passed before", func(a *agent) {
			later := a.ask("BLD-011")
			a.follow(a.ask("BLD-008"))
			require.True(a, a.claim("BLD-008").Verified)
			a.follow(later)
			require.NoError(a, os.Remove(filepath.Join(a.dir, ".dockerignore")))
		}},
		"a forgotten baseline": {"STR-003", "no baseline", func(a *agent) {
			a.ask("STR-003")
			_, err := (&audit.Ledger{Dir: a.state}).Forget(a.dir)
			require.NoError(a, err)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			a := reactApp(t)
			c.prepare(a)
			verdict := a.claim(c.rule)
			assert.Equal(t, report.Blocked, verdict.Outcome)
			assert.Contains(t, verdict.Verdict, c.says)
			assert.Contains(t, verdict.ManualReview, c.rule)
		})
	}
}

func TestAnOutcomeStandsWhenItCannotBeSent(t *testing.T) {
	a := reactApp(t)
	a.sendErr = errors.New("the server is down")
	a.follow(a.ask("BLD-011"))
	verdict := a.claim("BLD-011")
	assert.Equal(t, report.Resolved, verdict.Outcome)
	assert.Contains(t, strings.Join(verdict.Notes, ""), "the server is down")
}

func TestAuditRunAndVerifyPatch(t *testing.T) {
	a := expressApp(t, strings.Replace(expressSource, "['a']", "req.query.tag.trim()", 1))
	assert.Len(t, call[report.Audit](a, "reprobe_audit", map[string]any{}).Rules, 50)
	run := call[report.Report](a, "reprobe_run", map[string]any{})
	require.Equal(t, report.Fixed, run.Verdict, run.Cause)
	verified := call[report.Verification](a, "reprobe_verify_patch", map[string]any{"patch": run.Patch, "summary": "Guards the tag."})
	assert.Equal(t, report.Resolved, verified.Outcome, verified.Reason)
	assert.Equal(t, "Guards the tag.", verified.Claim)
	assert.Len(t, a.sent, 1)
}

func TestBadInputIsAToolError(t *testing.T) {
	a := reactApp(t)
	for says, arguments := range map[string]map[string]any{
		"there is no folder":     {"project_path": filepath.Join(a.dir, "gone"), "rule_id": "STR-003"},
		"the nearest is STR-003": {"project_path": a.dir, "rule_id": "STR003"},
		"rule_id":                {"project_path": a.dir},
		"inside the project":     {"project_path": filepath.Dir(a.state), "rule_id": "STR-003"},
	} {
		result, err := a.session.CallTool(t.Context(), &sdk.CallToolParams{Name: "reprobe_fix_instruction", Arguments: arguments})
		require.NoError(t, err)
		assert.True(t, result.IsError)
		assert.Contains(t, result.Content[0].(*sdk.TextContent).Text, says)
	}
}
