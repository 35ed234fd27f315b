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
	*launch.Obstacle
	// missedService says that the app got as far as a service that it could not reach.
	missedService bool
	// lostPort says that it could not listen, since its port was in use.
	lostPort bool
}

// explain names the app's own error for a boot that failed.
func (a *App) explain(p *Process, start, failure string, refusals []seal.Refusal) *failedBoot {
	printed := a.options.Log.Since(p.mark)
	cause := fmt.Sprintf("`%s` %s", start, failure)
	if e, found := bootError(p.Witness.Deaths(), printed); found {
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
	help := a.plan.Advice(printed + "\n" + cause)
	if strings.HasPrefix(failure, "did not answer") {
		help = append(help, "If it is only slow, set `timeouts: { boot: 180s }` in .reprobe/config.yaml; if this is the wrong command, set `start`.")
	}
	obstacle := &launch.Obstacle{Cause: cause, Help: help}
	a.plan.BlameSeal(obstacle, refusals)
	return &failedBoot{
		Obstacle:      obstacle,
		missedService: len(refusals) > 0 || slices.ContainsFunc(p.Witness.Connections(), witness.Connection.Failed),
		lostPort:      p.lostOffer || portInUse.MatchString(printed),
	}
}

func bootError(deaths []witness.Death, printed string) (witness.Error, bool) {
	if i := slices.IndexFunc(deaths, func(d witness.Death) bool { return d.Error.Type != exitCall }); i >= 0 {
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
		return line == "" || slices.ContainsFunc([]string{" ", "\t", "npm ", "[nodemon]", "Node.js v", "> ", "Browserslist:", "(node:", "(Use `node "}, func(start string) bool {
			return strings.HasPrefix(line, start)
		})
	}
	for _, line := range slices.Backward(strings.Split(printed, "\n")) {
		if !isNoise(line) {
			return stack.Shorten(line)
		}
	}
	return ""
}
