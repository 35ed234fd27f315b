package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/ui"
)

const defaultTrendDays = 30

var (
	trendLengths  = []ui.Option{{Value: "7"}, {Value: "30"}, {Value: "90"}}
	trendBranches = []ui.Option{{Value: "main", Label: "Main branch"}, {Value: "all", Label: "All branches"}}
)

type trendView struct {
	listing
	filter store.TrendFilter
	store.Trend
	// projects is filled only when the address asks for the figures by project.
	projects []*store.ProjectTrend
}

func trendViewOf(c echo.Context) (trendView, error) {
	view := trendView{listing: listingOf(c, ui.TabTrends)}
	_, daysErr := queryChoice(c, "days", trendLengths)
	branch, branchErr := queryChoice(c, "branch", trendBranches)
	days, _ := strconv.Atoi(c.QueryParam("days")) // It is absent, or was checked above.
	view.filter = store.TrendFilter{
		ProjectID: view.projectID(), Within: visibleOf(c), Days: cmp.Or(days, defaultTrendDays), AllBranches: branch == "all",
	}
	return view, errors.Join(daysErr, branchErr)
}

func (s *Server) trendShow(c echo.Context) error {
	view, err := trendViewOf(c)
	if err != nil {
		return err
	}
	if view.Trend, err = s.store.Trend(contextOf(c), view.filter); err != nil {
		return err
	}
	if view.project == nil && c.QueryParam("figures") == "projects" {
		if view.projects, err = s.store.ProjectTrends(contextOf(c), view.filter); err != nil {
			return err
		}
		slices.SortStableFunc(view.projects, func(a, b *store.ProjectTrend) int { return cmp.Compare(healthRank(a), healthRank(b)) })
	}
	return render(c, http.StatusOK, trendPage(view))
}

// healthRank puts the projects that did not run first, and then the least healthy.
func healthRank(project *store.ProjectTrend) float64 {
	return *cmp.Or(healthyShare.of(project.Current), new(-1.0))
}

func (s *Server) trendCSV(c echo.Context) error {
	view, err := trendViewOf(c)
	if err != nil {
		return err
	}
	rows, rowsErr := s.store.TrendRows(contextOf(c), view.filter)
	names, namesErr := s.projectNames(c)
	if err := errors.Join(rowsErr, namesErr); err != nil {
		return err
	}
	sheet := newSheet("day", "project", "period", "main_branch", "runs", "healthy", "fixed", "expectation_failed", "partial", "crashed",
		"could_not_tell", "inconclusive", "no_run", "error", "routes_discovered", "routes_probed", "routes_with_declared_answers",
		"crashes", "crashes_with_verified_fix", "incidents_opened", "incidents_regressed", "incidents_resolved", "seconds_to_resolve_total",
		"routes_accepted", "routes_accepted_of", "changes_compared", "regressions_caught")
	for _, r := range rows {
		period := "previous"
		if r.Current {
			period = "current"
		}
		sheet.add(csvDate(r.Day), names[r.ProjectID], period, r.Main, r.Runs(), r.Healthy, r.Fixed, r.ExpectationFailed, r.Partial, r.Crashed,
			r.CouldNotTell(), r.Inconclusive, r.NoRun, r.Errors, r.Discovered, r.Probed, r.Declared,
			r.Crashes, r.FixedCrashes, r.Opened, r.Regressed, r.Resolved, r.ResolveSeconds,
			r.Accepted, r.AcceptedOf, r.Compared, r.Caught)
	}
	return sheet.send(c, fmt.Sprintf("reprobe-trends-%d-days.csv", view.filter.Days))
}

// runsOn is the address of the runs that are counted on one day.
func (v trendView) runsOn(day time.Time) string {
	date, branch := day.Format(time.DateOnly), "main"
	if v.filter.AllBranches {
		branch = ""
	}
	return v.sibling(ui.TabRuns).with("from", date, "to", date, "branch", branch)
}
