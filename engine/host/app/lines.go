package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reprobe/engine/host/witness"
)

// ErrNoLines says that the witness cannot tell which lines run in this app.
var ErrNoLines = errors.New("the witness cannot tell which lines of this app run")

// Lines gives the lines of the app's own source that ran since the last call, or since it started.
// Of an app that has died, it gives those that were reported before the end.
func (p *Process) Lines(ctx context.Context) (witness.Lines, error) {
	if !p.Table.SendsLines {
		if err := p.askForLines(ctx, witness.AskLines); err != nil && (!p.Witnessed || !p.Ended()) {
			return nil, err
		}
	}
	return p.Witness.TakeLines(), nil
}

// Executable gives the lines that could run, in the files that the app has loaded.
func (p *Process) Executable(ctx context.Context) (witness.Lines, error) {
	if err := p.askForLines(ctx, witness.AskExecutable); err != nil {
		return nil, err
	}
	return p.Witness.TakeExecutable(), nil
}

func (p *Process) askForLines(ctx context.Context, question witness.Question) error {
	if !p.Witnessed {
		return ErrNoLines
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	answer, witnessed, err := p.ask(ctx, p.Origin, question)
	if err != nil {
		return fmt.Errorf("ask the app for its lines: %w", err)
	} else if !witnessed || !answer.HasLines {
		return ErrNoLines
	}
	return nil
}
