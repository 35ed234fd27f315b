package report

import (
	"fmt"
	"slices"
	"strings"
)

// Conclude works out the scope, the doubts, the verdict and its cause from the
// rest of the report. It may be called again, so a report from elsewhere need
// not be believed on its verdict. Only a no-run keeps the Cause that it came with.
func (r *Report) Conclude() {
	r.Schema = Schema
	r.Scope = Scope{
		Discovered: len(r.Routes),
		Probed:     r.countRoutes(func(route Route) bool { return route.State == Probed }),
		Accepted:   r.countRoutes(func(route Route) bool { return route.Accepted }),
	}
	if !r.PatchVerified || r.Patch == "" {
		r.PatchVerified, r.Patch, r.Assumes = false, "", nil
		for i := range r.Crashes {
			r.Crashes[i].Fixed = false
		}
	}
	r.RemainingCrashes = r.unfixed()
	r.SkepticPassed = nil
	if r.Review != nil {
		passed := r.Review.Passed
		r.SkepticPassed = &passed
	}
	r.deriveDoubts()
	r.Verdict = decide(facts{
		served:        r.Served,
		crashes:       len(r.Crashes),
		remaining:     len(r.RemainingCrashes),
		patchVerified: r.PatchVerified,
		broken:        r.Answers.Broken,
		doubts:        len(r.Doubts),
	})
	r.Cause = r.cause()
	r.Routes, r.Crashes, r.Assumes = orEmpty(r.Routes), orEmpty(r.Crashes), orEmpty(r.Assumes)
	r.BlockedHosts, r.Services = orEmpty(r.BlockedHosts), orEmpty(r.Services)
	r.Answers.StatusOnly = orEmpty(slices.DeleteFunc(r.Answers.StatusOnly, r.neverAnswered))
}

// neverAnswered says that a path is still down on each of its probes, so that not even its status passed.
func (r *Report) neverAnswered(path string) bool {
	return slices.ContainsFunc(r.Routes, func(route Route) bool {
		return route.Path == path && route.had(ProbeCrashed) && !route.had(ProbeAnswered) &&
			!slices.ContainsFunc(r.Crashes, func(c Crash) bool {
				return c.Fixed && (c.Route == route.Name() || slices.Contains(c.AlsoAt, route.Name()))
			})
	})
}

func (r *Report) unfixed() []Crash {
	remaining := []Crash{}
	for _, crash := range r.Crashes {
		if !crash.Fixed {
			remaining = append(remaining, crash)
		}
	}
	return remaining
}

func (r *Report) cause() string {
	switch r.Verdict {
	case Crashed, Partial:
		return r.RemainingCrashes[0].Cause
	case Fixed:
		return r.Crashes[0].Cause
	case ExpectationFailed:
		return Count(r.Answers.Broken, "declared answer") + " broke" + r.firstCheck(CheckBroken)
	case Inconclusive:
		return r.Doubts[0].Text
	case Healthy:
		if r.Mobile != nil {
			return r.Mobile.healthyCause()
		}
		return fmt.Sprintf("Nothing crashed on the %s probed.", Count(r.Scope.Probed, "route"))
	default:
		return r.Cause
	}
}

// firstCheck ends a sentence with the first check in that state.
func (r *Report) firstCheck(state CheckState) string {
	for _, check := range r.Answers.Checks {
		if check.State == state {
			return ": " + check.Message
		}
	}
	return "."
}

// ScopeText is what stands beside the verdict on every surface.
func (r *Report) ScopeText() string {
	if r.Mobile != nil {
		return r.Mobile.scopeText()
	}
	return r.Scope.String()
}

func (s Scope) String() string {
	return fmt.Sprintf("probed %d of %d discovered", s.Probed, s.Discovered)
}

// Count writes a number with its noun: "1 route", "2 crashes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "sh"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// orEmpty keeps a list that programs rely on from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
