package web

import (
	"fmt"
	"net/http"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

const comparisonsPerPage = 30

func (s *Server) comparisonRoutes() []route {
	const base = "/projects/:project/comparisons"
	return []route{
		{get, base, viewer, s.comparisonList},
		{post, base, owner, s.comparisonStart},
		{get, base + "/:comparison", viewer, s.withComparison(comparisonShow)},
		{get, base + "/:comparison/progress", viewer, s.withComparison(comparisonProgressShow)},
		{post, base + "/:comparison/allow", owner, s.withComparison(s.comparisonAllow)},
		{post, base + "/:comparison/cancel", owner, s.withComparison(s.comparisonCancel)},
		{post, base + "/:comparison/accept", owner, s.withComparison(s.comparisonAccept)},
	}
}

type comparisonListView struct {
	listing
	comparisons []store.Comparison
	older       string
	manages     bool
}

func (s *Server) comparisonList(c echo.Context) error { return s.showComparisons(c, formState{}) }

func (s *Server) showComparisons(c echo.Context, form formState) error {
	view := comparisonListView{listing: listingOf(c, ui.TabComparisons), manages: mayManage(c)}
	cursor, err := param.Number(c, "older")
	if err != nil {
		return err
	}
	if view.comparisons, err = s.store.Comparisons(contextOf(c), view.project.ID, cursor, comparisonsPerPage+1); err != nil {
		return err
	}
	if len(view.comparisons) > comparisonsPerPage {
		view.comparisons = view.comparisons[:comparisonsPerPage]
		view.older = view.with("older", fmt.Sprint(view.comparisons[comparisonsPerPage-1].ID))
	}
	return render(c, form.status(), comparisonListPage(view, form))
}

func (s *Server) comparisonStart(c echo.Context) error {
	request := store.ComparisonRequest{Base: c.FormValue("base"), Head: c.FormValue("head"), By: userOf(c)}
	started, err := s.store.StartComparison(contextOf(c), projectOf(c).ID, request)
	if err == nil {
		return s.redirect(c, started.Path())
	}
	form, err := formAfter(c, err)
	if err != nil {
		return err
	}
	return s.showComparisons(c, form)
}

type comparisonView struct {
	*store.Comparison
	project *store.Project
	manages bool
}

func (s *Server) withComparison(handle func(echo.Context, comparisonView) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := s.store.Comparison(contextOf(c), projectOf(c).ID, param.ID(c, "comparison"))
		if err != nil {
			return err
		}
		return handle(c, comparisonView{found, projectOf(c), mayManage(c)})
	}
}

func comparisonShow(c echo.Context, v comparisonView) error {
	return render(c, http.StatusOK, comparisonPage(v, formState{}))
}

func comparisonProgressShow(c echo.Context, v comparisonView) error {
	return render(c, http.StatusOK, comparisonProgress(v.Comparison))
}

func (s *Server) comparisonAllow(c echo.Context, v comparisonView) error {
	if err := s.store.AllowComparison(contextOf(c), v.ID, userOf(c)); err != nil {
		return err
	}
	return s.redirect(c, v.Path())
}

func (s *Server) comparisonCancel(c echo.Context, v comparisonView) error {
	if err := s.store.CancelComparison(contextOf(c), v.ID, userOf(c)); err != nil {
		return err
	}
	return s.redirect(c, v.Path())
}

func (s *Server) comparisonAccept(c echo.Context, v comparisonView) error {
	change := c.FormValue("change")
	if err := s.store.AcceptChange(contextOf(c), v.ID, change, c.FormValue("reason-"+change), userOf(c)); err != nil {
		return showAgain(c, err, func(form formState) templ.Component { return comparisonPage(v, form) })
	}
	return s.done(c, v.Path(), "The change is accepted.")
}
