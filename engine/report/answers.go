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
}

// CheckState is what came of a Check. The zero value is no pass.
type CheckState string

// The states of a Check.
const (
	CheckHeld      CheckState = "held"
	CheckBroken    CheckState = "broken"
	CheckUnchecked CheckState = "unchecked"
)
