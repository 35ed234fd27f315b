package report

// Verdict is a run's result in one word. The zero value is no pass.
type Verdict string

// The verdicts, in the order in which they apply.
const (
	NoRun             Verdict = "no-run"
	Crashed           Verdict = "crashed"
	Partial           Verdict = "partial"
	ExpectationFailed Verdict = "expectation-failed"
	Inconclusive      Verdict = "inconclusive"
	Fixed             Verdict = "fixed"
	Healthy           Verdict = "healthy"
)

// Verdicts lists every verdict in the order in which they apply.
func Verdicts() []Verdict {
	return []Verdict{NoRun, Crashed, Partial, ExpectationFailed, Inconclusive, Fixed, Healthy}
}

// The exit codes of every command.
const (
	ExitGood       = 0
	ExitUnresolved = 1
	ExitUsage      = 2
	ExitInternal   = 3
)

// ExitCode is ExitGood for Healthy, and for Fixed unless strict.
func (v Verdict) ExitCode(strict bool) int {
	if v == Healthy || v == Fixed && !strict {
		return ExitGood
	}
	return ExitUnresolved
}

// facts is all that a verdict rests on.
type facts struct {
	served        bool
	crashes       int
	remaining     int
	patchVerified bool
	broken        int
	doubts        int
}

// decide is the one place where a verdict is made.
func decide(f facts) Verdict {
	switch {
	case !f.served:
		return NoRun
	case f.crashes+f.remaining > 0 && !f.patchVerified:
		return Crashed
	case f.remaining > 0:
		return Partial
	case f.broken > 0:
		return ExpectationFailed
	case f.doubts > 0:
		return Inconclusive
	case f.crashes > 0:
		return Fixed
	default:
		return Healthy
	}
}
