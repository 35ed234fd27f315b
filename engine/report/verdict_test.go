package report

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func cleanReport() *Report {
	return &Report{Served: true, Routes: []Route{{Method: "GET", Path: "/", Sources: []Source{FromSource}, State: Probed}}}
}

func withFix(r *Report) {
	r.Crashes = append(r.Crashes, Crash{Request: "/a", Cause: "it crashed", Fixed: true})
	r.PatchVerified, r.Patch = true, "a diff"
}

func withCrash(r *Report) {
	r.Crashes = append(r.Crashes, Crash{Request: "/b", Cause: "it crashed too"})
}

func withUnprobed(reason Reason, n int) func(*Report) {
	return func(r *Report) {
		r.Routes = append(r.Routes, slices.Repeat([]Route{{Method: "GET", Path: "/x", State: Unprobed, Reason: reason}}, n)...)
	}
}

func TestTheFirstVerdictThatAppliesWins(t *testing.T) {
	type change = func(*Report)
	broken := func(r *Report) { r.Answers.Broken = 1 }
	environment := func(r *Report) { r.Doubts = []Doubt{{DoubtEnvironment, "no database"}} }
	approved := func(r *Report) { r.Review = &Review{Reviewer: "a reviewer", Passed: true} }
	for name, c := range map[string]struct {
		changes []change
		want    Verdict
		exit    int
	}{
		"nothing wrong":              {nil, Healthy, 0},
		"half behind a login":        {[]change{withUnprobed(ReasonNeedsLogin, 1)}, Healthy, 0},
		"a verified fix":             {[]change{withFix}, Fixed, 0},
		"never served":               {[]change{withFix, func(r *Report) { r.Served = false }}, NoRun, 1},
		"a crash":                    {[]change{withCrash, broken, environment}, Crashed, 1},
		"an approved patch":          {[]change{withFix, approved, func(r *Report) { r.PatchVerified = false }}, Crashed, 1},
		"verified without a patch":   {[]change{withFix, func(r *Report) { r.Patch = "" }}, Crashed, 1},
		"one crash remains":          {[]change{withFix, withCrash, broken}, Partial, 1},
		"a broken answer":            {[]change{withFix, broken, environment}, ExpectationFailed, 1},
		"a fix, and a service down":  {[]change{withFix, environment}, Inconclusive, 1},
		"most behind a login":        {[]change{withUnprobed(ReasonNeedsLogin, 2)}, Inconclusive, 1},
		"a route not reached":        {[]change{withUnprobed(ReasonNotReached, 1)}, Inconclusive, 1},
		"no handler reached":         {[]change{func(r *Report) { r.Routes[0].State = Unprobed }}, Inconclusive, 1},
		"only links":                 {[]change{func(r *Report) { r.Routes[0].Sources = []Source{FromLink} }}, Inconclusive, 1},
		"an unchecked answer":        {[]change{func(r *Report) { r.Answers.Unchecked = 1 }}, Inconclusive, 1},
		"coverage under the minimum": {[]change{withUnprobed(ReasonMethod, 1), func(r *Report) { r.MinCoverage = 51 }}, Inconclusive, 1},
		"coverage at the minimum":    {[]change{withUnprobed(ReasonMethod, 1), func(r *Report) { r.MinCoverage = 50 }}, Healthy, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := cleanReport()
			for _, apply := range c.changes {
				apply(r)
			}
			r.Conclude()
			assert.Equal(t, c.want, r.Verdict)
			assert.Equal(t, c.exit, r.Verdict.ExitCode(false))
			assert.Equal(t, c.want == Healthy, r.Verdict.ExitCode(true) == 0)
			assert.Equal(t, r.PatchVerified, r.Patch != "")
		})
	}
}

func TestZeroValuesAreNoPass(t *testing.T) {
	assert.Equal(t, ExitUnresolved, Verdict("").ExitCode(false))
	assert.Equal(t, ExitUnresolved, Outcome("").ExitCode())
	var r Report
	r.Conclude()
	assert.Equal(t, NoRun, r.Verdict)
	document, err := json.Marshal(r)
	require.NoError(t, err)
	for _, field := range []string{`"routes":[]`, `"crashes":[]`, `"remainingCrashes":[]`, `"skepticPassed":null`, `"patchVerified":false`} {
		assert.Contains(t, string(document), field)
	}
}

func TestNoExitZeroWithoutEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			rarely := func(name string) bool { return rapid.IntRange(0, 5).Draw(t, name) == 5 }
			r := &Report{
				Verdict:       Healthy,
				Served:        !rarely("down"),
				PatchVerified: !rarely("unverified"),
				Patch:         "a diff",
				Review:        &Review{Passed: true},
			}
			for range rapid.IntRange(0, 3).Draw(t, "routes") {
				route := Route{
					Method:  "GET",
					State:   Probed,
					Sources: []Source{rapid.SampledFrom([]Source{FromSource, FromLive, FromLink}).Draw(t, "source")},
				}
				if rarely("unprobed") {
					route.State, route.Reason = Unprobed, rapid.SampledFrom([]Reason{ReasonNeedsLogin, ReasonNotReached, ReasonNotServed}).
						Draw(t, "reason")
				}
				r.Routes = append(r.Routes, route)
			}
			for range rapid.IntRange(0, 2).Draw(t, "crashes") {
				r.Crashes = append(r.Crashes, Crash{Fixed: !rarely("down still")})
			}
			if rarely("answers") {
				r.Answers = Answers{Broken: rapid.IntRange(0, 1).Draw(t, "broken"), Unchecked: rapid.IntRange(0, 1).Draw(t, "unchecked")}
			}
			given := *r
			given.Crashes = slices.Clone(r.Crashes)
			r.Conclude()
			first := r.Verdict
			r.Conclude()
			require.Equal(t, first, r.Verdict)
			if r.Verdict.ExitCode(false) != ExitGood {
				continue
			}
			require.True(t, given.Served)
			require.True(t, slices.ContainsFunc(given.Routes, func(route Route) bool { return route.State == Probed }))
			require.True(t, slices.ContainsFunc(given.Routes, func(route Route) bool { return route.Sources[0] != FromLink }))
			require.False(t, slices.ContainsFunc(given.Routes, func(route Route) bool { return route.Reason == ReasonNotReached }))
			require.False(t, slices.ContainsFunc(given.Crashes, func(c Crash) bool { return !c.Fixed || !given.PatchVerified }))
			require.Zero(t, given.Answers.Broken+given.Answers.Unchecked)
		}
	})
}

func terminalLines(r *Report, colour bool) []string {
	r.Conclude()
	var text strings.Builder
	_ = r.Summary().Write(&text, colour)
	return strings.Split(text.String(), "\n")
}

func TestTheSummaryKeepsReviewAndVerificationApart(t *testing.T) {
	for _, verified := range []bool{true, false} {
		r := cleanReport()
		withFix(r)
		r.PatchVerified, r.Review = verified, &Review{Reviewer: "the-reviewer", Passed: true}
		lines := terminalLines(r, false)
		review := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "review ") })
		require.Positive(t, review)
		assert.Contains(t, lines[review], "the-reviewer")
		assert.NotContains(t, lines[review], "verif")
		assert.Regexp(t, map[bool]string{true: `^fix +verified`, false: `^fix +no patch was verified`}[verified], lines[review+1])
		assert.NotContains(t, lines[review+1], "review")
	}
}

func TestOnlyHealthyIsGreenAndScopeStandsBesideIt(t *testing.T) {
	for _, verdict := range append(Verdicts(), "") {
		assert.Equal(t, verdict == Healthy, verdict.tone() == toneGood, verdict)
	}
	assert.Equal(t, "VERDICT     healthy (probed 1 of 1 discovered)", terminalLines(cleanReport(), false)[0])
}

func TestAnAppCannotForgeALineOfTheSummary(t *testing.T) {
	lines := terminalLines(&Report{Cause: "died\nVERDICT     \x1b[32mhealthy"}, false)
	assert.Equal(t, "cause       died VERDICT      [32mhealthy", lines[1])
}
