package ui

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func rendered(t *testing.T, c templ.Component) string {
	t.Helper()
	var b strings.Builder
	ctx := WithRequest(context.Background(), Request{BasePath: "/qa", User: "Admin", Admin: true, CSRF: "token"})
	require.NoError(t, c.Render(ctx, &b))
	return b.String()
}

func TestEachVerdictHasItsOwnWordIconAndColour(t *testing.T) {
	seen := map[string]bool{}
	for _, verdict := range append(report.Verdicts(), "") {
		look := lookOf(verdict)
		for _, trait := range []string{"word " + look.word, "icon " + look.icon, "tone " + string(look.tone)} {
			assert.False(t, seen[trait], "%s is used twice", trait)
			seen[trait] = true
		}
		html := rendered(t, Verdict(verdict, "probed 1 of 2 discovered", report.Scope{Probed: 1, Discovered: 2}))
		assert.NotContains(t, html, "Thin scope")
		assert.Contains(t, html, "probed 1 of 2 discovered")
		assert.Equal(t, verdict == report.Healthy, strings.Contains(html, "tone-healthy"))
	}
}

func TestGoodNewsAboutFewRoutesIsMarkedAsThin(t *testing.T) {
	few := report.Scope{Probed: 2, Discovered: 35}
	assert.Contains(t, rendered(t, Verdict(report.Healthy, few.String(), few)), "Thin scope")
	assert.Contains(t, rendered(t, VerdictBanner(report.Fixed, few.String(), few)), "33 routes were not probed")
	assert.False(t, Thin(report.Crashed, few), "a crash is one however little was probed")
	assert.False(t, Thin(report.Healthy, report.Scope{Probed: 1, Discovered: 3}))
	assert.False(t, Thin(report.Healthy, report.Scope{}), "a phone app has no routes")
}

func TestAChartOfNothingHasNoAxes(t *testing.T) {
	chart := Chart{Series: []Series{{Values: []*float64{nil, nil}}}}
	assert.NotContains(t, rendered(t, Plot(chart)), "canvas")
	chart.Series[0].Values[1] = new(0.0)
	assert.Contains(t, rendered(t, Plot(chart)), "canvas")
}

func TestAVerdictDoesNotRenderWithoutItsScope(t *testing.T) {
	for _, c := range []templ.Component{Verdict(report.Healthy, "", report.Scope{}), VerdictBanner(report.Healthy, "", report.Scope{})} {
		assert.ErrorContains(t, c.Render(context.Background(), new(strings.Builder)), "scope")
	}
}

func TestEveryAddressOfTheShellHonoursTheBasePath(t *testing.T) {
	html := rendered(t, Layout(Page{Title: "Runs", Project: &Project{7, "shop"}, Back: Link{Label: "All", Path: "/runs"}}))
	addresses := regexp.MustCompile(`(?:href|src|action)="([^"#]+)"`).FindAllStringSubmatch(html, -1)
	require.Greater(t, len(addresses), 15)
	for _, address := range addresses {
		assert.True(t, strings.HasPrefix(address[1], "/qa/"), address[1])
	}
}

func TestAnUnknownIconIsAnError(t *testing.T) {
	assert.ErrorContains(t, Icon("unicorn").Render(context.Background(), new(strings.Builder)), "icons.txt")
}

const sampleDiff = `diff --git a/q.sql b/q.sql
--- a/q.sql
+++ b/q.sql
@@ -7,2 +7,2 @@
--- <b>old</b>
+++ new
 select 1
--- a/gone.py
+++ /dev/null
@@ -1 +0,0 @@
-print(1)
\ No newline at end of file
`

func TestDiffGoesByTheCountsOfItsHunks(t *testing.T) {
	files := parseDiff(sampleDiff)
	require.Len(t, files, 2)
	assert.Equal(t, "q.sql", files[0].name)
	assert.Equal(t, "gone.py", files[1].name)
	var classes []string
	var numbers []int
	for _, line := range files[0].lines {
		classes, numbers = append(classes, line.class), append(numbers, line.number)
	}
	assert.Equal(t, []string{"hunk", "removed", "added", ""}, classes)
	assert.Equal(t, []int{0, 0, 7, 8}, numbers)
}

func FuzzDiffEscapesItsText(f *testing.F) {
	f.Add(sampleDiff)
	f.Add("--- a/<b>.js\n+++ b/<b>.js\n@@ -1 +1 @@ <b>\n-`<b>\r\n+'<b>'\n\n<b>")
	f.Fuzz(func(t *testing.T, diff string) {
		assert.NotContains(t, rendered(t, Diff(diff)), "<b>")
	})
}

func TestExcerptMarksItsLineAndHighlightsAcrossLines(t *testing.T) {
	lines := excerptLines("app.js", report.Excerpt{FirstLine: 4, Lines: []string{"/* a", "b */", "return x"}}, 6)
	assert.Contains(t, lines[1].html, "tok-comment")
	assert.Equal(t, codeLine{6, "marked", `<span class="tok-keyword">return</span> x`}, lines[2])
}

func TestTimesAreWrittenInASuitableUnit(t *testing.T) {
	for since, want := range map[time.Duration]string{
		time.Second: "just now", 5 * time.Minute: "5 min ago", time.Hour: "1 hour ago", 3 * day: "3 days ago", -2 * time.Hour: "in 2 hours",
		time.Second - 7*day: "in 7 days",
	} {
		assert.Equal(t, want, relative(since))
	}
	for d, want := range map[time.Duration]string{
		40 * time.Millisecond: "40 ms", 1500 * time.Millisecond: "1.5 s", 61 * time.Second: "1 min 1 s", 90 * time.Minute: "1.5 h", 60 * time.Hour: "2.5 days",
	} {
		assert.Equal(t, want, Duration(d))
	}
}
