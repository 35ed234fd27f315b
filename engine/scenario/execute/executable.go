package execute

import (
	"context"

	"reprobe/engine/host/witness"
)

// Executable gives the lines that could run in the files which the app has loaded, or nil if it cannot say.
func (s *Session) Executable(ctx context.Context) witness.Lines {
	if !s.Witnessed() {
		return nil
	}
	lines, _ := s.process.Executable(ctx) // Lines that are not known are never counted as run.
	return lines
}
