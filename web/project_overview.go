package web

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/ui"
)

const overviewRows = 5

type overviewView struct {
	listing
	manages   bool
	now       time.Time
	standing  *store.Standing
	runs      store.RunPage
	incidents []incident.Incident
	trend     trendView
	audit     *store.Audit
	// badge is the badge's address, and empty while it is private.
	badge, address string
}

func (s *Server) projectOverview(c echo.Context) error {
	ctx, id := contextOf(c), projectOf(c).ID
	view := overviewView{listing: listingOf(c, ui.TabOverview), manages: mayManage(c), now: s.store.Now()}
	view.trend = trendView{listing: view.sibling(ui.TabTrends), filter: store.TrendFilter{ProjectID: id, Days: defaultTrendDays}}
	var public bool
	var errs [6]error
	view.standing, errs[0] = s.store.Standing(ctx, id)
	view.runs, errs[1] = s.store.Runs(ctx, store.RunFilter{ProjectID: id, Limit: overviewRows})
	view.incidents, _, errs[2] = s.store.Incidents(ctx, store.IncidentFilter{ProjectID: id, States: unresolvedStates, Limit: overviewRows})
	view.trend.Trend, errs[3] = s.store.Trend(ctx, view.trend.filter)
	public, errs[4] = s.store.BadgeIsPublic(ctx, id)
	view.audit, errs[5] = unlessAbsent(s.store.LatestAudit(ctx, id))
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if public {
		view.address = s.absoluteURL(c, view.path())
		view.badge = view.address + "/badge.svg"
	}
	return render(c, http.StatusOK, overviewPage(view))
}
