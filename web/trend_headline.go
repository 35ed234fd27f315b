package web

import (
	"fmt"

	"reprobe/engine/report"
	"reprobe/store"
)

// A share that moved by fewer points than this is called much the same.
const notableChange = 3

// trendHeadline answers whether the period was better than the one before it.
// More healthy runs are no improvement if less was looked at, fewer runs could tell, or a project dropped out.
func trendHeadline(trend store.Trend) (headline, detail string) {
	now, before := trend.Current.Sum, trend.Previous.Sum
	earlier := fmt.Sprintf("the %d days before", len(trend.Previous.Days))
	detail = fmt.Sprintf("%s of %s were healthy", healthyShare.text(now), report.Count(int(now.Runs()), "run"))
	healthier, comparable := healthyShare.change(now, before)
	if !comparable {
		detail += fmt.Sprintf(", and %s could not tell.", untoldShare.text(now))
		if now.Discovered > 0 {
			detail += fmt.Sprintf(" The runs probed %s of the routes discovered.", probedShare.text(now))
		}
		return "Nothing to compare with yet", detail + " Nothing was run in " + earlier + "."
	}
	detail += fmt.Sprintf(", against %s of %d before. %s could not tell, against %s. The runs probed %s of the routes discovered, against %s.",
		healthyShare.text(before), before.Runs(), untoldShare.text(now), untoldShare.text(before), probedShare.text(now), probedShare.text(before))
	if trend.Lapsed > 0 {
		detail += fmt.Sprintf(" %s ran before and not since.", report.Count(trend.Lapsed, "project"))
	}
	wider, _ := probedShare.change(now, before)
	blinder, _ := untoldShare.change(now, before)
	lessChecked := wider <= -notableChange || blinder >= notableChange || trend.Lapsed > 0
	switch {
	case now.CouldNotTell() == now.Runs():
		return "No run could tell", detail
	case healthier <= -notableChange:
		return "Worse than " + earlier, detail
	case healthier < notableChange && lessChecked:
		return "As healthy as " + earlier + ", but less was checked", detail
	case healthier < notableChange:
		return "Much the same as " + earlier, detail
	case lessChecked:
		return "Healthier than " + earlier + ", but less was checked", detail
	default:
		return "Better than " + earlier, detail
	}
}
