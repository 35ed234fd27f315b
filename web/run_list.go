package web

import (
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

const runsPerPage = 25

var branchChoices = []ui.Option{{Value: "", Label: "All branches"}, {Value: "main", Label: "Main branch"}}

func resultChoices() []ui.Option {
	choices := []ui.Option{{Value: "", Label: "Any result"}}
	for _, verdict := range report.Verdicts() {
		choices = append(choices, ui.Option{Value: string(verdict), Label: ui.VerdictWord(verdict)})
	}
	return append(choices,
		ui.Option{Value: store.CouldNotTell, Label: "Could not tell (any)"},
		ui.Option{Value: string(store.Failed), Label: "Error"},
		ui.Option{Value: string(store.Cancelled), Label: "Cancelled"},
		ui.Option{Value: string(store.Running), Label: "Running"},
		ui.Option{Value: string(store.Queued), Label: "Queued"})
}

type runListView struct {
	listing
	store.RunPage
	// names is nil within one project.
	names   map[int64]string
	manages bool
}

func (s *Server) runList(c echo.Context) error {
	view := runListView{listing: listingOf(c, ui.TabRuns), manages: mayManage(c)}
	filter, err := runFilterOf(c)
	if err != nil {
		return err
	}
	filter.Within = visibleOf(c)
	if view.RunPage, err = s.store.Runs(contextOf(c), filter); err != nil {
		return err
	}
	if view.project == nil {
		if view.names, err = s.projectNames(c); err != nil {
			return err
		}
	}
	return render(c, http.StatusOK, runListPage(view))
}

func runFilterOf(c echo.Context) (store.RunFilter, error) {
	filter := store.RunFilter{Limit: runsPerPage}
	var branch string
	var errs [6]error
	filter.Result, errs[0] = queryChoice(c, "result", resultChoices())
	branch, errs[1] = queryChoice(c, "branch", branchChoices)
	filter.From, errs[2] = queryDate(c, "from")
	filter.To, errs[3] = queryDate(c, "to")
	filter.OlderThan, errs[4] = param.Number(c, "older")
	filter.NewerThan, errs[5] = param.Number(c, "newer")
	filter.MainOnly = branch == "main"
	return filter, errors.Join(errs[:]...)
}

func queryDate(c echo.Context, name string) (time.Time, error) {
	text := c.QueryParam(name)
	if text == "" {
		return time.Time{}, nil
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return date, param.Invalid(name, text, "a date such as 2026-01-31")
	}
	return date, nil
}
