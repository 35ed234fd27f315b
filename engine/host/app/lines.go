package app

import (
	"context"

	"reprobe/engine/host/witness"
)

// Lines gives the lines of the app's own source that ran since the last call, or since it started.
func (p *Process) Lines(context.Context) (witness.Lines, error) { return nil, nil }

// Executable gives the lines that could run, in the files that the app has loaded.
func (p *Process) Executable(context.Context) (witness.Lines, error) { return nil, nil }
