package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/param"
)

const (
	occurrencesPerPage = 5
	shownEvents        = 30
	longestMuteDays    = 365
)

type incidentView struct {
	*incident.Incident
	project  *store.Project
	timeline []store.IncidentEvent
	// folded counts the oldest events, which are shown only when asked for.
	folded int
	// seenIn is one page of the runs that saw it, counted from 1.
	seenIn  []store.Run
	page    int
	began   *beginning
	search  *store.Comparison
	fixRun  *store.Run
	users   []store.User
	people  []store.User
	manages bool
	now     time.Time
}

func (s *Server) incidentOf(c echo.Context) (*incident.Incident, error) {
	return s.store.Incident(contextOf(c), projectOf(c).ID, param.ID(c, "incident"))
}

func (s *Server) incidentViewOf(c echo.Context) (incidentView, error) {
	ctx, view := contextOf(c), incidentView{project: projectOf(c), manages: mayManage(c), now: s.store.Now()}
	page, err := param.Number(c, "page")
	if err != nil {
		return view, err
	}
	if view.Incident, err = s.incidentOf(c); err != nil {
		return view, err
	}
	view.page = int(max(page, 1))
	var errs [6]error
	view.timeline, errs[0] = s.store.Timeline(ctx, view.ID)
	if c.QueryParam("timeline") != "all" {
		view.folded = max(len(view.timeline)-shownEvents, 0)
	}
	view.seenIn, errs[1] = s.store.Occurrences(ctx, view.ID, (view.page-1)*occurrencesPerPage, occurrencesPerPage)
	view.users, errs[2] = s.store.Users(ctx)
	if view.FixRunID != nil {
		view.fixRun, errs[3] = s.store.Run(ctx, *view.FixRunID)
	}
	view.began, errs[4] = s.beginningOf(ctx, view.Incident, view.timeline)
	view.people, errs[5] = s.store.People(ctx, visibleOf(c))
	view.search, err = unlessAbsent(s.store.BisectionOf(ctx, view.Incident))
	return view, errors.Join(err, errors.Join(errs[:]...))
}

func (s *Server) incidentShow(c echo.Context) error {
	view, err := s.incidentViewOf(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, incidentPage(view, formState{}))
}

func (s *Server) incidentAct(c echo.Context) error {
	view, err := s.incidentViewOf(c)
	if err != nil {
		return err
	}
	if _, err := s.actOnIncidents(c, view.ID); err != nil {
		return showAgain(c, err, func(form formState) templ.Component { return incidentPage(view, form) })
	}
	if c.FormValue("action") == "comment" {
		return s.redirect(c, view.Path()+"#timeline")
	}
	return s.redirect(c, view.Path())
}

func (s *Server) incidentBulk(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	var ids []int64
	for _, text := range form["id"] {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return store.ErrNotFound
		}
		ids = append(ids, id)
	}
	changed, err := s.actOnIncidents(c, ids...)
	if err != nil {
		return err
	}
	return s.done(c, listingOf(c, "/incidents").with(), report.Count(changed, "incident")+" changed.")
}

func (s *Server) actOnIncidents(c echo.Context, ids ...int64) (changed int, err error) {
	action, err := incidentActionOf(c.Request())
	if err != nil {
		return 0, err
	}
	return s.store.ActOnIncidents(contextOf(c), projectOf(c).ID, ids, userOf(c), action)
}

// incidentActionOf reads the body alone, since the address holds a list's filters.
func incidentActionOf(r *http.Request) (store.IncidentAction, error) {
	switch action := r.PostFormValue("action"); action {
	case "comment":
		return store.Comment(r.PostFormValue("text")), nil
	case "close":
		return store.CloseUnverified(r.PostFormValue("reason")), nil
	case "reopen":
		return store.Reopen(), nil
	case "assign":
		id, err := strconv.ParseInt(r.PostFormValue("assignee"), 10, 64)
		if err != nil {
			return nil, &store.Invalid{Field: "assignee", Message: "Choose whom to assign it to."}
		}
		return store.Assign(id), nil
	case "mute":
		days, err := strconv.Atoi(r.PostFormValue("days"))
		if err != nil || days < 0 || days > longestMuteDays {
			return nil, &store.Invalid{
				Field:   "days",
				Message: fmt.Sprintf("A mute lasts from 1 to %d days, or until the incident is resolved.", longestMuteDays),
			}
		}
		return store.Mute(time.Duration(days) * 24 * time.Hour), nil
	default:
		return nil, &store.Invalid{Message: fmt.Sprintf("There is no action %q. Only a run can resolve an incident.", action)}
	}
}
