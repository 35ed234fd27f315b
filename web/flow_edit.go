package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/engine/check/expect"
	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/secret"
	"reprobe/store"
)

// stepAnswer is what the flow editor shows of one step. Answer is HTML, rendered and escaped here.
type stepAnswer struct {
	Problem string         `json:"problem"`
	Trials  []expect.Trial `json:"trials"`
	Answer  string         `json:"answer"`
}

// flowTry holds the flow as it is being typed against its latest answers, and tells how its trial stands.
func flowTry(c echo.Context, p *reviewPage, posted postedEdit, trial *store.FlowTrial) (err error) {
	var answer struct {
		Steps   []stepAnswer `json:"steps"`
		Problem string       `json:"problem"`
		Outcome string       `json:"outcome"`
		Running bool         `json:"running"`
	}
	for _, step := range posted.Flow.Try(p.answers) {
		html, err := renderText(c, stepRecording(step.Answer, true))
		if err != nil {
			return err
		}
		answer.Steps = append(answer.Steps, stepAnswer{step.Problem, step.Trials, html})
	}
	flow, invalid := posted.Flow.Declaration(p.answers)
	if invalid != nil {
		answer.Problem = invalid.Error()
	}
	if trial != nil {
		answer.Running = !trial.State.Ended()
		if answer.Outcome, err = renderText(c, trialOutcome(trial, flow != nil && flow.JSON() == trial.Declaration)); err != nil {
			return err
		}
	}
	return c.JSON(http.StatusOK, answer)
}

// flowTrialStart sends the flow, unsaved, to a fresh copy of the app.
func (s *Server) flowTrialStart(c echo.Context) error {
	p, posted, _, err := s.readEdit(c)
	if err != nil {
		return err
	}
	if posted.Flow == nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Only a flow can be tried on a fresh copy.")
	}
	flow, err := posted.declaration(p)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Not tried: "+err.Error()+".")
	}
	trial, err := s.store.StartTrial(contextOf(c), p.project.ID, userOf(c), flow)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]int64{"trial": trial.ID})
}

func (p *reviewPage) flowSheet() expect.FlowSheet {
	if p.shown == nil {
		return expect.FlowSheet{Steps: []expect.StepSheet{blankStep}}
	}
	return p.shown.FlowSheet()
}

var blankStep = expect.StepSheet{Method: http.MethodGet, Route: "/", BodyKey: "send"}

// stoppedBy gives the message of the first check that broke, or else of the first that could not be made.
func stoppedBy(judged report.Answers) string {
	for _, state := range []report.CheckState{report.CheckBroken, report.CheckUnchecked} {
		for _, check := range judged.Checks {
			if check.State == state {
				return strings.TrimPrefix(check.Message, check.Flow+", ")
			}
		}
	}
	return ""
}

// incidentFlow saves a crash's steps as a flow, so that every run sends them.
func (s *Server) incidentFlow(c echo.Context) error {
	incident, err := s.incidentOf(c)
	if err != nil {
		return err
	}
	steps, crash := incident.Steps(), incident.Evidence.Crash
	if steps == nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "Only a crash of the backend has steps to make a flow of.")
	}
	// In a flow, a step that names nobody is user's.
	for i := range crash.Steps {
		steps[i].As = steps[i].Actor()
	}
	name := fmt.Sprintf("%s does not crash (incident %d)", prose.Line(crash.Route, 120), incident.ID)
	flow, err := expect.FlowOf(name, "It failed with "+incident.Headline(), steps)
	if err != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, "These steps make no flow: "+err.Error()+".")
	}
	p, err := s.expectationPage(c, declaredSection)
	if err != nil {
		return err
	}
	id, err := s.store.SaveDeclaration(contextOf(c), p.project.ID, userOf(c), store.ExpectationEdit{Declaration: flow})
	if conflict, ok := errors.AsType[*store.ExpectationConflict](err); ok {
		return s.done(c, p.editPath(p.Approved.Find(conflict.Replaces)), "This incident has a flow already.")
	} else if err != nil {
		return err
	}
	message := "Saved as a flow. From the next run on, its last step must answer under 500."
	if strings.Contains(flow.JSON(), secret.Mask) {
		message += " A secret in its steps is masked: put a value in its place."
	}
	return s.done(c, p.declarationPath(id), message)
}
