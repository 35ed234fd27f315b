package report

import (
	"fmt"
	"slices"
)

// Doubt is one reason why a run could not tell.
type Doubt struct {
	Kind DoubtKind `json:"kind"`
	Text string    `json:"text"`
}

// DoubtKind classifies a Doubt.
type DoubtKind string

// The kinds of doubt that only the run itself can see.
const (
	DoubtEnvironment DoubtKind = "environment"
	DoubtOpenAPI     DoubtKind = "openapi"
	// DoubtIncomplete is evidence that was cut short or could not be read.
	DoubtIncomplete DoubtKind = "incomplete"
)

// The kinds that follow from a report's own data; Conclude works them out.
const (
	doubtNothingProbed DoubtKind = "nothing-probed"
	doubtNoDenominator DoubtKind = "no-denominator"
	doubtLogin         DoubtKind = "needs-login"
	doubtNotReached    DoubtKind = "not-reached"
	doubtUnchecked     DoubtKind = "unchecked"
	doubtCoverage      DoubtKind = "coverage"
	doubtNoneAccepted  DoubtKind = "nothing-accepted"
	doubtNotExplored   DoubtKind = "not-explored"
)

func (r *Report) deriveDoubts() {
	derived := []DoubtKind{
		doubtNothingProbed, doubtNoDenominator, doubtLogin, doubtNotReached, doubtUnchecked, doubtCoverage, doubtNoneAccepted, doubtNotExplored,
	}
	r.Doubts = slices.DeleteFunc(r.Doubts, func(d Doubt) bool { return slices.Contains(derived, d.Kind) })
	switch {
	case !r.Served:
	case r.Mobile != nil:
		if r.Mobile.Exercised <= 0 && len(r.unfixed()) == 0 {
			r.doubt(doubtNothingProbed, "%s", r.Mobile.unexercisedCause())
		}
	default:
		r.deriveRouteDoubts()
	}
}

func (r *Report) deriveRouteDoubts() {
	gets := r.countRoutes(Route.TakesGet)
	if locked := r.countRoutes(func(route Route) bool { return route.TakesGet() && route.Reason == ReasonNeedsLogin }); locked*2 > gets {
		r.doubt(doubtLogin, "%d of %s asked for a login; declare `login` or `headers` in .reprobe/config.yaml.", locked, Count(gets, "GET route"))
	}
	if missed := r.countReason(ReasonNotReached); missed > 0 {
		r.doubt(doubtNotReached, "The run was stopped before it reached %s.", Count(missed, "route"))
	}
	if r.countRoutes(isDeclared) == 0 {
		r.doubt(doubtNoDenominator, "Neither the source, the live router nor OpenAPI gave a route, so it is unknown how much of the app was seen.")
	}
	r.doubtUnexplored()
	if r.Scope.Probed == 0 {
		r.doubt(doubtNothingProbed, "No probe reached a handler.")
	} else if r.Scope.Accepted == 0 && len(r.Crashes) == 0 && r.TellsOfSeal() {
		// A report from before the seal does not say what was accepted.
		r.doubt(doubtNoneAccepted, "No route accepted a request, so only the code that refuses one was seen.")
	}
	if r.Answers.Unchecked > 0 {
		r.doubt(doubtUnchecked, "%s could not be checked%s", Count(r.Answers.Unchecked, "declared answer"), r.firstCheck(CheckUnchecked))
	}
	if wanted := r.countRoutes(r.isWanted); float64(r.Scope.Probed)*100 < r.MinCoverage*float64(wanted) {
		r.doubt(doubtCoverage, "Only %d of %s were probed, and it takes %g%%.", r.Scope.Probed, Count(wanted, "route"), r.MinCoverage)
	}
}

// routesPerEndpoint is what a GraphQL or tRPC endpoint is taken to be worth, since its operations are not counted.
const routesPerEndpoint = 10

// doubtUnexplored is for an app in which what was not explored may be as large as what was.
func (r *Report) doubtUnexplored() {
	unexplored := slices.DeleteFunc(slices.Clone(r.Routes), func(route Route) bool { return route.Reason != ReasonNotExplored })
	weight := 0
	for _, route := range unexplored {
		if weight++; route.Protocol != "" {
			weight += routesPerEndpoint - 1
		}
	}
	if weight > 0 && weight >= r.Scope.Probed {
		r.doubt(doubtNotExplored, "What may be the app's main API was not explored, at %s: %s.", unexplored[0].Name(), unexplored[0].Detail)
	}
}

// isWanted leaves out of the share that must be probed the routes that the owner has held back.
func (r *Report) isWanted(route Route) bool {
	heldBack := r.ReadOnly == ReadOnlyAsked && (route.Reason == ReasonMethod || route.Reason == ReasonChangesData)
	return route.Reason != ReasonExcluded && !heldBack
}

func (r *Report) doubt(kind DoubtKind, format string, args ...any) {
	r.Doubts = append(r.Doubts, Doubt{kind, fmt.Sprintf(format, args...)})
}

func isDeclared(route Route) bool {
	return slices.ContainsFunc(route.Sources, func(s Source) bool {
		return s == FromSource || s == FromLive || s == FromOpenAPI
	})
}

func (r *Report) countReason(reason Reason) int {
	return r.countRoutes(func(route Route) bool { return route.Reason == reason })
}

func (r *Report) countRoutes(match func(Route) bool) int {
	n := 0
	for _, route := range r.Routes {
		if match(route) {
			n++
		}
	}
	return n
}
