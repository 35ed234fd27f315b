package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"reprobe/engine/report"
)

// exitStatus ends a command that has already said all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitWith turns a result's exit code into what a command returns.
func exitWith(code int) error {
	if code == report.ExitGood {
		return nil
	}
	return exitStatus(code)
}

func usageErrorf(format string, args ...any) error {
	return &report.InputError{Err: fmt.Errorf(format, args...)}
}

func exitCode(err error, stderr io.Writer) int {
	var status exitStatus
	var input *report.InputError
	switch {
	case err == nil:
		return report.ExitGood
	case errors.As(err, &status):
		return int(status)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "reprobe: interrupted; nothing was verified")
		return report.ExitUnresolved
	case errors.As(err, &input):
		fmt.Fprintln(stderr, "reprobe:", err)
		return report.ExitUsage
	default:
		fmt.Fprintln(stderr, "reprobe:", err)
		return report.ExitInternal
	}
}
