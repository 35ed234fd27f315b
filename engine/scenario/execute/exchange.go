package execute

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"reprobe/engine/host/seal"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// Transcript is all that was seen of one scenario.
type Transcript struct {
	// Exchanges has one entry for each step, also for one that could not be sent.
	Exchanges []*Exchange
	// Logins are the requests with which actors signed up and logged in.
	Logins []*Exchange
	// Values holds what was captured, by name.
	Values map[string]any
	// Lines are those of the app that ran, as far as the session was asked for them.
	Lines witness.Lines
}

// Scenario gives the steps as they were written, with their placeholders.
func (t *Transcript) Scenario() scenario.Scenario {
	steps := make(scenario.Scenario, len(t.Exchanges))
	for i, x := range t.Exchanges {
		steps[i] = x.Step
	}
	return steps
}

// Last is the exchange of the last step.
func (t *Transcript) Last() *Exchange { return t.Exchanges[len(t.Exchanges)-1] }

// Exchange is all that was seen of one step.
type Exchange struct {
	// Step is as it was written, and Sent has the values in place of its placeholders.
	Step, Sent scenario.Step
	// Transcript holds the exchange at Position.
	Transcript *Transcript
	Position   int
	// Unsent says why the request was never made, if it was not.
	Unsent string
	// Route names the route that it was meant for, or the one that took it and failed.
	Route string

	// Status is 0 when no answer began.
	Status int
	Header http.Header
	Body   []byte
	Took   time.Duration
	// Truncated says that Body is only the beginning of a long or endless answer.
	Truncated bool
	// Hung says that no answer began in time, and Unfinished that one began and never ended.
	Hung, Unfinished bool
	// Died says that the process ended during or just after the request, or hung up on it.
	Died bool
	// Broken is why the connection gave no whole answer.
	Broken string
	// Unexplained marks a death that no request was seen to cause.
	Unexplained bool
	// Declared says that the owner expects this status, so that a 5xx with no exception behind it is no crash.
	Declared bool

	Trace witness.Trace
	// Matched and Handled list the live routes that took the request, and whose handler ran.
	Matched, Handled []string
	// Lines are those of the app that ran, and Changed names the tables and files whose data
	// changed. Each is known only where the Detail asked for it.
	Lines   witness.Lines
	Changed []string
	// Refused lists the connections that the seal refused meanwhile.
	Refused []seal.Refusal
	// Unreachable lists what the process had failed to connect to by then.
	Unreachable []witness.Connection
	// Log is what the app printed meanwhile. It is kept for failures only.
	Log string
	// Origin is the scheme, host and port of the boot that answered.
	Origin string

	// Miss is why the request did not get its route's own answer, if it did not.
	Miss       report.Reason
	MissDetail string
	// Gone says that the app has no route for the request.
	Gone bool
	// Environment is set once a failure is known to be the fault of the app's surroundings.
	Environment bool

	id      string
	logMark int
	// rejected marks a refusal that was sent with a status under 400, and asksLogin one that wants a login.
	rejected, asksLogin bool
	// saysFailed marks one of those that tells the client so.
	saysFailed bool
	// cutShort marks JSON that was ended half way.
	cutShort bool
	// hungUp says that the app outlived the connection that it dropped.
	hungUp bool
	// watched says that caught errors were asked for, and settled that the work it left behind is over.
	watched, settled bool
	// readsLikeMistake is a sign in the answer, and cleared says that a replay found nothing behind a sign.
	readsLikeMistake, cleared bool
	// text is the answer without its escapes, once that has been needed.
	text string
}

// Target is the path and query that was sent.
func (x *Exchange) Target() string { return x.Sent.Route }

// StoppedBySeal says that the request failed for a connection or a write that the seal refused.
func (x *Exchange) StoppedBySeal() bool {
	return x.Miss == report.ReasonNeedsNetwork || x.Miss == report.ReasonNeedsFolder
}

// Answered says whether the app gave an answer of its own, which a patch must not change.
func (x *Exchange) Answered() bool {
	return x.Status != 0 && !x.Died && !x.Failed() && !x.Limited() && !x.StoppedBySeal()
}

// Accepted says that the route did what was asked.
func (x *Exchange) Accepted() bool {
	return x.Answered() && x.Status < 400 && x.Miss == "" && !x.rejected
}

// MayHaveWritten counts a read that sets a cookie and redirects, as one that starts a guest's session does.
func (x *Exchange) MayHaveWritten() bool {
	if x.Sent.Reads() {
		return x.Status/100 == 3 && x.Header.Get("Set-Cookie") != ""
	}
	return x.Status < 400 || x.Failed()
}

// Invalid says that the app found fault with what was sent.
func (x *Exchange) Invalid() bool {
	switch x.Status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusUnsupportedMediaType, http.StatusRequestEntityTooLarge:
		return !x.StoppedBySeal()
	}
	return x.rejected
}

// IsHTML says that the answer is a page.
func (x *Exchange) IsHTML() bool { return strings.Contains(x.Header.Get("Content-Type"), "html") }

func (x *Exchange) isJSON() bool {
	return strings.HasPrefix(x.Header.Get("Content-Type"), "application/json")
}

var rateLimitWords = regexp.MustCompile(`(?i)too ?many ?requests|rate ?limit(ed| exceeded| reached|exceeded)`)

// limiterFloor is how many requests it takes before a limiter that says nothing of itself is suspected.
const limiterFloor = 10

// Limited says that a rate limiter answered, which some do with a 500.
func (x *Exchange) Limited() bool {
	if x.Died || len(x.Handled) > 0 {
		return false
	}
	if x.Status < 500 {
		return x.Status == http.StatusTooManyRequests
	}
	if e, found := x.Trace.Last(witness.Escaped); found {
		return e.Status == http.StatusTooManyRequests || rateLimitWords.MatchString(e.Title())
	}
	byMiddleware := len(x.Trace.Steps) > 0 && len(x.Matched) == 0 && len(x.Trace.Errors) == 0
	return len(x.Body) < 1000 && rateLimitWords.Match(x.Body) || byMiddleware && x.Position >= limiterFloor
}

// isDisguisedRefusal spots an error handler that sends "not found" as a 500 for a path with no route.
func (x *Exchange) isDisguisedRefusal() bool {
	e, found := x.Trace.Last(witness.Escaped)
	return found && e.Status == http.StatusNotFound && len(x.Matched) == 0 && x.Miss == report.ReasonNotServed
}

// Outcome says in a few words what came of the request.
func (x *Exchange) Outcome() string {
	switch {
	case x.Unsent != "":
		return "was not sent, since " + x.Unsent
	case x.Hung:
		return "gave no answer in time"
	case x.Unfinished:
		return fmt.Sprintf("began to answer %d, and never finished", x.Status)
	case x.Died && x.Status != 0 && x.hungUp:
		return fmt.Sprintf("began to answer %d, and then dropped the connection", x.Status)
	case x.Died && x.Status != 0:
		return fmt.Sprintf("answered %d, and then the process died", x.Status)
	case x.Died:
		return "got no answer"
	case x.rejected && !x.Failed():
		return fmt.Sprintf("answered %d with a refusal", x.Status)
	default:
		return fmt.Sprintf("answered %d", x.Status)
	}
}
