package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

const recentRunsShown = 10

// homeView sorts every project into one of three groups.
type homeView struct {
	attention, unverified, healthy []*store.Standing
	// alsoUnverified counts the projects that need attention and are not verified lately either.
	alsoUnverified int
	now            time.Time
	admin          bool
}

func (s *Server) home(c echo.Context) error {
	standings, err := s.store.Standings(contextOf(c), 0, recentRunsShown)
	if err != nil {
		return err
	}
	view := homeView{now: s.store.Now(), admin: userOf(c).Role == store.Admin}
	for _, standing := range standings {
		switch {
		case urgency(standing) > 0:
			view.attention = append(view.attention, standing)
			if !standing.Verified(view.now) {
				view.alsoUnverified++
			}
		case standing.Verified(view.now):
			view.healthy = append(view.healthy, standing)
		default:
			view.unverified = append(view.unverified, standing)
		}
	}
	slices.SortStableFunc(view.attention, func(a, b *store.Standing) int {
		return cmp.Or(cmp.Compare(urgency(b), urgency(a)), cmp.Compare(b.Unresolved, a.Unresolved))
	})
	return render(c, http.StatusOK, homePage(view))
}

var verdictUrgency = map[report.Verdict]int{report.Crashed: 5, report.Partial: 4, report.ExpectationFailed: 3, report.Fixed: 2}

// urgency is 0 for a project with no known fault.
func urgency(standing *store.Standing) int {
	if len(standing.Recent) == 0 {
		return 0
	}
	return max(verdictUrgency[standing.Recent[0].Verdict], min(standing.Unresolved, 1))
}
