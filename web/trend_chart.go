package web

import (
	"context"
	"fmt"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

const chartDate = "2 Jan"

// verdictSeries is what the verdict chart stacks, from the bottom up.
var verdictSeries = []struct {
	// verdict is empty for the runs that could not tell.
	verdict report.Verdict
	count   func(store.Totals) int64
}{
	{report.Healthy, func(t store.Totals) int64 { return t.Healthy }},
	{report.Fixed, func(t store.Totals) int64 { return t.Fixed }},
	{report.ExpectationFailed, func(t store.Totals) int64 { return t.ExpectationFailed }},
	{report.Partial, func(t store.Totals) int64 { return t.Partial }},
	{report.Crashed, func(t store.Totals) int64 { return t.Crashed }},
	{"", store.Totals.CouldNotTell},
}

func seriesLabel(verdict report.Verdict) string {
	if verdict == "" {
		return untoldShare.label
	}
	return ui.VerdictWord(verdict)
}

func (m measure) series(label string, tone ui.Tone, period store.Period) ui.Series {
	series := ui.Series{Label: label, Tone: tone, Values: make([]*float64, len(period.Days))}
	for i, day := range period.Days {
		if value := m.of(day); value != nil {
			series.Values[i] = new(m.rounded(*value))
		}
	}
	return series
}

// chart gives the current period's axis. A day with runs has a note, and leads to them.
func (v trendView) chart(ctx context.Context, kind, subject string, note func(store.Totals) string) ui.Chart {
	chart := ui.Chart{Kind: kind, Summary: subject + " by day. The trends page links to the figures in a table."}
	for i, totals := range v.Current.Days {
		day := ui.ChartDay{Label: v.Current.Date(i).Format(chartDate), Note: "Nothing was run on this day"}
		if totals.Runs() > 0 {
			day.Note, day.URL = note(totals), ui.URL(ctx, v.runsOn(v.Current.Date(i)))
		}
		chart.Days = append(chart.Days, day)
	}
	return chart
}

func (v trendView) verdictChart(ctx context.Context) ui.Chart {
	chart := v.chart(ctx, "stack", "Verdicts", func(t store.Totals) string {
		if t.CouldNotTell() == 0 {
			return periodScope(t)
		}
		return fmt.Sprintf("Could not tell: %d inconclusive, %d never served, %d in error\n%s", t.Inconclusive, t.NoRun, t.Errors, periodScope(t))
	})
	for _, s := range verdictSeries {
		series := measure{of: counted(s.count)}.series(seriesLabel(s.verdict), ui.VerdictTone(s.verdict), v.Current)
		series.Faint = s.verdict == ""
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func (v trendView) incidentChart(ctx context.Context) ui.Chart {
	chart := v.chart(ctx, "bar", "Incidents opened and resolved", openedCount.basis)
	chart.Series = []ui.Series{openedCount.series("Opened or regressed", ui.Bad, v.Current), resolvedCount.series("Resolved", ui.Info, v.Current)}
	return chart
}

// measureChart draws a measure over the same days of the period before. On hover a value is named by prefix and its own date.
func (v trendView) measureChart(ctx context.Context, m measure, prefix string) ui.Chart {
	line := func(period store.Period, tone ui.Tone, faint bool) ui.Series {
		series := m.series(periodDates(period), tone, period)
		series.Faint = faint
		for i := range period.Days {
			series.Names = append(series.Names, prefix+period.Date(i).Format(chartDate))
		}
		return series
	}
	chart := v.chart(ctx, "line", m.label, m.basis)
	chart.Unit, chart.Series = m.unit, []ui.Series{line(v.Current, ui.Info, false), line(v.Previous, ui.Neutral, true)}
	if m.unit == percentUnit {
		chart.Max = 100
	}
	return chart
}

func periodDates(p store.Period) string {
	return p.From.Format(chartDate) + " – " + p.Date(len(p.Days)-1).Format(chartDate)
}

// accumulated gives each day with a run the sum of the period up to it.
func accumulated(p store.Period) store.Period {
	running := store.Period{From: p.From, Days: make([]store.Totals, len(p.Days))}
	for i, day := range p.Days {
		if running.Sum = running.Sum.Plus(day); day.Runs() > 0 {
			running.Days[i] = running.Sum
		}
	}
	return running
}

type trendPanel struct {
	title, meaning string
	chart          ui.Chart
}

func (v trendView) panels(ctx context.Context) []trendPanel {
	line := func(m measure, meaning string) trendPanel {
		return trendPanel{m.label, meaning, v.measureChart(ctx, m, "")}
	}
	// Most days have no crash and resolve nothing, so single days would make no line.
	soFar := func(m measure, meaning string) trendPanel {
		running := v
		running.Current, running.Previous = accumulated(v.Current), accumulated(v.Previous)
		return trendPanel{m.label, meaning, running.measureChart(ctx, m, "Up to ")}
	}
	return []trendPanel{
		line(probedShare, "Of the routes that were discovered."),
		line(acceptedShare, "Of the routes that were discovered, those that answered a valid request without refusing it."),
		line(declaredShare, "Probed routes whose content was checked, not just their status."),
		{"Incidents opened and resolved", "Closing one by hand does not resolve it.", v.incidentChart(ctx)},
		soFar(chartedResolveTime(v.Trend), "From first seen until proved gone, over the period so far. Open ones do not count."),
		soFar(fixedShare, "Of the crashes that runs saw, over the period so far."),
	}
}
