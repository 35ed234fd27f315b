package app

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/seal"
	"reprobe/engine/host/witness"
)

// exitCall is the type that the witness gives to a call of process.exit.
const exitCall = "process.exit"

var portInUse = regexp.MustCompile(`(?i)EADDRINUSE|(address|port is) already in use`)

// failedBoot is a start command that never served.
type failedBoot struct {
	*launch.SetupError
	// missedService says that the app got as far as a service that it could not reach.
	missedService bool
	// lostPort says that it could not listen, since its port was in use.
	lostPort bool
	// errorText is the error that stopped it, or else the end of what it printed.
	errorText string
}

// explain names the app's own error for a boot that failed.
func (a *App) explain(p *Process, start, failure string, refusals []seal.Refusal) *failedBoot {
	printed := a.options.Log.Since(p.mark)
	cause := fmt.Sprintf("`%s` %s", start, failure)
	errorText := lastLines(printed)
	if e, found := bootError(p.Witness.Deaths(), printed); found {
		// An app that ends itself has printed its reason. One that is ended by an error may have printed anything before.
		if slices.ContainsFunc(p.Witness.Deaths(), isUncaught) {
			errorText = textOf(e, printed)
		}
		cause += ": " + stack.Headline(e)
		if at := stack.At(a.Locator().Frames(e)...); at != "" {
			cause += " (" + at + ")"
		}
	} else if last := lastLine(printed); last != "" {
		cause += "; its last words: " + last
	}
	for _, connection := range p.Witness.Connections() {
		if connection.Failed() && len(refusals) == 0 && !strings.Contains(cause, connection.Address) {
			cause += fmt.Sprintf("; it could not reach %s (%s)", connection.Address, connection.Code)
		} else if connection.Unopened() {
			cause += "; " + connection.Fault()
		}
	}
	help := a.plan.Advice(errorText + "\n" + cause)
	if strings.HasPrefix(failure, "did not answer") {
		help = append(help, "If it is only slow, set `timeouts: { boot: 180s }` in .reprobe/config.yaml; if this is the wrong command, set `start`.")
	}
	setupErr := &launch.SetupError{Cause: cause, Help: help}
	a.plan.BlameSeal(setupErr, refusals)
	return &failedBoot{
		SetupError:    setupErr,
		missedService: len(refusals) > 0 || slices.ContainsFunc(p.Witness.Connections(), witness.Connection.Failed),
		errorText:     errorText,
		lostPort:      p.lostOffer || portInUse.MatchString(printed),
	}
}

func isUncaught(d witness.Death) bool { return d.Error.Type != exitCall }

// textOf gives an error with its causes, and Python's traceback, which quotes the lines that it passed.
func textOf(e witness.Error, printed string) string {
	var parts []string
	for cause := &e; cause != nil; cause = cause.Cause {
		parts = append(parts, cause.Title(), cause.Stack)
	}
	if at := strings.LastIndex(printed, "Traceback (most recent call last)"); at >= 0 {
		parts = append(parts, printed[at:])
	}
	return strings.Join(parts, "\n")
}

func lastLines(printed string) string {
	const most = 200
	lines := strings.Split(printed, "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}

func bootError(deaths []witness.Death, printed string) (witness.Error, bool) {
	if i := slices.IndexFunc(deaths, isUncaught); i >= 0 {
		return deaths[i].Error, true
	}
	if errors := stack.Printed(printed); len(errors) > 0 {
		return errors[len(errors)-1], true
	}
	return witness.Error{}, false
}

// lastLine skips what npm and watchers print after the app has gone, and the indented rest of a message.
func lastLine(printed string) string {
	isNoise := func(line string) bool {
		return line == "" ||
			slices.ContainsFunc(
				[]string{" ", "\t", "npm ", "[nodemon]", "Node.js v", "> ", "Browserslist:", "(node:", "(Use `node "},
				func(start string) bool {
					return strings.HasPrefix(line, start)
				},
			)
	}
	for _, line := range slices.Backward(strings.Split(printed, "\n")) {
		if !isNoise(line) {
			return stack.Shorten(line)
		}
	}
	return ""
}
