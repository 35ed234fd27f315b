package web

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/store"
	"reprobe/web/ui"
)

func TestTheHeadlineClaimsNoMoreThanTheRunsShow(t *testing.T) {
	before := store.Totals{Healthy: 5, Crashed: 5, Probed: 80, Discovered: 100}
	for want, periods := range map[string][2]store.Totals{
		"Better than":          {before, {Healthy: 9, Crashed: 1, Probed: 80, Discovered: 100}},
		"but less was checked": {before, {Healthy: 10, Probed: 20, Discovered: 100}},
		"Healthier than":       {before, {Healthy: 6, Errors: 4, Probed: 48, Discovered: 60}},
		"As healthy as":        {before, {Healthy: 5, Errors: 5, Probed: 40, Discovered: 50}},
		"Worse than":           {before, {Healthy: 1, Inconclusive: 9, Probed: 80, Discovered: 100}},
		"Much the same":        {before, before},
		"No run could tell":    {{Crashed: 3}, {NoRun: 2, Errors: 1}},
		"Nothing to compare":   {{}, before},
	} {
		headline, detail := trendHeadline(store.Trend{Previous: store.Period{Sum: periods[0]}, Current: store.Period{Sum: periods[1]}})
		assert.Contains(t, headline, want)
		assert.Contains(t, detail, "of the routes discovered", want)
	}
	headline, detail := trendHeadline(
		store.Trend{Previous: store.Period{Sum: before}, Current: store.Period{Sum: store.Totals{Healthy: 5, Probed: 8, Discovered: 10}}, Lapsed: 1},
	)
	assert.Contains(t, headline, "but less was checked", "the project that crashed is just no longer run")
	assert.Contains(t, detail, "1 project ran before and not since")
}

func TestAShareIsNeverRoundedToAllOrNothing(t *testing.T) {
	assert.Equal(t, "99%", healthyShare.text(store.Totals{Healthy: 999, Crashed: 1}))
	assert.Equal(t, "1%", untoldShare.text(store.Totals{Healthy: 999, Errors: 1}))
	assert.Equal(t, "–", fixedShare.text(store.Totals{Healthy: 1}))
}

func TestRunsThatCouldNotTellBringIncidentsNoLower(t *testing.T) {
	before := store.Totals{Crashed: 3, Opened: 3}
	_, known := openedCount.change(store.Totals{NoRun: 9}, before)
	assert.False(t, known)
	assert.Equal(
		t,
		"2 runs, which probed 100% of the routes discovered. 1 of the runs could not tell.",
		periodLead(store.Totals{Healthy: 1, Errors: 1, Probed: 3, Discovered: 3}),
	)
	assert.Equal(t, "0", openedCount.text(store.Totals{NoRun: 9, Healthy: 1}))
}

func TestADayWithNoRunIsAGapAndCouldNotTellIsItsOwnSeries(t *testing.T) {
	days := []store.Totals{{}, {Inconclusive: 1, NoRun: 1, Errors: 1}}
	view := trendView{listing: listing{tab: ui.TabTrends}, Trend: store.Trend{Current: store.Period{Days: days}, Previous: store.Period{Days: days}}}
	verdicts := view.verdictChart(t.Context())
	charts := []ui.Chart{verdicts}
	for _, panel := range view.panels(t.Context()) {
		charts = append(charts, panel.chart)
	}
	for _, chart := range charts {
		assert.Empty(t, chart.Days[0].URL)
		for _, series := range chart.Series {
			assert.Nil(t, series.Values[0], series.Label)
			assert.Equal(t, series.Label == "Healthy", series.Tone == "healthy", series.Label)
		}
	}
	for _, series := range verdicts.Series {
		assert.Equal(t, map[string]float64{"Could not tell": 3}[series.Label], *series.Values[1], series.Label)
	}
}

func TestTimesToResolveAreChartedInTheUnitThatIsShown(t *testing.T) {
	quick, slow := store.Period{
		Sum: store.Totals{Resolved: 2, ResolveSeconds: 300},
	}, store.Period{
		Sum: store.Totals{Resolved: 1, ResolveSeconds: 7200},
	}
	charted := chartedResolveTime(store.Trend{Current: quick})
	assert.Equal(t, minuteUnit, charted.unit)
	assert.InDelta(t, 2.5, *charted.of(quick.Sum), 0)
	assert.Equal(t, hourUnit, chartedResolveTime(store.Trend{Current: quick, Previous: slow}).unit)
	week, weekAndAMinute := store.Totals{Resolved: 1, ResolveSeconds: 7 * 86400}, store.Totals{Resolved: 1, ResolveSeconds: 7*86400 + 60}
	assert.InDelta(t, 7, *chartedResolveTime(store.Trend{Current: store.Period{Sum: week}}).of(week), 0)
	by, _ := resolveTime.change(weekAndAMinute, week)
	assert.Zero(t, by, `"7.0 days" is not up from "7.0 days"`)
}
