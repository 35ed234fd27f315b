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
	// better is 1 if more is better, -1 if less is, and 0 if neither.
	better float64
}

const (
	percentUnit = "%"
	hourUnit    = " h"
	minuteUnit  = " min"
)

var (
	healthyShare  = measure{"Healthy runs", percentUnit, func(t store.Totals) *float64 { return share(t.Healthy, t.Runs()) }, 1}
	untoldShare   = measure{"Could not tell", percentUnit, func(t store.Totals) *float64 { return share(t.CouldNotTell(), t.Runs()) }, -1}
	probedShare   = measure{"Routes probed", percentUnit, func(t store.Totals) *float64 { return share(t.Probed, t.Discovered) }, 1}
	declaredShare = measure{"Answers declared", percentUnit, func(t store.Totals) *float64 { return share(t.Declared, t.Probed) }, 1}
	fixedShare    = measure{"Crashes with a verified fix", percentUnit, func(t store.Totals) *float64 { return share(t.FixedCrashes, t.Crashes) }, 1}
	openedCount   = measure{"Incidents opened", "", counted(func(t store.Totals) int64 { return t.Opened + t.Regressed }), -1}
	resolvedCount = measure{"Incidents resolved", "", counted(func(t store.Totals) int64 { return t.Resolved }), 0}
	resolveTime   = measure{"Mean time to resolve", hourUnit, meanTimeToResolve(time.Hour), -1}
)

func share(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(100 * float64(part) / float64(whole))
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

func meanTimeToResolve(unit time.Duration) func(store.Totals) *float64 {
	return func(t store.Totals) *float64 {
		if t.Resolved == 0 {
			return nil
		}
		return new(float64(t.ResolveSeconds) / float64(t.Resolved) / unit.Seconds())
	}
}

// chartedResolveTime is in minutes where an axis of hours would hold only fractions.
func chartedResolveTime(trend store.Trend) measure {
	for _, period := range []store.Period{trend.Current, trend.Previous} {
		if hours := resolveTime.of(period.Sum); hours != nil && *hours >= 1 {
			return resolveTime
		}
	}
	return measure{resolveTime.label, minuteUnit, meanTimeToResolve(time.Minute), resolveTime.better}
}

// rounded never makes a share look whole or nil when it is not.
func (m measure) rounded(value float64) float64 {
	switch {
	case m.unit == hourUnit || m.unit == minuteUnit:
		return math.Round(value*100) / 100
	case m.unit == percentUnit && value > 0 && value < 100:
		return min(max(math.Round(value), 1), 99)
	default:
		return value
	}
}

func (m measure) text(t store.Totals) string {
	value := m.of(t)
	switch {
	case value == nil:
		return "–"
	case m.unit == hourUnit:
		return ui.Duration(time.Duration(*value * float64(time.Hour)).Round(time.Second))
	default:
		return fmt.Sprintf("%.0f%s", m.rounded(*value), m.unit)
	}
}

// change is how far the figure moved as it is shown, and whether both periods have one.
func (m measure) change(trend store.Trend) (by float64, known bool) {
	now, before := m.of(trend.Current.Sum), m.of(trend.Previous.Sum)
	if now == nil || before == nil {
		return 0, false
	}
	return m.rounded(*now) - m.rounded(*before), true
}

func periodScope(t store.Totals) string {
	runs := report.Count(int(t.Runs()), "run")
	if t.Discovered == 0 {
		return runs + ", with no route discovered"
	}
	return fmt.Sprintf("%s, which probed %s of the routes discovered", runs, probedShare.text(t))
}

// A share that moved by fewer points than this is called much the same.
const notableChange = 3

// trendHeadline answers whether the period was better than the one before it.
// More healthy runs are no improvement if less of the app was looked at.
func trendHeadline(trend store.Trend) (headline, detail string) {
	now, before := trend.Current.Sum, trend.Previous.Sum
	earlier := fmt.Sprintf("the %d days before", len(trend.Previous.Days))
	detail = fmt.Sprintf("%s of %s were healthy", healthyShare.text(now), report.Count(int(now.Runs()), "run"))
	healthier, comparable := healthyShare.change(trend)
	if !comparable {
		return "Nothing to compare with yet", fmt.Sprintf("%s, and %s could not tell. No run took place in %s.", detail, untoldShare.text(now), earlier)
	}
	detail += fmt.Sprintf(", against %s of %d before. %s could not tell, against %s. The runs probed %s of the routes discovered, against %s.",
		healthyShare.text(before), before.Runs(), untoldShare.text(now), untoldShare.text(before), probedShare.text(now), probedShare.text(before))
	wider, _ := probedShare.change(trend)
	switch {
	case now.CouldNotTell() == now.Runs():
		return "No run could tell", detail
	case healthier <= -notableChange:
		return "Worse than " + earlier, detail
	case healthier < notableChange:
		return "Much the same as " + earlier, detail
	case wider <= -notableChange:
		return "More healthy runs than in " + earlier + ", but less was checked", detail
	default:
		return "Better than " + earlier, detail
	}
}
