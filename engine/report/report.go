// Package report holds what a run found as plain data, the one function that
// decides its verdict, and its renderers.
package report

import "reprobe/engine/scenario"

// Schema is the version of every JSON document that Reprobe prints.
const Schema = 1

// Report is the result of one run. Call Conclude after filling it in.
type Report struct {
	Schema  int     `json:"schema"`
	Verdict Verdict `json:"verdict"`
	Cause   string  `json:"cause"`
	// Help lists what the owner can set or run to get further.
	Help  []string `json:"help,omitempty"`
	Scope Scope    `json:"scope"`
	// Served says that the app came up and answered.
	Served bool    `json:"served"`
	App    App     `json:"app"`
	Routes []Route `json:"routes"`
	// ReadOnly says why nothing but GET was sent. It is empty when the run wrote.
	ReadOnly ReadOnly `json:"readOnly,omitempty"`
	// Actors says how each actor signs up and logs in.
	Actors []scenario.Actor `json:"actors,omitempty"`
	// Crashes are those of the code as given, one for each cause.
	Crashes []Crash `json:"crashes"`
	// RemainingCrashes are those left after the verified patch; all, without one.
	RemainingCrashes []Crash `json:"remainingCrashes"`

	// SkepticPassed is a reviewer's opinion of the patch's text. It proves nothing.
	SkepticPassed *bool   `json:"skepticPassed"`
	Review        *Review `json:"review,omitempty"`
	// PatchVerified says that the patch was seen to work on a restarted app.
	PatchVerified bool        `json:"patchVerified"`
	Patch         string      `json:"patch,omitempty"`
	Assumes       []string    `json:"assumes"`
	Candidates    []Candidate `json:"candidates,omitempty"`

	Answers Answers `json:"answers"`
	// Questions are for the owner, and decide nothing.
	Questions []Question `json:"questions,omitempty"`
	// Edges is nil when the pass with made-up values was not run.
	Edges *Edges `json:"edges,omitempty"`
	// Doubts are the reasons why the run could not tell. Any one rules out a pass.
	Doubts      []Doubt   `json:"doubts,omitempty"`
	MinCoverage float64   `json:"minCoverage,omitempty"`
	Rechecks    []Recheck `json:"rechecks,omitempty"`
	// Limits names each bound that the run hit.
	Limits []string `json:"limits,omitempty"`
	// OutsideHosts are those that the app reached, and BlockedHosts those that the seal refused, as host:port.
	OutsideHosts []string  `json:"outsideHosts,omitempty"`
	BlockedHosts []string  `json:"blockedHosts"`
	Services     []Service `json:"services"`
	// Notes are worth knowing and decide nothing.
	Notes  []string `json:"notes,omitempty"`
	Effort Effort   `json:"effort"`
	Mobile *Mobile  `json:"mobile,omitempty"`
}

// Scope is how much of the app a verdict speaks for.
type Scope struct {
	Discovered int `json:"discovered"`
	Probed     int `json:"probed"`
	// Accepted counts the routes that accepted a request.
	Accepted int `json:"accepted"`
}

// ReadOnly is why a run sent no write.
type ReadOnly string

// The reasons for a read-only run.
const (
	ReadOnlyAsked    ReadOnly = "asked"
	ReadOnlyUnsealed ReadOnly = "unsealed"
)

// App says what was run, and how.
type App struct {
	// Dir is the backend's folder, relative to the folder that was given.
	Dir        string   `json:"dir,omitempty"`
	Language   string   `json:"language,omitempty"`
	Frameworks []string `json:"frameworks,omitempty"`
	Start      string   `json:"start,omitempty"`
	Commit     string   `json:"commit,omitempty"`
	Branch     string   `json:"branch,omitempty"`
	// Dirty says that the folder differed from Commit.
	Dirty bool `json:"dirty,omitempty"`
	// Witness says that the preload inside the app reported in.
	Witness bool `json:"witness"`
	// Sandbox names what confined the app; empty when nothing did.
	Sandbox string `json:"sandbox,omitempty"`
	// Sealed says that the app could reach only its own processes and the run's services, and write only to its copy.
	Sealed bool `json:"sealed"`
	// Unsealed says why it was not.
	Unsealed string `json:"unsealed,omitempty"`
}

// Service is a throwaway server that the run gave to the app.
type Service struct {
	// Name is postgres, mysql, redis, mongodb or smtp.
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Addresses are where the app looked for it, as host:port or a socket's path.
	Addresses []string `json:"addresses,omitempty"`
}

// Edges counts the pass with made-up values.
type Edges struct {
	Requests int `json:"requests"`
	Routes   int `json:"routes"`
}

// Effort is what the run cost.
type Effort struct {
	Boots    int   `json:"boots"`
	Requests int   `json:"requests"`
	Millis   int64 `json:"millis"`
}

// Recheck is the replay, on the unpatched code, of a request that once crashed.
// The caller fills in Request, Headers, Steps, Route, Error and Intermittent; the run fills in the rest.
// An empty Route stands for whichever handler takes the request.
type Recheck struct {
	Request string            `json:"request"`
	Headers map[string]string `json:"headers,omitempty"`
	// Steps is the crash's scenario. Without it, the scenario is one GET of Request.
	Steps scenario.Scenario `json:"steps,omitempty"`
	Route string            `json:"route"`
	// Error is that of the crash, which a catch may now be hiding.
	Error        string        `json:"error,omitempty"`
	Intermittent bool          `json:"intermittent,omitempty"`
	Result       RecheckResult `json:"result"`
	// Status is the answer that a cleared request got.
	Status int    `json:"status,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// RecheckResult is what a replay showed. The zero value is no evidence.
type RecheckResult string

// The results of a Recheck.
const (
	// RecheckCleared means that the handler ran and answered under 500 on every replay.
	RecheckCleared    RecheckResult = "cleared"
	RecheckCrashed    RecheckResult = "crashed"
	RecheckNotChecked RecheckResult = "not-checked"
)
