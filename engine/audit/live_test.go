package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/audit"
	"reprobe/engine/audit/rules"
	"reprobe/engine/report"
)

// openApp has CORS, a limiter and an error handler that its source does not settle.
func openApp(t *testing.T, origin, limiter, describe string) string {
	dir := expressApp(t, `const pattern = new RegExp(process.env.ORIGIN_PATTERN || '`+origin+`');
app.use(require('cors')({ origin: (origin, done) => done(null, pattern.test(origin)) }));
let total = 0;
app.use((req, res, next) => { `+limiter+`; res.set('RateLimit-Remaining', String(20 - count)); count > 20 ? res.sendStatus(429) : next(); });
const describe = new Function('problem', 'return `+describe+`');
app.get('/notes', (req, res) => res.json([]));
app.get('/broken', (req, res) => res.json(req.missing.field));
app.use((err, req, res, next) => res.status(500).json({ error: describe(err) }));`)
	withCORS := strings.Replace(manifest, `"express"`, `"cors":"^2.8.5","express"`, 1)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(withCORS), 0o644))
	return dir
}

func openRules(t *testing.T, dir string, options audit.Options) (statuses [3]report.RuleStatus, told string) {
	result, err := audit.Run(t.Context(), dir, options)
	require.NoError(t, err)
	for _, rule := range result.Rules {
		for i, id := range []string{rules.CORSRule, rules.RateLimitRule, rules.ErrorsRule} {
			if rule.ID == id {
				statuses[i], told = rule.Status, told+fmt.Sprint(rule.Findings)
			}
		}
	}
	return statuses, told + fmt.Sprint(result.Notes)
}

func each(status report.RuleStatus) [3]report.RuleStatus {
	return [3]report.RuleStatus{status, status, status}
}

func TestTheRunningAppPassesWhatItsSourceLeavesOpen(t *testing.T) {
	dir := openApp(t, "^$", "const count = ++total", `process.env.NODE_ENV === "production" ? "failed" : problem.stack`)
	statuses, _ := openRules(t, dir, audit.Options{})
	require.Equal(t, each(report.RuleError), statuses)
	statuses, told := openRules(t, dir, audit.Options{Boot: true})
	assert.Equal(t, each(report.RulePass), statuses, told)
}

func TestTheRunningAppFailsWhatItsSourceLeavesOpen(t *testing.T) {
	statuses, told := openRules(t, openApp(t, "^https", "const count = 1", "problem.stack"), audit.Options{Boot: true})
	assert.Equal(t, each(report.RuleFail), statuses, told)
	for _, seen := range []string{"allows the origin https://stranger.invalid", "counted none of", "GET /broken answers with a stack trace"} {
		assert.Contains(t, told, seen)
	}
}

func TestAnAppThatDoesNotBootSettlesNothing(t *testing.T) {
	statuses, told := openRules(t, openApp(t, "(", "const count = 1", "1"), audit.Options{Boot: true})
	assert.Equal(t, each(report.RuleError), statuses)
	assert.Contains(t, told, "could not be tried")
}
