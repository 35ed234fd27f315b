package repair

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/source/syntax"
)

var update = flag.Bool("update", false, "write what is proposed into the fixtures")

func eachFixture(t *testing.T, test func(t *testing.T, path string, archive *txtar.Archive)) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			test(t, path, archive)
		})
	}
}

func TestProposals(t *testing.T) {
	eachFixture(t, func(t *testing.T, path string, archive *txtar.Archive) {
		project := loadApp(t, archive.Files)
		for i, section := range archive.Files {
			if !isCrash(section) {
				continue
			}
			problem, given, want := readProblem(project, section)
			advice := Propose(problem)
			proposals, got := advice.Proposals, render(t, project, advice)
			if archive.Files[i].Data = []byte(given + got); !*update {
				assert.Equal(t, want, got, section.Name)
			}
			for _, proposal := range proposals {
				assert.NotEmpty(t, proposal.Assumes[0], section.Name)
				assert.Empty(t, BuiltInSkeptic().Review(t.Context(), problem, proposal).Objections, section.Name)
				for name, content := range proposal.Changes {
					assertParses(t, name, content, section.Name)
				}
			}
		}
		if *update {
			require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
		}
	})
}

// assertParses spares Python's start-up: its grammar is enough to see a broken edit.
func assertParses(t *testing.T, name string, content []byte, crash string) {
	t.Helper()
	if !strings.HasSuffix(name, ".py") {
		assert.NoError(t, syntax.Check(t.Context(), name, content, ""), crash)
	} else if file, err := syntax.Parse(name, content); assert.NoError(t, err) {
		assert.False(t, file.HasErrors, crash)
	}
}

func TestWindowsLineEndingsGiveTheSamePatch(t *testing.T) {
	crlf := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) }
	eachFixture(t, func(t *testing.T, _ string, archive *txtar.Archive) {
		unix := loadApp(t, archive.Files)
		converted := map[string][]byte{}
		for _, file := range unix.Files() {
			converted[file.Path] = crlf(file.Source)
		}
		windows := unix.With(converted)
		for _, section := range archive.Files {
			if !isCrash(section) {
				continue
			}
			original, _, _ := readProblem(unix, section)
			problem, _, _ := readProblem(windows, section)
			want, got := Propose(original).Proposals, Propose(problem).Proposals
			require.Len(t, got, len(want), section.Name)
			for i := range want {
				for path, content := range want[i].Changes {
					assert.Equal(t, string(crlf(content)), string(got[i].Changes[path]), section.Name)
				}
			}
		}
	})
}

// FuzzPropose blames any place in a fixture for any error, as a bad source map or an odd library would.
func FuzzPropose(f *testing.F) {
	var problems []Problem
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		require.NoError(f, err)
		project := loadApp(f, archive.Files)
		for _, section := range archive.Files {
			if isCrash(section) {
				problem, _, _ := readProblem(project, section)
				problems = append(problems, problem)
			}
		}
	}
	for i := range problems {
		f.Add(uint(i), uint(i*7+3), uint8(i%3), i%4 == 0, "")
	}
	f.Fuzz(func(t *testing.T, place, failure uint, shift uint8, stackless bool, more string) {
		problem, other := problems[place%uint(len(problems))], problems[failure%uint(len(problems))].Crash
		problem.Crash.Error, problem.Crash.Kind, problem.Crash.Frames = other.Error+more, other.Kind, slices.Clone(problem.Crash.Frames)
		for i := range problem.Crash.Frames {
			problem.Crash.Frames[i].Line += int(shift)
		}
		if stackless {
			problem.Crash.Frames = nil
		} else if shift%2 == 1 {
			problem.Handler = syntax.Node{}
		}
		proposals := Propose(problem).Proposals
		assert.LessOrEqual(t, len(proposals), maxProposals)
		for _, proposal := range proposals {
			assert.NotEmpty(t, proposal.Changes)
			BuiltInSkeptic().Review(t.Context(), problem, proposal)
		}
	})
}
