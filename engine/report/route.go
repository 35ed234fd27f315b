package report

// Route is one method and path that the app declares, serves or links to.
type Route struct {
	// Method is upper case, and AnyMethod for a route that takes them all.
	Method string `json:"method"`
	// Path writes parameters as :name, whatever the framework.
	Path       string     `json:"path"`
	Sources    []Source   `json:"sources"`
	DeclaredAt string     `json:"declaredAt,omitempty"`
	State      RouteState `json:"state,omitempty"`
	Reason     Reason     `json:"reason,omitempty"`
	// Detail explains Reason for this route, such as which parameter is missing.
	Detail string `json:"detail,omitempty"`
	// Accepted says that a request which was meant to be valid got an answer under 400
	// that was neither a redirect to the login nor the form again with its errors.
	Accepted bool `json:"accepted"`
	// Access gives the status that each actor got. Where the route names a record, that is one of user's.
	Access map[string]int `json:"access,omitempty"`
	// Admitted says which of those actors got in, and which were refused. It lacks those whose answer shows neither.
	Admitted map[string]bool `json:"admitted,omitempty"`
	// Probes are the first of the requests that were meant to be valid, and those that crashed.
	Probes []Probe `json:"probes,omitempty"`
	// Varied counts the requests with one thing made wrong on purpose.
	Varied int `json:"varied,omitempty"`
	// Protocol is "GraphQL" or "tRPC" for an endpoint that holds an API of its own.
	Protocol string `json:"protocol,omitempty"`
}

// AnyMethod is the method of a route that takes every method.
const AnyMethod = "ALL"

// Name is how a route is referred to elsewhere in a report: "GET /orders/:id".
func (r Route) Name() string { return r.Method + " " + r.Path }

// TakesGet says whether a GET can reach the route.
func (r Route) TakesGet() bool { return r.Method == "GET" || r.Method == AnyMethod }

// Probe is one request that was fired at a route.
type Probe struct {
	As      string `json:"as,omitempty"`
	Method  string `json:"method,omitempty"`
	Request string `json:"request"`
	// Sent and Got are the beginnings of the two bodies.
	Sent string `json:"sent,omitempty"`
	Got  string `json:"got,omitempty"`
	// Status is 0 when there was no answer.
	Status int         `json:"status"`
	Result ProbeResult `json:"result"`
}

// ProbeResult is what came of a Probe.
type ProbeResult string

// The results of a Probe.
const (
	ProbeAnswered ProbeResult = "answered"
	ProbeCrashed  ProbeResult = "crashed"
	// ProbeEnvironment is a failure of the app's surroundings, not of its code.
	ProbeEnvironment ProbeResult = "environment"
	// ProbeMissed means that the route's handler did not run.
	ProbeMissed ProbeResult = "missed"
)

// Source is where a route was found.
type Source string

// The places where routes are found.
const (
	FromSource      Source = "source"
	FromLive        Source = "live"
	FromOpenAPI     Source = "openapi"
	FromLink        Source = "link"
	FromExpectation Source = "expectation"
)

// RouteState says whether a route counts as covered. It is empty in a listing
// for which nothing was fired.
type RouteState string

// The states of a route.
const (
	Probed   RouteState = "probed"
	Unprobed RouteState = "unprobed"
)

// Reason is why a route was not probed.
type Reason string

// The reasons, in the order in which they apply.
const (
	ReasonUnresolved     Reason = "unresolved"
	ReasonExcluded       Reason = "excluded"
	ReasonMethod         Reason = "method"
	ReasonChangesData    Reason = "changes-data"
	ReasonNeedsParameter Reason = "needs-parameter"
	ReasonNeedsLogin     Reason = "needs-login"
	ReasonNeedsBody      Reason = "needs-body"
	ReasonNeedsNetwork   Reason = "needs-network"
	ReasonNeedsFolder    Reason = "needs-folder"
	ReasonUnavailable    Reason = "unavailable"
	ReasonStillWaiting   Reason = "still-waiting"
	ReasonNotExplored    Reason = "not-explored"
	ReasonNotServed      Reason = "not-served"
	ReasonNotReached     Reason = "not-reached"
)

var reasonMeanings = map[Reason]string{
	ReasonUnresolved:     "the source declares a route here, and its path could not be worked out",
	ReasonExcluded:       "the config excludes it",
	ReasonMethod:         "the run is read-only",
	ReasonChangesData:    "its name says that it changes data",
	ReasonNeedsParameter: "nothing supplied a value for its parameter",
	ReasonNeedsLogin:     "it asked for a login before its handler ran",
	ReasonNeedsBody:      "it refused every request that Reprobe could make up",
	ReasonNeedsNetwork:   "it failed for a connection that the seal refused",
	ReasonNeedsFolder:    "it failed for a write outside the app's folder, which the seal refused",
	ReasonUnavailable:    "the app chose to answer 501 or 503",
	ReasonStillWaiting:   "it was still waiting on purpose, as a long poll does",
	ReasonNotExplored:    "the operations, version or host behind it were not run",
	ReasonNotServed:      "it is declared, but no handler took the request",
	ReasonNotReached:     "the run was stopped before it got there",
}

// Meaning puts the reason in plain words.
func (r Reason) Meaning() string { return reasonMeanings[r] }
