package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/param"
)

// compared is one side of a comparison. Its report is nil when there is none, or no longer.
type compared struct {
	run     *store.Run
	project *store.Project
	report  *report.Report
}

type compareView struct {
	// subject is the run that the address names; its other half is chosen in the form.
	subject        compared
	earlier, later compared
	typed, problem string
	recent         store.RunPage
}

func (s *Server) runCompare(c echo.Context) error {
	ctx, status := contextOf(c), http.StatusOK
	view := compareView{subject: compared{run: runOf(c), project: projectOf(c)}, typed: c.QueryParam("with")}
	other, err := s.otherRun(c)
	switch {
	case errors.Is(err, store.ErrNotFound) && view.typed != "":
		view.problem, status = fmt.Sprintf("There is no run %s.", view.typed), http.StatusNotFound
	case errors.Is(err, store.ErrNotFound):
	case err != nil:
		return err
	default:
		view.typed, view.earlier, view.later = fmt.Sprint(other.ID), compared{run: other}, view.subject
		var errs [3]error
		view.earlier.project, errs[0] = s.store.Project(ctx, other.ProjectID)
		view.earlier.report, errs[1] = unlessAbsent(s.store.Report(ctx, other.ID))
		view.later.report, errs[2] = unlessAbsent(s.store.Report(ctx, runOf(c).ID))
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
		if began := runOf(c).Began(); other.Began().After(began) || other.Began().Equal(began) && other.ID > runOf(c).ID {
			view.earlier, view.later = view.later, view.earlier
		}
	}
	if view.recent, err = s.store.Runs(ctx, store.RunFilter{ProjectID: runOf(c).ProjectID, Limit: runsPerPage}); err != nil {
		return err
	}
	return render(c, status, comparePage(view))
}

func (s *Server) otherRun(c echo.Context) (*store.Run, error) {
	if c.QueryParam("with") == "" {
		return s.store.LastConclusiveRun(contextOf(c), runOf(c))
	}
	id, err := param.Number(c, "with")
	if err != nil {
		return nil, err
	}
	run, err := s.store.Run(contextOf(c), id)
	if err == nil {
		_, _, err = s.projectFor(c, userOf(c), run.ProjectID)
	}
	return run, err
}

// pair is one thing as two runs saw it; nil where a run did not have it.
type pair[T any] struct{ earlier, later *T }

func (p pair[T]) either() *T {
	if p.later != nil {
		return p.later
	}
	return p.earlier
}

// pairUp matches two lists by key, keeping the first of those that share one.
func pairUp[T any](earlier, later []T, key func(T) string) []pair[T] {
	var pairs []pair[T]
	place := map[string]int{}
	at := func(item T) *pair[T] {
		if _, known := place[key(item)]; !known {
			place[key(item)], pairs = len(pairs), append(pairs, pair[T]{})
		}
		return &pairs[place[key(item)]]
	}
	for _, item := range later {
		if p := at(item); p.later == nil {
			p.later = &item
		}
	}
	for _, item := range earlier {
		if p := at(item); p.earlier == nil {
			p.earlier = &item
		}
	}
	return pairs
}

func changedRoutes(earlier, later *report.Report) []pair[routeLine] {
	pairs := pairUp(routeLines(earlier.Routes, earlier), routeLines(later.Routes, later), routeLine.Name)
	return slices.DeleteFunc(pairs, func(p pair[routeLine]) bool {
		a, b := p.earlier, p.later
		return a != nil && b != nil && a.status == b.status && a.Reason == b.Reason &&
			(a.Accepted == b.Accepted || !earlier.TellsOfSeal() || !later.TellsOfSeal()) &&
			routeAnswers(a.Route) == routeAnswers(b.Route)
	})
}

func changedChecks(earlier, later *report.Report) []pair[report.Check] {
	pairs := pairUp(earlier.Answers.Checks, later.Answers.Checks, func(c report.Check) string { return incident.CheckFingerprint(c) + c.Request })
	return slices.DeleteFunc(pairs, func(p pair[report.Check]) bool {
		return p.earlier != nil && p.later != nil && p.earlier.State == p.later.State
	})
}
