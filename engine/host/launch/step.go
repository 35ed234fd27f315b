package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reprobe/engine/host/proc"
)

// stepTimeout leaves room for compiling a large native addon on a slow machine.
const stepTimeout = 30 * time.Minute

// step is a command that runs to its end before the app starts.
type step struct {
	// doing begins a sentence: "Building".
	doing string
	shell string
	// shown stands for shell in messages, where that is long or full of our own paths.
	shown string
	// dir and runner default to the app's.
	dir    string
	runner *proc.Runner
	env    []string
	help   []string
}

// run gives a *SetupError if the step fails or takes too long.
func (p *Plan) run(ctx context.Context, s step) error {
	shown := cmp.Or(s.shown, s.shell)
	p.announce(s.doing + ": " + shown)
	bounded, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	refusedBefore := len(p.Refusals())
	err := p.Sealed(cmp.Or(s.runner, p.Runner)).Run(bounded, proc.Command{
		Shell: s.shell, Dir: cmp.Or(s.dir, p.app.abs()), Env: s.env, Output: p.options.Output,
	})
	var failure *proc.ExitError
	switch {
	case errors.As(err, &failure) && strings.Contains(strings.ToLower(failure.Output), "no space left on device"):
		return fmt.Errorf("%s: no space left on device", strings.ToLower(s.doing))
	case errors.As(err, &failure):
		reason := cmp.Or(tellingLine(failure.Output), failure.Status)
		setupErr := &SetupError{
			Cause:  fmt.Sprintf("%s failed (`%s`): %s.", s.doing, shown, strings.ReplaceAll(reason, p.copy.Root()+"/", "")),
			Help:   append(p.Advice(failure.Output), s.help...),
			output: failure.Output,
		}
		if lacksSystemPackage(failure.Output) {
			setupErr.Help = p.Advice(missingHeader.FindString(failure.Output))
		}
		p.BlameSeal(setupErr, p.Refusals()[refusedBefore:])
		return setupErr
	case err != nil && ctx.Err() == nil && bounded.Err() != nil:
		return &SetupError{Cause: fmt.Sprintf("%s (`%s`) did not end within %s.", s.doing, shown, stepTimeout), Help: s.help}
	}
	return err
}

// attempt runs a step that the app may well do without, and only notes a failure.
func (p *Plan) attempt(ctx context.Context, s step) error {
	err := p.run(ctx, s)
	var setupErr *SetupError
	if !errors.As(err, &setupErr) {
		return err
	}
	p.notef("%s", setupErr.Cause)
	return nil
}

func (p *Plan) announce(text string) {
	if p.options.Step != nil {
		p.options.Step(text)
	}
}

func asSetupError(err error) *SetupError {
	setupErr, _ := errors.AsType[*SetupError](err)
	return setupErr
}
