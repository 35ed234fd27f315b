package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

// checks joins what the owner declared to what the app answered.
type checks struct {
	set      *expect.Set
	document *expect.Document
	// unfired holds the declared requests that the contract forbids.
	unfired []*probe.Answer
	// fetch asks the running app for an API document.
	fetch func(ctx context.Context, path string) (expect.Answer, bool)
}

func (c *checks) declares(r probe.Request, status int) bool {
	return c.set.Declares(expect.Request{Target: r.Target, Header: r.Header}, status)
}

// readDocument finds the OpenAPI document, and names any that cannot be read.
func (c *checks) readDocument(ctx context.Context, r *run, known []routes.Route) (problems []string) {
	var paths []string
	for _, route := range known {
		if route.TakesGet() {
			paths = append(paths, route.Path)
		}
	}
	paths = append(paths, r.client.BuiltinPaths()...)
	c.fetch = func(ctx context.Context, path string) (expect.Answer, bool) {
		if path != r.config.OpenAPI && !slices.Contains(paths, path) || !probe.Allows(r.config, path) {
			return expect.Answer{}, false
		}
		a, err := r.client.Ask(ctx, probe.Request{Target: path})
		if err != nil {
			return expect.Answer{}, false
		}
		a.Miss = ""
		return answerOf(a), true
	}
	c.document, problems = expect.FindOpenAPI(r.dir, r.plan.Dir, r.config.OpenAPI, c.fetcher(ctx), paths...)
	return problems
}

func (c *checks) fetcher(ctx context.Context) func(string) (expect.Answer, bool) {
	return func(path string) (expect.Answer, bool) { return c.fetch(ctx, path) }
}

func (c *checks) fireDeclared(ctx context.Context, survey *probe.Survey) error {
	for _, request := range c.set.Requests() {
		a, err := survey.Request(ctx, probe.Request{Target: request.Target, Header: request.Header})
		if err != nil {
			return err
		}
		if !slices.Contains(survey.Answers(), a) {
			c.unfired = append(c.unfired, a)
		}
	}
	return nil
}

func answerOf(a *probe.Answer) expect.Answer {
	_, pattern, _ := strings.Cut(a.Route, " ")
	answer := expect.Answer{
		Request: expect.Request{Target: a.Target, Route: pattern, Header: a.Header},
		Route:   a.Route, Status: a.Status, Header: a.ResponseHeader, Body: a.Body, Truncated: a.Truncated,
	}
	switch {
	case a.Environment:
		answer.Unreached = "its environment is not ready"
	case a.Miss != "":
		answer.Unreached = cmp.Or(a.MissDetail, a.Miss.Meaning())
	case a.Status == 0:
		answer.Unreached = "the app " + a.Outcome()
	}
	return answer
}

// plain leaves out the answers to made-up values.
func plain(answers []*probe.Answer) []expect.Answer {
	var converted []expect.Answer
	for _, a := range answers {
		if !a.Edge {
			converted = append(converted, answerOf(a))
		}
	}
	return converted
}

func (c *checks) judge(answers []*probe.Answer, document *expect.Document) (report.Answers, []string) {
	return c.set.Judge(plain(slices.Concat(answers, c.unfired)), document)
}

// Generated implements verify.Checks.
func (c *checks) Generated(path string) bool { return c.document.Generated(path) }

// Before implements verify.Checks.
func (c *checks) Before(answers []*probe.Answer) report.Answers {
	judged, _ := c.judge(answers, c.document)
	return judged
}

// After implements verify.Checks.
func (c *checks) After(ctx context.Context, answers []*probe.Answer) (report.Answers, []string) {
	document, problems := expect.RereadOpenAPI(c.document, c.fetcher(ctx))
	judged, _ := c.judge(answers, document)
	return judged, problems
}
