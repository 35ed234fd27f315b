package report

// Review is a reviewer's opinion of a patch's text. It proves nothing.
type Review struct {
	Reviewer   string   `json:"reviewer"`
	Passed     bool     `json:"passed"`
	Objections []string `json:"objections,omitempty"`
}

// Candidate is one patch that was proposed for a crash. Its review and its
// verification are separate facts.
type Candidate struct {
	// Request and Fingerprint name the crash that it is meant for.
	Request     string   `json:"request"`
	Fingerprint string   `json:"fingerprint"`
	Strategy    string   `json:"strategy"`
	Summary     string   `json:"summary"`
	Assumes     []string `json:"assumes,omitempty"`
	Diff        string   `json:"diff"`
	// Review is nil when nobody reviewed it.
	Review *Review `json:"review"`
	// Outcome is empty when it was never tried on a restarted app.
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason says why it was not tried, or why it did not hold.
	Reason string `json:"reason,omitempty"`
}

// Outcome is the verifier's word on a claimed fix. The zero value is no pass.
type Outcome string

// The outcomes of a verification.
const (
	Resolved   Outcome = "resolved"
	Unresolved Outcome = "unresolved"
	Blocked    Outcome = "blocked"
)

// ExitCode is ExitGood for Resolved alone.
func (o Outcome) ExitCode() int {
	if o == Resolved {
		return ExitGood
	}
	return ExitUnresolved
}

// Verification is the result of judging somebody's patch.
type Verification struct {
	Schema   int     `json:"schema"`
	Outcome  Outcome `json:"outcome"`
	Verified bool    `json:"verified"`
	Reason   string  `json:"reason"`
	// Regressed names what worked before the patch and no longer does.
	Regressed []string `json:"regressed"`
	// Claim is what the patch's author said. The verifier never sees it.
	Claim string   `json:"claim"`
	Help  []string `json:"help,omitempty"`
	Scope Scope    `json:"scope"`
	// Crashes are those that the patch was judged on.
	Crashes []Crash  `json:"crashes"`
	Notes   []string `json:"notes,omitempty"`
}
