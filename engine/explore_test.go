package engine_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
)

func TestExploringSignsUpWritesAndFindsTheShortestCrash(t *testing.T) {
	t.Parallel()
	checkScenarios(t, "writes")
}

func TestTheSameAppGetsTheSameRequests(t *testing.T) {
	t.Parallel()
	archive, err := os.ReadFile("testdata/writes/first_run.txtar")
	require.NoError(t, err)
	dir := writeApp(t, string(archive))
	first, second := run(t, dir, engine.Options{NoFix: true}).Report, run(t, dir, engine.Options{NoFix: true}).Report
	assert.Equal(t, first.Effort.Requests, second.Effort.Requests)
	assert.Equal(t, first.Routes, second.Routes)
}
