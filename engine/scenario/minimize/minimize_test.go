package minimize

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reprobe/engine/scenario"
)

func routesOf(steps scenario.Scenario) (routes []string) {
	for _, step := range steps {
		routes = append(routes, step.Route)
	}
	return routes
}

func TestOnlyTheStepsThatAreNeededRemain(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		steps := make(scenario.Scenario, rapid.IntRange(3, 300).Draw(t, "length"))
		for i := range steps {
			steps[i] = scenario.Step{Method: "POST", Route: fmt.Sprint("/", i)}
		}
		causes := rapid.SliceOfNDistinct(rapid.IntRange(0, len(steps)-2), 0, 2, rapid.ID).Draw(t, "causes")
		want := routesOf(Select(steps, append(causes, len(steps)-1)...))
		runs := 0
		got, held, err := Shortest(steps, func(int) bool { return true }, func(tried scenario.Scenario) (bool, error) {
			runs++
			return !slices.ContainsFunc(want, func(route string) bool { return !slices.Contains(routesOf(tried), route) }), nil
		})
		require.NoError(t, err)
		assert.True(t, held)
		assert.Equal(t, want, routesOf(got))
		assert.LessOrEqual(t, runs, MaxRuns)
	})
}

func TestWhatNeverComesBackIsNotCalledShortest(t *testing.T) {
	steps := scenario.Scenario{{Route: "/a"}, {Route: "/b"}, {Route: "/c"}}
	_, held, err := Shortest(steps, func(int) bool { return false }, func(scenario.Scenario) (bool, error) { return false, nil })
	require.NoError(t, err)
	assert.False(t, held)
}

func TestAStepBringsThoseThatItRestsOn(t *testing.T) {
	steps := scenario.Scenario{
		{As: "user7", Method: "POST", Route: "/plots", Intent: scenario.Intent{Makes: "made plot4"}},
		{As: "guest2", Method: "POST", Route: "/noise"},
		{
			As:      "user7",
			Method:  "GET",
			Route:   "/plots",
			Capture: map[string]string{"plot4": "[-1].id", "plot5": "[0].id"},
			Intent:  scenario.Intent{After: []string{"made plot4"}},
		},
		{As: "guest3", Method: "DELETE", Route: "/plots/{{plot4}}?as={{user7.email}}"},
	}
	tidy := Tidy(Select(steps, 3))
	assert.Equal(t, []string{"/plots", "/plots", "/plots/{{plot}}?as={{user.email}}"}, routesOf(tidy))
	assert.Equal(t, []string{"user", "user", "anonymous"}, []string{tidy[0].As, tidy[1].As, tidy[2].As})
	assert.Equal(t, map[string]string{"plot": "[-1].id"}, tidy[1].Capture)
	assert.Equal(t, tidy, Tidy(tidy))
	assert.Equal(t, []string{"/plots", "/plots/3?as={{user.email}}"}, routesOf(Inline(tidy, map[string]any{"plot": 3})))
}

func TestAStepThatOnlyBroughtTheCauseAlongIsLeftOut(t *testing.T) {
	steps := scenario.Scenario{
		{Method: "POST", Route: "/visits", Intent: scenario.Intent{Makes: "made visit1"}},
		{Method: "GET", Route: "/", Intent: scenario.Intent{After: []string{"made visit1"}}},
		{Method: "GET", Route: "/price"},
	}
	got, _, err := Shortest(steps, func(i int) bool { return i == 0 }, func(tried scenario.Scenario) (bool, error) {
		return tried[0].Route == "/visits", nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"/visits", "/price"}, routesOf(got))
}
