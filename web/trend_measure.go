package web

import (
	"fmt"
	"math"
	"time"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

// measure is one figure that trends follow.
type measure struct {
	label, unit string
	// of gives nil where there is nothing to measure, which is not the same as 0.
	of func(store.Totals) *float64
	// basis says what the figure was worked out from, since 100% of one is not 100% of a hundred.
	basis func(store.Totals) string
	// better is 1 if more is better, -1 if less is, and 0 if neither.
	better float64
}

const (
	percentUnit = "%"
	dayUnit     = " days"
	hourUnit    = " h"
	minuteUnit  = " min"
)

var timeUnits = map[string]time.Duration{dayUnit: 24 * time.Hour, hourUnit: time.Hour, minuteUnit: time.Minute}

var (
	healthyShare  = share("Healthy runs", 1, "", func(t store.Totals) (int64, int64) { return t.Healthy, t.Runs() })
	untoldShare   = share("Could not tell", -1, "", func(t store.Totals) (int64, int64) { return t.CouldNotTell(), t.Runs() })
	probedShare   = share("Routes probed", 1, overAllRuns, func(t store.Totals) (int64, int64) { return t.Probed, t.Discovered })
	acceptedShare = share("Routes that accepted a request", 1, overAllRuns, func(t store.Totals) (int64, int64) { return t.Accepted, t.AcceptedOf })
	declaredShare = share("Answers declared", 1, overAllRuns, func(t store.Totals) (int64, int64) { return t.Declared, t.Probed })
	fixedShare    = share("Crashes with a verified fix", 1, overAllRuns, func(t store.Totals) (int64, int64) { return t.FixedCrashes, t.Crashes })
	resolveTime   = meanTimeToResolve(hourUnit)
	openedCount   = measure{
		label: "Incidents opened", better: -1,
		of: func(t store.Totals) *float64 {
			// None is no good news where no run could have found one.
			if opened := t.Opened + t.Regressed; opened > 0 || t.Runs() > t.CouldNotTell() {
				return new(float64(opened))
			}
			return nil
		},
		basis: func(t store.Totals) string { return fmt.Sprintf("%d new, %d regressed", t.Opened, t.Regressed) },
	}
	resolvedCount = measure{
		label: "Incidents resolved",
		of:    counted(func(t store.Totals) int64 { return t.Resolved }),
		basis: func(store.Totals) string { return "proved gone by a run" },
	}
	caughtCount = measure{
		label: "Regressions caught before merging",
		of: func(t store.Totals) *float64 {
			if t.Compared == 0 {
				return nil
			}
			return new(float64(t.Caught))
		},
		basis: func(t store.Totals) string { return "of " + report.Count(int(t.Compared), "change") + " compared" },
	}
)

const overAllRuns = ", over all runs"

func share(label string, better float64, remark string, counts func(store.Totals) (part, whole int64)) measure {
	return measure{
		label: label, unit: percentUnit, better: better,
		of: func(t store.Totals) *float64 {
			part, whole := counts(t)
			if whole == 0 {
				return nil
			}
			return new(100 * float64(part) / float64(whole))
		},
		basis: func(t store.Totals) string {
			part, whole := counts(t)
			return fmt.Sprintf("%d of %d%s", part, whole, remark)
		},
	}
}

// counted makes a day without runs a gap.
func counted(count func(store.Totals) int64) func(store.Totals) *float64 {
	return func(t store.Totals) *float64 {
		if t.Runs() == 0 {
			return nil
		}
		return new(float64(count(t)))
	}
}

func meanTimeToResolve(unit string) measure {
	return measure{
		label: "Mean time to resolve", unit: unit, better: -1,
		of: func(t store.Totals) *float64 {
			if t.Resolved == 0 {
				return nil
			}
			return new(float64(t.ResolveSeconds) / float64(t.Resolved) / timeUnits[unit].Seconds())
		},
		basis: func(t store.Totals) string { return report.Count(int(t.Resolved), "resolved incident") },
	}
}

// chartedResolveTime is in the unit in which ui.Duration writes the longer of the two periods' means.
func chartedResolveTime(trend store.Trend) measure {
	var longest float64
	for _, period := range []store.Period{trend.Current, trend.Previous} {
		if hours := resolveTime.of(period.Sum); hours != nil {
			longest = max(longest, *hours)
		}
	}
	switch {
	case longest >= 48:
		return meanTimeToResolve(dayUnit)
	case longest >= 1:
		return resolveTime
	default:
		return meanTimeToResolve(minuteUnit)
	}
}

// rounded never makes a share look whole or nil when it is not.
func (m measure) rounded(value float64) float64 {
	if m.unit == percentUnit && value > 0 && value < 100 {
		return min(max(math.Round(value), 1), 99)
	}
	return math.Round(value*100) / 100
}

func (m measure) text(t store.Totals) string {
	value, unit := m.of(t), timeUnits[m.unit]
	switch {
	case value == nil:
		return "–"
	case unit > 0:
		return ui.Duration(time.Duration(*value * float64(unit)).Round(time.Second))
	default:
		return fmt.Sprintf("%.0f%s", m.rounded(*value), m.unit)
	}
}

// change is how far the figure moved as it is shown, and whether both periods have one.
func (m measure) change(now, before store.Totals) (by float64, known bool) {
	to, from := m.of(now), m.of(before)
	switch {
	case to == nil || from == nil:
		return 0, false
	case m.text(now) == m.text(before):
		return 0, true
	case m.unit == percentUnit:
		return m.rounded(*to) - m.rounded(*from), true
	default:
		return *to - *from, true
	}
}

func periodScope(t store.Totals) string {
	runs := report.Count(int(t.Runs()), "run")
	if t.Discovered == 0 {
		return runs + ", with no route discovered"
	}
	return fmt.Sprintf("%s, which probed %s of the routes discovered", runs, probedShare.text(t))
}

// periodLead adds the runs that could not tell, since one that discovered nothing does not lower the share.
func periodLead(t store.Totals) string {
	if t.CouldNotTell() == 0 {
		return periodScope(t) + "."
	}
	return fmt.Sprintf("%s. %d of the runs could not tell.", periodScope(t), t.CouldNotTell())
}
