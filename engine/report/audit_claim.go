package report

// RuleVerdict is the verifier's word on a claimed fix to one rule.
type RuleVerdict struct {
	RuleID   string  `json:"rule_id"`
	Outcome  Outcome `json:"outcome"`
	Verified bool    `json:"verified"`
	// Regressed lists the rules that passed before and no longer do.
	Regressed []string `json:"regressed"`
	// BrokenRoutes lists the requests that no longer answer as they did.
	BrokenRoutes []string `json:"broken_routes,omitempty"`
	// RoutesChecked says that the app was booted, and its answers compared.
	RoutesChecked bool `json:"routes_checked"`
	// Verdict says what was found, and what to do next.
	Verdict  string    `json:"verdict"`
	Findings []Finding `json:"findings,omitempty"`
	// ManualReview lists every rule of the project that waits for a person.
	ManualReview []string `json:"manual_review"`
}

// Claim is what an agent said of its own work. No verifier ever sees it.
type Claim struct {
	Applied bool   `json:"applied"`
	Summary string `json:"summary"`
}

// JudgedClaim is a claim beside its outcome, as a project's history keeps it.
type JudgedClaim struct {
	// RuleID is empty for a patch to a crash.
	RuleID    string   `json:"rule_id"`
	Claim     Claim    `json:"claim"`
	Outcome   Outcome  `json:"outcome"`
	Verdict   string   `json:"verdict"`
	Regressed []string `json:"regressed"`
}
