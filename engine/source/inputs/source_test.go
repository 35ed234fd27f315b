package inputs_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

func eachArchive(t *testing.T, check func(t *testing.T, archive *txtar.Archive, project *syntax.Project)) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			files, err := txtar.FS(archive)
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, files))
			project, err := syntax.Load(t.Context(), dir)
			require.NoError(t, err)
			check(t, archive, project)
		})
	}
}

func describeRoutes(project *syntax.Project) string {
	var text strings.Builder
	found, _ := routes.FromApp(project, ".")
	for _, route := range found {
		text.WriteString(strings.TrimSpace(route.Name()+" => "+inputs.FromSource(project, route).String()) + "\n")
	}
	return text.String()
}

// Above an archive's files stands each route with what it takes.
func TestSourceShowsWhatRoutesTake(t *testing.T) {
	eachArchive(t, func(t *testing.T, archive *txtar.Archive, project *syntax.Project) {
		assert.Equal(t, string(archive.Comment), describeRoutes(project))
	})
}

func TestScrambledSourceIsSurvived(t *testing.T) {
	eachArchive(t, func(t *testing.T, archive *txtar.Archive, project *syntax.Project) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 25 {
			file := archive.Files[random.IntN(len(archive.Files))]
			words := strings.SplitAfter(string(file.Data), " ")
			for range 1 + len(words)/30 {
				words[random.IntN(len(words))] = words[random.IntN(len(words))]
			}
			scrambled := strings.Join(words, "")
			assert.NotPanics(t, func() { describeRoutes(project.With(map[string][]byte{file.Name: []byte(scrambled)})) }, scrambled)
		}
	})
}
