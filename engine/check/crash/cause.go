package crash

import (
	"fmt"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

// sentence is a crash's Cause.
func sentence(a *execute.Exchange, c report.Crash, thrown witness.Error) string {
	what := whatHappened(a, c, thrown)
	switch {
	case thrown.Type != "" && c.At != "":
		return fmt.Sprintf("%s: %s, at %s.", what, strings.TrimRight(c.Error, "."), c.At)
	case thrown.Type != "" || a.Died:
		return fmt.Sprintf("%s: %s.", what, strings.TrimRight(c.Error, "."))
	case c.At != "" && (a.Status >= 500 || len(a.Trace.Errors) > 0):
		return fmt.Sprintf("%s, and no error is known to have led to that; the last code to begin is at %s.", what, c.At)
	case c.At != "":
		return fmt.Sprintf("%s, with no error thrown; the last code to begin is at %s.", what, c.At)
	default:
		return what + ", and no error was seen."
	}
}

func whatHappened(a *execute.Exchange, c report.Crash, thrown witness.Error) string {
	request := c.Method + " " + c.Request
	switch {
	case a.Unexplained:
		return "The app died during the run, last asked for " + request
	case a.Hung && thrown.Type == "":
		return request + " got " + c.Error
	case a.Died && a.Status == 0 && thrown.Type != "":
		return request + " killed the process"
	case thrown.Stray:
		return "Work in the background threw after " + request
	case c.Kind == report.CrashBackground:
		return request + " " + a.Outcome() + ", and work that it left behind threw"
	case c.Kind == report.CrashHidden:
		return request + " " + a.Outcome() + ", although its code threw"
	case a.Declared && thrown.Type != "":
		return request + " " + a.Outcome() + " as declared, but for an exception"
	default:
		return request + " " + a.Outcome()
	}
}
