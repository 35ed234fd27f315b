package audit

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine"
	"reprobe/engine/audit/rules"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

type result int

const (
	unsettled result = iota
	held
	broke
)

// sighting is what an experiment showed. Its text names routes, and never quotes the app.
type sighting struct {
	result result
	text   string
}

// Each experiment only repeats requests that exploring was allowed to send.
var experiments = map[string]func(context.Context, engine.Trial, rules.Question) (sighting, error){
	rules.CORSRule: sendForeignOrigins, rules.RateLimitRule: sendBurst, rules.ErrorsRule: readErrors,
}

// answeredByRoute gives one request for each route that answered, as a stranger would send it.
func answeredByRoute(trial engine.Trial) map[string]scenario.Step {
	steps := map[string]scenario.Step{}
	for _, x := range trial.Explored {
		if _, has := steps[x.Route]; !has && x.Route != "" && x.Status != 0 && !x.Died && !x.Step.Intent.Varied {
			step := x.Sent
			step.As, step.Capture, step.Page, step.Headers = "", nil, "", nil
			steps[x.Route] = step
		}
	}
	return steps
}

// foreignOrigins differ in scheme and ending, since a pattern may ask for either. They are only ever a header's text.
var foreignOrigins = []string{"https://stranger.invalid", "http://stranger.invalid:8080", "https://stranger.example.com", "null"}

func sendForeignOrigins(ctx context.Context, trial engine.Trial, _ rules.Question) (sighting, error) {
	const mostRoutes = 50
	byRoute := answeredByRoute(trial)
	names := slices.Sorted(maps.Keys(byRoute))
	var steps scenario.Scenario
	for _, name := range names[:min(len(names), mostRoutes)] {
		for _, origin := range foreignOrigins {
			step := byRoute[name]
			step.Headers, step.Intent.Route = map[string]string{"Origin": origin}, name
			steps = append(steps, step)
		}
	}
	exchanges, err := trial.Run(ctx, steps)
	refused := map[string]bool{}
	for _, x := range exchanges {
		origin := x.Step.Headers["Origin"]
		if allowed := x.Header.Get("Access-Control-Allow-Origin"); allowed == "*" || allowed == origin {
			return sighting{broke, fmt.Sprintf("%s allows the origin %s", x.Step.Intent.Route, origin)}, err
		}
		if x.Status != 0 && !x.Limited() {
			refused[origin] = true
		}
	}
	if len(refused) < len(foreignOrigins) {
		return sighting{unsettled, "no route answered each foreign origin"}, err
	}
	return sighting{held, fmt.Sprintf("it allowed none of %d foreign origins", len(foreignOrigins))}, err
}

// burstSize is just over the highest limit that is usual.
const burstSize = 1100

// sendBurst holds only if each public route is refused once the burst is over.
func sendBurst(ctx context.Context, trial engine.Trial, question rules.Question) (sighting, error) {
	byShape := map[string]scenario.Step{}
	for name, step := range answeredByRoute(trial) {
		byShape[routes.Shape(name)] = step
	}
	var public scenario.Scenario
	for _, name := range question.Public {
		step, reached := byShape[routes.Shape(name)]
		if !reached {
			return sighting{unsettled, "no request could be sent to " + name}, nil
		}
		step.Intent.Route = name
		public = append(public, step)
	}
	if len(public) == 0 {
		return sighting{unsettled, "it has no public route"}, nil
	}
	// The routes take turns, which fills one limiter for all as well as one for each.
	exchanges, err := trial.Run(ctx, slices.Repeat(public, burstSize/len(public)+2))
	for _, step := range public {
		own := slices.DeleteFunc(slices.Clone(exchanges), func(x *execute.Exchange) bool {
			return x.Step.Intent.Route != step.Intent.Route || x.Status == 0
		})
		if !slices.ContainsFunc(own, func(x *execute.Exchange) bool { return x.Status == http.StatusTooManyRequests }) {
			return neverRefused(step.Intent.Route, own), err
		}
		if own[0].Status == http.StatusTooManyRequests && step.Intent.Route == public[0].Intent.Route {
			return sighting{unsettled, step.Intent.Route + " refused the very first request"}, err
		}
	}
	return sighting{held, "a burst of requests was refused with 429 at each public route"}, err
}

// neverRefused fails a limiter whose own headers show that it does not count. Any other may just have a higher limit.
func neverRefused(route string, exchanges []*execute.Exchange) sighting {
	const enough = 10
	remaining := map[string]bool{}
	for _, x := range exchanges {
		remaining[strings.Join([]string{x.Header.Get("RateLimit-Remaining"), x.Header.Get("X-RateLimit-Remaining"), x.Header.Get("RateLimit")}, "")] = true
	}
	sent := report.Count(len(exchanges), "request")
	if len(remaining) == 1 && !remaining[""] && len(exchanges) >= enough {
		return sighting{broke, fmt.Sprintf("the limiter of %s counted none of %s", route, sent)}
	}
	return sighting{unsettled, fmt.Sprintf("%s refused none of %s", route, sent)}
}

// stackFrame finds a place in a file as Node.js prints it, also inside JSON or HTML, and a frame that was taken apart.
var stackFrame = regexp.MustCompile(`\.[cm]?[jt]sx?:\d+:\d+|node:internal|node_modules`)

func readErrors(ctx context.Context, trial engine.Trial, _ rules.Question) (sighting, error) {
	seen := sighting{unsettled, "no request made it fail with an exception"}
	for _, x := range trial.Explored {
		if _, threw := x.Trace.Last(witness.Escaped); !threw || x.Status == 0 {
			continue
		}
		route := x.Route
		if route == "" {
			route = "a request that fails"
		}
		if stackFrame.Match(x.Body) || stackFrame.MatchString(fmt.Sprint(x.Header)) {
			return sighting{broke, route + " answers with a stack trace"}, nil
		}
		// Handlers often treat a 4xx apart, so only a 5xx shows what they do with a fault.
		if x.Status >= http.StatusInternalServerError && !x.Truncated {
			seen = sighting{held, route + " failed, and its answer held no stack trace"}
		}
	}
	return seen, ctx.Err()
}
