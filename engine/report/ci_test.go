package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gmtext "github.com/yuin/goldmark/text"
)

var ciPlace = Place{Prefix: "services/my api", Anchor: "package.json"}

// ciReport makes a report that concludes in the verdict, with words where an app's own would stand.
func ciReport(t testing.TB, verdict Verdict, words string) *Report {
	r := &Report{Served: true, Cause: words, Routes: []Route{
		{Method: "GET", Path: "/tax", Sources: []Source{FromSource}, State: Probed, DeclaredAt: "app.js:4"},
		{Method: "GET", Path: "/sum", Sources: []Source{FromSource}, State: Probed},
		{Method: "POST", Path: "/orders/" + words, Sources: []Source{FromSource}, State: Unprobed, Reason: ReasonMethod},
	}}
	crash := Crash{Request: "/sum", Route: "GET /sum", Error: words, Cause: words, At: "lib/a,b.js:9", Fingerprint: "f1"}
	switch verdict {
	case NoRun:
		r.Served, r.Routes, r.Help = false, nil, []string{words, words}
	case Crashed:
		r.Crashes, r.Review = []Crash{crash}, &Review{Reviewer: "skeptic", Passed: true}
	case Partial:
		r.Crashes = []Crash{{Request: "/unlisted", Error: words}}
		fallthrough
	case Fixed:
		crash.Fixed = true
		r.Crashes, r.Review = append(r.Crashes, crash), &Review{Reviewer: "skeptic", Passed: true}
		r.PatchVerified, r.Patch, r.Assumes = true, "+```\n"+words+"\n", []string{words}
	case ExpectationFailed:
		r.Answers = Answers{
			Declared: 1,
			Broken:   1,
			Checks:   []Check{{ID: "c1", Request: "/tax", Route: "GET /tax", State: CheckBroken, Message: words}},
		}
	case Inconclusive:
		r.Doubts = []Doubt{{DoubtEnvironment, words}}
	case Healthy:
		r.Answers.StatusOnly = []string{"/tax"}
	}
	r.Conclude()
	require.Equal(t, verdict, r.Verdict)
	return r
}

func ciAudit(statuses ...RuleStatus) *Audit {
	a := &Audit{Apps: []AuditApp{{"express", "."}}}
	for i, status := range statuses {
		rule := RuleResult{ID: fmt.Sprintf("r%d", i), Title: "A rule", Explanation: "Why.", Status: status, Reason: "a reason"}
		if status == RuleFail {
			rule.Findings = []Finding{{"app.js", 3, "first"}, {"app.js", 0, "second"}}
		}
		a.Rules = append(a.Rules, rule)
	}
	a.Conclude()
	return a
}

func written(t testing.TB, write func(io.Writer) error) string {
	var out bytes.Buffer
	require.NoError(t, write(&out))
	return out.String()
}

func readJUnit(t testing.TB, d *Digest) (document junitDocument) {
	require.NoError(t, xml.Unmarshal([]byte(written(t, d.WriteJUnit)), &document))
	return document
}

type sarifRun struct {
	Invocations []struct{ ExecutionSuccessful bool }
	Results     []struct {
		RuleID, Level string
		Locations     []json.RawMessage
	}
}

func readSARIF(t testing.TB, d *Digest) sarifRun {
	var log struct{ Runs []sarifRun }
	require.NoError(t, json.Unmarshal([]byte(written(t, d.WriteSARIF)), &log))
	return log.Runs[0]
}

func TestOnlyHealthyPassesInAnyCIFormat(t *testing.T) {
	reports := []*Report{{}}
	for _, verdict := range Verdicts() {
		reports = append(reports, ciReport(t, verdict, "boom"))
	}
	for _, r := range reports {
		d, healthy := r.Digest(ciPlace), r.Verdict == Healthy
		run := readSARIF(t, d)
		assert.Equal(t, healthy, readJUnit(t, d).Failures == 0, r.Verdict)
		assert.Equal(t, healthy, len(run.Results) == 0, r.Verdict)
		assert.Equal(t, healthy, !strings.Contains(written(t, d.WriteAnnotations), "::error "), r.Verdict)
		assert.Equal(t, healthy, strings.Contains(written(t, d.WriteMarkdown), "✅"), r.Verdict)
		couldTell := r.Verdict != NoRun && r.Verdict != Inconclusive && r.Verdict != ""
		assert.Equal(t, couldTell, run.Invocations[0].ExecutionSuccessful, r.Verdict)
		for _, result := range run.Results {
			assert.Equal(t, "error", result.Level)
			assert.Len(t, result.Locations, 1, "code scanning refuses a result with no place")
		}
		for _, write := range []func(io.Writer) error{d.WriteJUnit, d.WriteSARIF, d.WriteMarkdown} {
			assert.Contains(t, written(t, write), fmt.Sprintf("%s (%s)", r.Verdict, r.ScopeText()))
		}
	}
}

func TestJUnitSkipsAnUnprobedRouteWithItsReason(t *testing.T) {
	document := readJUnit(t, ciReport(t, Crashed, "x").Digest(ciPlace))
	assert.Equal(t, []int{4, 2, 1}, []int{document.Tests, document.Failures, document.Skipped})
	routes := document.Suites[1].Cases
	assert.Equal(t, "services/my api/lib/a,b.js", routes[0].File)
	assert.Equal(t, "POST /orders/x", routes[2].Name)
	assert.Equal(t, "unprobed: method: the run is read-only", routes[2].Skipped.Message)
}

func TestCIFormatsKeepReviewAndVerificationApart(t *testing.T) {
	for verdict, want := range map[Verdict]string{Fixed: "verified on a restarted app", Crashed: "no patch was verified"} {
		d := ciReport(t, verdict, "boom").Digest(ciPlace)
		for _, text := range []string{written(t, d.WriteMarkdown), readJUnit(t, d).Suites[0].Cases[0].Failure.Text} {
			review := regexp.MustCompile(`.*Review:.*`).FindString(text)
			assert.Contains(t, review, "skeptic passed")
			assert.NotContains(t, strings.ToLower(review), "verif")
			assert.Regexp(t, `Verification:\** `+want, text)
		}
	}
}

func TestFilesAreNamedFromTheRepositoryRoot(t *testing.T) {
	d := ciReport(t, Crashed, "100%\n::error::forged").Digest(ciPlace)
	assert.Contains(t, written(t, d.WriteSARIF), `"uri": "services/my%20api/lib/a,b.js"`)
	assert.Equal(
		t,
		"::error title=Reprobe%3A The app crashed,file=services/my api/lib/a%2Cb.js,line=9::/sum: 100%25 ::error::forged at lib/a,b.js:9\n",
		written(t, d.WriteAnnotations),
	)
}

func TestAuditInCIFormats(t *testing.T) {
	d := ciAudit(RulePass, RuleFail, RuleSkipped, RuleWaived, RuleError, "").Digest(ciPlace)
	document := readJUnit(t, d)
	assert.Equal(t, []int{7, 4, 2}, []int{document.Tests, document.Failures, document.Skipped})
	assert.Len(t, readSARIF(t, d).Results, 5)
	assert.Contains(t, written(t, d.WriteMarkdown), "failed (25 of 100, 1 rule waived)")

	assert.Zero(t, readJUnit(t, ciAudit(RulePass, RuleWaived).Digest(ciPlace)).Failures)
	assert.Len(t, readSARIF(t, ciAudit().Digest(ciPlace)).Results, 1, "an audit of nothing is no pass")
}

func TestMarkdownOfAHugeRunFitsAPullRequest(t *testing.T) {
	r := ciReport(t, Partial, strings.Repeat("<", 5000))
	for i := range 2000 {
		r.Routes = append(r.Routes, Route{Method: "GET", Path: fmt.Sprint("/", i), State: Probed})
		r.Crashes = append(r.Crashes, Crash{Request: fmt.Sprint("/c", i), Error: "boom"})
	}
	r.Conclude()
	text := written(t, r.Digest(ciPlace).WriteMarkdown)
	assert.Less(t, len(text), 65536)
	assert.Contains(t, text, " more |")
}

// markup lists the elements that a Markdown reader finds, other than text and code.
func markup(source string) (kinds []string) {
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(gmtext.NewReader([]byte(source)))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() != ast.KindText && n.Kind() != ast.KindCodeSpan {
			kinds = append(kinds, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return kinds
}

func FuzzTextFromTheAppStaysText(f *testing.F) {
	for _, words := range []string{
		"<img src=x onerror=1> </failure>]]>", "![a](http://x.test) www.x.test a@x.test **b** _i_ ~~s~~",
		"a | b `c|d` ``e` `f``g` \\`<b>`", "\n\n# title\n```\n- [ ] x", "1. one", "- one", "---", "\x00\x1b[31m\xff\u202e",
	} {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		if flatten(words) == "" || len(words) > 200 {
			t.Skip("an empty or a long text changes which lines are shown")
		}
		for _, verdict := range []Verdict{NoRun, Partial, ExpectationFailed} {
			d, plain := ciReport(t, verdict, words).Digest(ciPlace), ciReport(t, verdict, "plain").Digest(ciPlace)
			require.Equal(t, markup(written(t, plain.WriteMarkdown)), markup(written(t, d.WriteMarkdown)))
			require.Equal(t, readJUnit(t, plain).Tests, readJUnit(t, d).Tests)
			require.Len(t, readSARIF(t, d).Results, strings.Count(written(t, d.WriteAnnotations), "\n"))
		}
	})
}

func TestMarkdownCallsNobodyAndClosesNothing(t *testing.T) {
	assert.NotRegexp(t, `@\w|#\d`, markdownText("@someone fixes #12"))
	assert.Equal(t, "set `start` in a\\_b", markdownText("set `start` in a_b"))
}
