package launch

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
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
		remedies = []func(context.Context, string) (bool, error){
			python.addMissingPackage, p.makeMissingFolder, p.makeUpNamed, python.resolveAsOfPins, p.makeUpUnnamed,
		}
	}
	for _, remedy := range remedies {
		if mended, err := remedy(ctx, failure); mended || err != nil {
			return mended, err
		}
	}
	return false, nil
}

var missingFolder = regexp.MustCompile(`(?m)^RuntimeError: \w* ?[Dd]irectory '([^']+)' does not exist`)

// makeMissingFolder is for static files or a front end that is not built, without which Starlette will not start.
func (p *Plan) makeMissingFolder(_ context.Context, failure string) (bool, error) {
	match := missingFolder.FindStringSubmatch(failure)
	if match == nil {
		return false, nil
	}
	wanted := match[1]
	if !filepath.IsAbs(wanted) {
		wanted = p.app.abs(wanted)
	}
	// The name comes from the app's log, so nothing may lead it out of the copy.
	root, err := os.OpenRoot(p.copy.Root())
	if err != nil {
		return false, err
	}
	defer root.Close()
	inCopy, _ := filepath.Rel(p.copy.Root(), wanted)
	isMade := !isFolder(wanted) && root.MkdirAll(inCopy, 0o755) == nil
	if isMade {
		p.notef("The app does not start without the folder %s, so the copy got an empty one.", inCopy)
	}
	return isMade, nil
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
