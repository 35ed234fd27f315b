package report

import "fmt"

// InputError is a fault in what the user typed or wrote. It ends in ExitUsage.
type InputError struct {
	// File and Line are set when the fault is in a file.
	File string
	Line int
	Err  error
}

func (e *InputError) Error() string {
	switch {
	case e.File == "":
		return e.Err.Error()
	case e.Line == 0:
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	default:
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
}

func (e *InputError) Unwrap() error { return e.Err }
