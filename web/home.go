package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/ui"
)

const recentRunsShown = 10

// homeView sorts every project into one group.
type homeView struct {
	attention, unverified, thin, healthy []*store.Standing
	audits                               map[int64]*store.Audit
	now                                  time.Time
	admin                                bool
}

func (s *Server) home(c echo.Context) error {
	ctx, view := contextOf(c), homeView{now: s.store.Now(), admin: userOf(c).Role == store.Admin}
	visible := visibleOf(c)
	var queries errgroup.Group
	queries.Go(func() (err error) {
		view.audits, err = s.store.LatestAudits(ctx, visible)
		return err
	})
	standings, err := s.store.Standings(ctx, visible, recentRunsShown)
	if err := cmp.Or(queries.Wait(), err); err != nil {
		return err
	}
	for _, standing := range standings {
		switch {
		case urgency(standing) > 0 || view.holdsCredential(standing):
			view.attention = append(view.attention, standing)
		case !standing.Verified(view.now):
			view.unverified = append(view.unverified, standing)
		case isThin(&standing.Recent[0]):
			view.thin = append(view.thin, standing)
		default:
			view.healthy = append(view.healthy, standing)
		}
	}
	slices.SortStableFunc(view.attention, func(a, b *store.Standing) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(b.Unresolved, a.Unresolved))
	})
	return render(c, http.StatusOK, homePage(view))
}

func (v homeView) holdsCredential(standing *store.Standing) bool {
	audit := v.audits[standing.ID]
	return audit != nil && audit.Credential
}

// activeRun tells a run that waits from one that works, since with no worker alive it waits for ever.
type activeRun struct {
	id          int64
	icon, state string
}

func activeRunOf(standing *store.Standing) *activeRun {
	switch {
	case standing.RunningID != nil:
		return &activeRun{*standing.RunningID, "loader-circle", "in progress"}
	case standing.QueuedID != nil:
		return &activeRun{*standing.QueuedID, "clock", "queued"}
	}
	return nil
}

func isThin(run *store.Run) bool { return ui.Thin(run.Verdict, run.Scope()) }

// outdated says that the latest verdict, were it healthy, is not the whole truth about the project now.
func outdated(standing *store.Standing, now time.Time) bool {
	return !standing.Verified(now) || standing.Unresolved > 0
}

var verdictUrgency = map[report.Verdict]int{report.NoRun: 6, report.Crashed: 5, report.Partial: 4, report.ExpectationFailed: 3, report.Fixed: 2}

// urgency is 0 for a project with no known fault.
func urgency(standing *store.Standing) int {
	if len(standing.Recent) == 0 {
		return 0
	}
	verdict, incidents := standing.Recent[0].Verdict, min(standing.Unresolved, 1)
	// An app that has never started is yet to be set up. One that used to is broken.
	if verdict == report.NoRun && standing.ToldAt == nil {
		return incidents
	}
	return max(verdictUrgency[verdict], incidents)
}
