package report

import (
	"fmt"
	"runtime/debug"
)

// CatchPanic is deferred in a goroutine, to turn its panic into its error.
// Left alone, that would end the program with Go's exit 2, which here means a bad invocation.
func CatchPanic(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("internal error: %v\n%s", fault, debug.Stack())
	}
}
