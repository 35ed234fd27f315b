package launch

import (
	"context"
	_ "embed" // For pinsDateScript.
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
)

//go:embed pins_date.py
var pinsDateScript string

const (
	// dateFile, in a cache entry, holds the date that its packages were resolved as of.
	dateFile = "as-of"
	// oldestDatedMinor is the oldest Python that has a pip with --uploaded-prior-to.
	oldestDatedMinor = 9
)

var (
	missingModule = regexp.MustCompile(`No module named '(\w+)|(?m:(?:^|: )([\w-]+): (?:command )?not found)`)
	// packagesDisagree is how an import fails when one package has moved on from what another, or the app, expects.
	packagesDisagree = regexp.MustCompile(`(?m)cannot import name .*site-packages|module '[\w.]+' has no attribute|No module named '\w+\.|` +
		`binary incompatibility|PydanticImportError|site-packages.*\n(?: .*\n){0,3}(?:ImportError|ModuleNotFoundError|AttributeError|TypeError)\b`)
)

// addMissingPackage installs what the project lists for development, if that is what the app lacks.
func (s *pythonStack) addMissingPackage(ctx context.Context, failure string) (bool, error) {
	var modules []string
	for _, match := range missingModule.FindAllStringSubmatch(failure, -1) {
		modules = append(modules, match[1]+match[2])
	}
	before := s.added
	// Until Python 3.12, every virtualenv came with this.
	if setuptools := "setuptools<81"; slices.Contains(modules, "pkg_resources") && !s.needs.has("setuptools") &&
		!slices.Contains(s.added, setuptools) {
		s.added = append(s.added, setuptools)
	} else if !s.addDevelopment(
		modules,
	) {
		return false, nil
	}
	return s.reinstall(ctx, func() { s.added = before })
}

// resolveAsOfPins installs the unpinned packages as they were when the pinned ones were new.
func (s *pythonStack) resolveAsOfPins(ctx context.Context, failure string) (bool, error) {
	pinned := slices.ContainsFunc(s.needs.lines, func(line string) bool { return strings.Contains(line, "==") })
	if s.triedAsOfPins || !s.fromCache || !pinned || s.needs.locked || !packagesDisagree.MatchString(failure) {
		return false, nil
	}
	s.asOfPins, s.triedAsOfPins = true, true
	return s.reinstall(ctx, func() { s.asOfPins = false })
}

// datedInstall runs in the folder of the cache's entry.
func datedInstall(python, install string) string {
	return strings.Join([]string{
		proc.Quote(python, "-c", pinsDateScript, "requirements.txt") + " > " + dateFile,
		proc.Quote(python, "-m", "pip", "install", "--quiet", "pip>=26"),
		install + ` --uploaded-prior-to "$(cat ` + dateFile + `)"`,
	}, " && ")
}

// datedPythons keeps those whose pip can resolve as of a date, if there are any.
func datedPythons(pythons []interpreter) []interpreter {
	if able := slices.DeleteFunc(slices.Clone(pythons), func(i interpreter) bool { return i.minor < oldestDatedMinor }); len(able) > 0 {
		return able
	}
	return pythons[:1]
}

// reinstall leaves the app with the packages that it had if the new ones cannot be had.
func (s *pythonStack) reinstall(ctx context.Context, undo func()) (bool, error) {
	defer s.enter(installing)()
	before := s.Python
	err := s.install(ctx)
	if asSetupError(err) != nil {
		undo()
		s.notef("A second install was tried. %s", err)
		return false, nil
	}
	return s.Python != before, err
}
