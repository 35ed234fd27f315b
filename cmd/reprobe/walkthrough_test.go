package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/examples"
)

// fencedBlock finds a page's commands (sh) and output (text). Output may name its exit code, which is otherwise 0.
var fencedBlock = regexp.MustCompile("(?ms)^```(sh|text)(?: exit (\\d))?\n(.*?)^```$")

type walkthroughStep struct{ commands, output, exit string }

func stepsOf(t *testing.T, page string) (steps []walkthroughStep) {
	text, err := os.ReadFile(filepath.Join("..", "..", page))
	require.NoError(t, err)
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		if block[1] == "sh" {
			steps = append(steps, walkthroughStep{commands: block[3], exit: "0"})
			continue
		}
		last := &steps[len(steps)-1]
		if last.output = block[3]; block[2] != "" {
			last.exit = block[2]
		}
	}
	require.NotEmpty(t, steps)
	return steps
}

// assertShows wants each shown line among the printed ones, in the same order. In a shown line, ... stands for any text.
func assertShows(t *testing.T, shown, printed string) {
	t.Helper()
	rest := printed
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(line, "\n")), `\.\.\.`, ".*")
		found := regexp.MustCompile("(?m)^" + pattern + "$").FindStringIndex(rest)
		if assert.NotNil(t, found, "the page shows\n%sbut this was printed:\n%s", line, printed) {
			rest = rest[found[1]:]
		}
	}
}

// newcomersShell starts at the top of a source tree, with the test binary on the PATH as reprobe.
func newcomersShell(t *testing.T, script string) *exec.Cmd {
	source, bin := filepath.Join(t.TempDir(), "reprobe"), t.TempDir()
	require.NoError(t, examples.Unpack(filepath.Join(source, "examples")))
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "reprobe")))
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir = source
	shell.Env = append(os.Environ(), asProcessVariable+"=1", "PATH="+bin+":"+os.Getenv("PATH"), "TMPDIR="+t.TempDir(),
		"GITHUB_ACTIONS=", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")
	return shell
}

func TestTheWalkthroughPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	const endOfStep = "the step ended with "
	steps, script := stepsOf(t, "docs/walkthrough.md"), ""
	for _, step := range steps {
		script += fmt.Sprintf("%secho \"%s$?\"\n", step.commands, endOfStep)
	}
	var progress bytes.Buffer
	shell := newcomersShell(t, script)
	shell.Stderr = &progress
	printed, err := shell.Output()
	require.NoError(t, err, progress.String())
	t.Log(string(printed))

	rest := string(printed)
	for _, step := range steps {
		output, after, _ := strings.Cut(rest, endOfStep)
		var exit string
		exit, rest, _ = strings.Cut(after, "\n")
		assert.Equal(t, step.exit, exit, "%s\n%s", step.commands, progress.String())
		assertShows(t, step.output, output)
	}
	// The README shows the same app's first run.
	for _, step := range stepsOf(t, "README.md") {
		assertShows(t, step.output, string(printed))
	}
}
