package report

// Answers counts the checks that the owner declared.
type Answers struct {
	Declared  int `json:"declared"`
	Held      int `json:"held"`
	Broken    int `json:"broken"`
	Unchecked int `json:"unchecked"`
	// StatusOnly lists the paths of probed routes whose content nothing checked.
	StatusOnly []string `json:"statusOnly"`
	Checks     []Check  `json:"checks,omitempty"`
	Flows      []Flow   `json:"flows,omitempty"`
}

// Flow is what came of a declared flow. Its checks are among the others.
type Flow struct {
	Name   string     `json:"name"`
	Origin string     `json:"origin,omitempty"`
	State  CheckState `json:"state"`
	Steps  []FlowStep `json:"steps"`
}

// FlowStep is one request of a Flow.
type FlowStep struct {
	As      string `json:"as,omitempty"`
	Method  string `json:"method"`
	Request string `json:"request"`
	// Sent and Got are the beginnings of the two bodies. Status is 0 when there was no answer.
	Sent   string     `json:"sent,omitempty"`
	Status int        `json:"status,omitempty"`
	Got    string     `json:"got,omitempty"`
	State  CheckState `json:"state"`
}

// Question is something about who may do what that looks wrong. It decides nothing.
type Question struct {
	Route string `json:"route"`
	// Actor is whose access it is about, and empty for a question about an answer's content.
	Actor string `json:"actor,omitempty"`
	Text  string `json:"text"`
}

// Check is one declared check on one request.
type Check struct {
	// ID is the same in every run for the same check on the same request.
	ID      string `json:"id"`
	Request string `json:"request"`
	Route   string `json:"route,omitempty"`
	// Origin says where it was declared.
	Origin string     `json:"origin,omitempty"`
	State  CheckState `json:"state"`
	// Message reads like "/tax?amount=100: total equals: expected 108, got 8".
	Message string `json:"message"`
	// Flow names the flow that it belongs to, if any, and Step counts from 1.
	Flow string `json:"flow,omitempty"`
	Step int    `json:"step,omitempty"`
}

// CheckState is what came of a Check. The zero value is no pass.
type CheckState string

// The states of a Check.
const (
	CheckHeld      CheckState = "held"
	CheckBroken    CheckState = "broken"
	CheckUnchecked CheckState = "unchecked"
)
