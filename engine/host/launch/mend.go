package launch

import (
	"context"
	"strings"

	"reprobe/engine/prose"
)

// mostMends allows for an app that asks for its settings one at a time.
const mostMends = 12

// Mend gives the app what a newcomer would, going by what a failed boot or step printed:
// a value for a setting, or other packages. It reports whether that is worth another try.
// It may change the copy and the Runner's environment.
func (p *Plan) Mend(ctx context.Context, failure string) (bool, error) {
	if p.mends >= mostMends || p.phase == installing {
		return false, nil
	}
	p.mends++
	failure = withoutWarnings(failure)
	remedies := []func(context.Context, string) (bool, error){p.makeUpNamed, p.makeUpUnnamed}
	if python, ok := p.stack.(*pythonStack); ok {
		remedies = []func(context.Context, string) (bool, error){python.addMissingPackage, p.makeUpNamed, python.resolveAsOfPins, p.makeUpUnnamed}
	}
	for _, remedy := range remedies {
		if mended, err := remedy(ctx, failure); mended || err != nil {
			return mended, err
		}
	}
	return false, nil
}

// runMending runs a step of the set-up again for as long as its failure can be mended.
func (p *Plan) runMending(ctx context.Context, run func() error) error {
	for {
		failure := run()
		setupErr := asSetupError(failure)
		if setupErr == nil {
			return failure
		}
		if mended, err := p.Mend(ctx, setupErr.output); err != nil {
			return err
		} else if !mended {
			return failure
		}
	}
}

// withoutWarnings is the end of a log, less what did not stop the app.
func withoutWarnings(log string) string {
	const longestLog = 64 << 10
	var kept strings.Builder
	for line := range strings.Lines(prose.Plain(log[max(0, len(log)-longestLog):])) {
		if !warning.MatchString(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
