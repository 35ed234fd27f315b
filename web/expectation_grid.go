package web

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/store"
	"reprobe/web/ui"
)

// gridPage sets the latest run's routes against its actors.
type gridPage struct {
	*expectationPage
	runID int64
	// served is false if that run never got to ask the app, or left no report.
	served bool
	actors []string
	rows   []gridRow
}

type gridRow struct {
	report.Route
	// declared is nil while nobody has said who may use the route, and inRepository says that the app's own file has.
	declared     *expect.Declaration
	inRepository bool
	questions    []report.Question
}

func (s *Server) expectationGrid(c echo.Context) error {
	page, err := s.expectationPage(c, accessSection)
	if err != nil {
		return err
	}
	p := &gridPage{expectationPage: page}
	if p.runID, err = s.store.LatestMainRun(contextOf(c), p.project.ID); err != nil {
		return err
	}
	if latest, err := s.store.Report(contextOf(c), p.runID); err == nil {
		p.fill(latest)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return render(c, http.StatusOK, gridView(p))
}

func (p *gridPage) fill(latest *report.Report) {
	p.served = latest.Served
	for _, route := range latest.Routes {
		row := gridRow{Route: route}
		own := p.Own.AccessTo(row.method(), route.Path)
		row.declared, row.inRepository = cmp.Or(own, p.Approved.AccessTo(row.method(), route.Path)), own != nil
		row.questions = slices.DeleteFunc(slices.Clone(latest.Questions), func(q report.Question) bool {
			return q.Route != route.Name() || row.wanted(q.Actor) != ""
		})
		if len(route.Access) == 0 && len(row.questions) == 0 && row.declared == nil {
			continue
		}
		p.rows, p.actors = append(p.rows, row), slices.AppendSeq(p.actors, maps.Keys(route.Access))
		if row.declared != nil {
			p.actors = slices.AppendSeq(p.actors, maps.Keys(row.declared.Access()))
		}
	}
	rank := func(actor string) int {
		return slices.Index([]string{scenario.Other, scenario.User, scenario.Anonymous}, actor)
	}
	slices.SortFunc(p.actors, func(a, b string) int { return cmp.Or(rank(b)-rank(a), strings.Compare(a, b)) })
	p.actors = slices.Compact(p.actors)
}

func (p *gridPage) hasQuestions() bool {
	return slices.ContainsFunc(p.rows, func(row gridRow) bool { return len(row.questions) > 0 })
}

func (r gridRow) method() string {
	if r.Method == report.AnyMethod {
		return http.MethodGet
	}
	return r.Method
}

// seen is what the run's answer to an actor showed, or "".
func (r gridRow) seen(actor string) string {
	switch admitted, known := r.Admitted[actor]; {
	case !known:
		return ""
	case admitted:
		return expect.Allowed
	default:
		return expect.Refused
	}
}

func (r gridRow) wanted(actor string) string {
	if r.declared == nil {
		return ""
	}
	return r.declared.Access()[actor]
}

// contradicted says that the run saw the opposite of what is declared.
func (r gridRow) contradicted(actor string) bool {
	wanted := r.wanted(actor)
	if wanted == expect.Allowed || wanted == expect.Refused {
		return r.seen(actor) != "" && r.seen(actor) != wanted
	}
	status := fmt.Sprint(r.Access[actor])
	return wanted != "" && r.Access[actor] != 0 && !strings.Contains(wanted, status) && !strings.Contains(wanted, status[:1]+"xx")
}

func (r gridRow) questioned(actor string) bool {
	return slices.ContainsFunc(r.questions, func(q report.Question) bool { return q.Actor == actor })
}

// choices gives a cell's menu and what it starts at: what is declared, or else what the run saw.
func (r gridRow) choices(actor string) (options []ui.Option, chosen string) {
	options = []ui.Option{{Value: expect.Allowed, Label: "may"}, {Value: expect.Refused, Label: "may not"}, {Label: "no rule"}}
	if r.declared == nil {
		return options, r.seen(actor)
	}
	chosen = r.wanted(actor)
	if !slices.ContainsFunc(options, func(o ui.Option) bool { return o.Value == chosen }) {
		options = append(options, ui.Option{Value: chosen, Label: "gets " + chosen})
	}
	return options, chosen
}

// expectationGridSave makes one row a declaration.
func (s *Server) expectationGridSave(c echo.Context) error {
	p, err := s.expectationPage(c, accessSection)
	if err != nil {
		return err
	}
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	wanted := map[string]string{}
	for name := range form {
		if actor, isRule := strings.CutPrefix(name, "as."); isRule && form.Get(name) != "" {
			wanted[actor] = form.Get(name)
		}
	}
	if len(wanted) == 0 {
		return s.done(c, p.path(accessSection), "Nothing was saved, since the row has no rule. A declared row is removed under Declared.")
	}
	method, path := form.Get("method"), form.Get("path")
	declaration, err := expect.DeclareAccess(method, path, wanted, p.Approved.AccessTo(method, path))
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not saved: "+err.Error()+".")
	}
	edit := store.ExpectationEdit{Declaration: declaration, ID: form.Get("id"), Replaces: form.Get("replaces")}
	_, err = s.store.SaveDeclaration(contextOf(c), p.project.ID, userOf(c), edit)
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return s.done(c, p.path(accessSection), "Nothing was saved: "+conflict.Error()+" The row now shows what is in force.")
	} else if err != nil {
		return err
	}
	return s.afterSave(c, p, fmt.Sprintf("Declared the %.200s.", declaration.Label()), p.path(accessSection), "")
}
