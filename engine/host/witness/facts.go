package witness

import (
	"slices"

	"reprobe/engine/source/inputs"
)

// Listener is a port that the app has bound.
type Listener struct {
	Host string `json:"host"`
	Port int    `json:"port"`
	// Asked is the port that the app wanted.
	Asked int  `json:"asked"`
	TLS   bool `json:"tls"`
}

// Table is the witness's answer when it is asked for the routes.
type Table struct {
	PID    int     `json:"pid"`
	Routes []Route `json:"routes"`
	// HasLines says that the witness could tell which lines ran, and SendsLines that it does so unasked.
	HasLines   bool `json:"hasLines"`
	SendsLines bool `json:"sendsLines"`
}

// Route is one row of the live router, in the framework's own syntax.
type Route struct {
	Framework string `json:"framework"`
	Method    string `json:"method"`
	Path      string `json:"path"`
	// Key is what a Step names the route by, within one boot.
	Key  string `json:"key"`
	Site string `json:"site"`
	// Variant names the version or host under which it is served, where the framework says.
	Variant string `json:"variant"`
	// Builtin marks what a framework brings itself: static files, API pages, an admin.
	Builtin bool `json:"builtin"`
	// HasOneHandler is false where any function of a route's chain may be the one that is meant to answer.
	HasOneHandler bool `json:"hasOneHandler"`
	// Unattached marks a route of an app that was not seen to be given to this server.
	Unattached bool `json:"unattached"`
}

// Trace is what happened inside the app during one request.
type Trace struct {
	Arrived bool
	// Watched says that errors which the app caught itself were reported too.
	Watched bool
	Steps   []Step
	Errors  []Error
	// Reads names the query parameters that were read; "*" is all of them at once.
	Reads       []string
	Connections []Connection
	// Flashed is the text that the app kept for the client's next page.
	Flashed []string
	// Progress is the latest word on a request whose answer was slow to come or to end.
	Progress Progress

	// wanted is what validators ask for, and read what the app looked up.
	wanted, read inputs.Request
}

// Progress says what keeps an answer open.
type Progress string

// What the witness can tell of an open answer. It is empty when it cannot.
const (
	// Waiting means that the handler has set a timer or a listener, or sleeps.
	Waiting Progress = "waiting"
	// Abandoned means that the request's work ended in an error which nothing handled, and that none is left.
	Abandoned Progress = "abandoned"
)

// HandlerBeganAfter says that the request went on to its handler in spite of an error.
func (t Trace) HandlerBeganAfter(e Error) bool {
	return slices.ContainsFunc(t.Steps[min(e.steps, len(t.Steps)):], func(step Step) bool { return step.Handler })
}

// Step is the start of a middleware or handler, or the router's choice of a route.
type Step struct {
	Name string `json:"name"`
	// Site is a line of a stack, or file:line, where it was mounted or defined.
	Site    string `json:"site"`
	Key     string `json:"key"`
	Handler bool   `json:"handler"`
	// Opaque says that the route's handler is a library's, whose start is not seen.
	Opaque bool `json:"opaque"`
}

// How is the way in which an error came to be seen.
type How string

// The ways in which an error is seen.
const (
	// Escaped errors left a handler or middleware, by a throw, a rejection or next(error).
	Escaped How = "escaped"
	Caught  How = "caught"
	Logged  How = "logged"
	Fatal   How = "fatal"
	// Internal errors were thrown with none of the app's code in sight.
	Internal How = "internal"
)

// Error is an exception. Node gives a Stack, and Python Frames.
type Error struct {
	How     How    `json:"-"`
	Type    string `json:"type"`
	Message string `json:"message"`
	Code    string `json:"code"`
	// Status is the HTTP status that the error asks for, if it does.
	Status int     `json:"status"`
	Stack  string  `json:"stack"`
	Frames []Frame `json:"frames"`
	Cause  *Error  `json:"cause"`

	// Deliberate says that the app's own code made it, as against the runtime or a library.
	Deliberate bool `json:"deliberate"`
	// Late says that the answer had begun, and Unhandled that nothing was waiting for the work that failed.
	Late      bool `json:"late"`
	Unhandled bool `json:"unhandled"`
	// Stray marks the error of work that belongs to no request. It is in the trace of the latest.
	Stray bool `json:"stray"`
	// InLibrary says that a library caught it, and Recovered that the app went on after its own catch.
	InLibrary bool `json:"inLibrary"`
	Recovered bool `json:"-"`
	// Expected says that the app's catch or error handler names its class.
	Expected bool `json:"expected"`
	// Number is the same for each report of one exception, where a later event may say more of it.
	Number int `json:"number"`
	// steps counts those of the trace that came before it.
	steps int
}

// Title is "Type: message", or "Type [CODE]: message".
func (e Error) Title() string {
	title := e.Type
	if e.Code != "" {
		title += " [" + e.Code + "]"
	}
	if e.Message != "" {
		title += ": " + e.Message
	}
	return title
}

// Frame is one call of a stack, with the path that the runtime gave.
type Frame struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Function string `json:"function"`
}

// Last gives the latest error that was seen in one of these ways.
func (t Trace) Last(ways ...How) (Error, bool) {
	for _, e := range slices.Backward(t.Errors) {
		if slices.Contains(ways, e.How) {
			return e, true
		}
	}
	return Error{}, false
}

// Connection is the latest state of the app's attempts to reach one address.
type Connection struct {
	Address string `json:"address"`
	State   string `json:"state"`
	// Code is the system's name for a failure, such as ECONNREFUSED.
	Code string `json:"-"`
}

// Failed says that the last attempt was refused, or found no host.
func (c Connection) Failed() bool { return c.State == "failed" }

// Pending says that the last attempt has had no outcome yet.
func (c Connection) Pending() bool { return c.State == "pending" || c.Unopened() }

// Unopened says that a driver waits on a socket which it never connected, as
// some old ones do on a new Node.js. Address is then the driver's name.
func (c Connection) Unopened() bool { return c.State == "unopened" }

// Fault says what is wrong with a connection that is failed or pending.
func (c Connection) Fault() string {
	switch {
	case c.Unopened():
		return "the package " + c.Address + " waits for a connection that it never opened"
	case c.Pending():
		return c.Address + " does not answer"
	default:
		return c.Address + " cannot be reached (" + c.Code + ")"
	}
}

// Death is a process of the app announcing its own end.
type Death struct {
	PID int
	// Request is the id of the request whose work ended it, when that is known.
	Request string
	Error   Error
}
