// Package probe decides what may be fired at an app, and fires it.
package probe

import (
	"fmt"
	"net/http"
	"regexp"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

// Request is one GET.
type Request struct {
	// Target is the path and query.
	Target string
	// Header is laid over the config's headers and the login's.
	Header http.Header
	// Route names the row that the request is meant for.
	Route string
	// Edge marks a made-up value.
	Edge bool
	// lookup finds the id again in an app that makes new ids at each boot.
	lookup *lookup
}

// Key is equal for requests that ask the same.
func (r Request) Key() string {
	if len(r.Header) == 0 {
		return r.Target
	}
	return fmt.Sprint(r.Target, r.Header)
}

// Answer is all that was seen of one request.
type Answer struct {
	Request
	// Status is 0 when no answer began.
	Status         int
	ResponseHeader http.Header
	Body           []byte
	// Truncated says that Body is only the beginning of a long or endless answer.
	Truncated bool
	// Hung says that no answer began in time.
	Hung bool
	// Died says that the process ended during or just after the request, or hung up on it.
	Died bool
	// Broken is why the connection gave no whole answer.
	Broken string
	// Unexplained marks a death that no request was seen to cause.
	Unexplained bool
	// Declared says that the owner expects this status, so that a 5xx is no crash.
	Declared bool

	Trace witness.Trace
	// Matched and Handled list the live routes that took the request, and whose handler ran.
	Matched, Handled []string
	// Unreachable lists what the process had failed to connect to by then.
	Unreachable []witness.Connection
	// Log is what the app printed meanwhile. It is kept for failures only.
	Log string
	// Origin is the scheme, host and port of the boot that answered.
	Origin string

	// Miss is why the request did not reach the handler of its Route, if it did not.
	Miss       report.Reason
	MissDetail string
	// Environment is set once a failure is known to be the fault of the app's surroundings.
	Environment bool

	id      string
	logMark int
}

// Failed says whether the answer is a crash, unless its environment is to blame.
func (a *Answer) Failed() bool {
	return a.Hung || a.Died || a.Status >= 500 && !a.Declared && !a.Limited() && !a.isDisguisedRefusal()
}

// Answered says whether the app gave an answer of its own, which a patch must not change.
func (a *Answer) Answered() bool { return a.Status != 0 && !a.Failed() && !a.Limited() }

var rateLimitWords = regexp.MustCompile(`(?i)too ?many ?requests|rate ?limit(ed| exceeded| reached|exceeded)`)

// Limited says that a rate limiter answered, which some do with a 500.
func (a *Answer) Limited() bool {
	if a.Died || len(a.Handled) > 0 {
		return false
	}
	if a.Status < 500 {
		return a.Status == http.StatusTooManyRequests
	}
	if e, found := a.Trace.Last(witness.Escaped); found {
		return e.Status == http.StatusTooManyRequests || rateLimitWords.MatchString(e.Title())
	}
	return len(a.Body) < 1000 && rateLimitWords.Match(a.Body)
}

// isDisguisedRefusal spots an error handler that sends "not found" as a 500 for a path with no route.
func (a *Answer) isDisguisedRefusal() bool {
	e, found := a.Trace.Last(witness.Escaped)
	return found && e.Status == http.StatusNotFound && len(a.Matched) == 0 && a.Miss == report.ReasonNotServed
}

// Outcome says in a few words what came of the request.
func (a *Answer) Outcome() string {
	switch {
	case a.Hung:
		return "gave no answer in time"
	case a.Died && a.Status != 0:
		return fmt.Sprintf("answered %d, and then the process died", a.Status)
	case a.Died:
		return "got no answer"
	default:
		return fmt.Sprintf("answered %d", a.Status)
	}
}

func (a *Answer) probe() report.Probe {
	result := report.ProbeAnswered
	switch {
	case a.Environment:
		result = report.ProbeEnvironment
	case a.Failed():
		result = report.ProbeCrashed
	case a.Miss != "":
		result = report.ProbeMissed
	}
	return report.Probe{Request: a.Target, Status: a.Status, Result: result}
}
