package engine

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/source/routes"
)

// checks joins what the owner declared to what the app answered.
type checks struct {
	set      *expect.Set
	document *expect.Document
	// fetch asks a version of the app for an API document.
	fetch func(ctx context.Context, version execute.Version, path string) (expect.Answer, bool)

	// player is set once the app has been explored. played and access are what the code as given answered.
	player *player
	played []played
	access []explore.Asked
	// probed holds the paths of the probed routes, which are more than those that were read.
	probed []string
}

func (c *checks) declares(sent scenario.Step, status int) bool {
	return sent.Method == "GET" && c.set.Declares(requestOf(sent), status) || c.set.DeclaresStep(sent, status)
}

// readDocument finds the OpenAPI document, and names any that cannot be read.
func (c *checks) readDocument(ctx context.Context, r *run, known []routes.Route) (problems []string) {
	var paths []string
	for _, route := range slices.Concat(known, r.executor.BuiltinRoutes()) {
		if route.TakesGet() {
			paths = append(paths, route.Path)
		}
	}
	c.fetch = func(ctx context.Context, version execute.Version, path string) (expect.Answer, bool) {
		if path != r.config.OpenAPI && !slices.Contains(paths, path) || !explore.Allows(r.config, path) {
			return expect.Answer{}, false
		}
		x, err := r.executor.Fetch(ctx, version, scenario.Get(scenario.Anonymous, path))
		if _, hasUser := r.executor.Actor(scenario.User); err == nil && x.RefusesLogin() && hasUser {
			x, err = r.executor.Fetch(ctx, version, scenario.Get(scenario.User, path))
		}
		if err != nil {
			return expect.Answer{}, false
		}
		x.Miss = ""
		return answerOf(x), true
	}
	c.document, problems = expect.FindOpenAPI(r.dir, r.plan.Dir, r.config.OpenAPI, c.fetcher(ctx, nil), paths...)
	return problems
}

func (c *checks) fetcher(ctx context.Context, version execute.Version) func(string) (expect.Answer, bool) {
	return func(path string) (expect.Answer, bool) { return c.fetch(ctx, version, path) }
}

// requests gives the GETs that the owner declared.
func (c *checks) requests() []scenario.Step {
	var steps []scenario.Step
	for _, request := range c.set.Requests() {
		step := scenario.Get("", request.Target)
		for name := range request.Header {
			if step.Headers == nil {
				step.Headers = map[string]string{}
			}
			step.Headers[name] = request.Header.Get(name)
		}
		steps = append(steps, step)
	}
	return steps
}

func requestOf(sent scenario.Step) expect.Request {
	request := expect.Request{Target: sent.Route}
	for name, value := range sent.Headers {
		if request.Header == nil {
			request.Header = http.Header{}
		}
		request.Header.Set(name, value)
	}
	return request
}

func answerOf(x *execute.Exchange) expect.Answer {
	answer := expect.Answer{Request: requestOf(x.Sent), Route: x.Route, Status: x.Status, Header: x.Header, Body: x.Body, Truncated: x.Truncated}
	_, answer.Request.Route, _ = strings.Cut(x.Route, " ")
	switch {
	case x.Environment:
		answer.Unreached = "its environment is not ready"
	case x.Miss == report.ReasonUnavailable:
	case x.Miss != "":
		answer.Gone = x.Gone
		answer.Unreached = cmp.Or(x.MissDetail, x.Miss.Meaning())
	case x.Unsent != "":
		answer.Unreached = x.Unsent
	case x.Status == 0:
		answer.Unreached = "the app " + x.Outcome()
	}
	return answer
}

func answersOf(exchanges []*execute.Exchange) []expect.Answer {
	answers := make([]expect.Answer, len(exchanges))
	for i, x := range exchanges {
		answers[i] = answerOf(x)
	}
	return answers
}

func (c *checks) answers(reads []*execute.Exchange, scripts []played, access []explore.Asked) []expect.Answer {
	answers := append(answersOf(reads), c.accessAnswers(access)...)
	for _, p := range scripts {
		answers = append(answers, p.answers()...)
	}
	return answers
}

// judge holds the reads, and the flows as the code as given took them, against what is declared.
func (c *checks) judge(reads []*execute.Exchange, document *expect.Document) (report.Answers, []string) {
	return c.set.Judge(c.answers(reads, c.played, c.access), document, c.probed...)
}

// Generated implements verify.Checks.
func (c *checks) Generated(path string) bool { return c.document.Generated(path) }

// Before implements verify.Checks.
func (c *checks) Before(answers []*execute.Exchange) report.Answers {
	judged, _ := c.judge(answers, c.document)
	return judged
}

// Leading implements verify.Checks.
func (c *checks) Leading(check report.Check) []*execute.Exchange {
	for _, p := range c.played {
		if p.script.Has(check) {
			return p.exchanges[:min(check.Step, len(p.exchanges))]
		}
	}
	return nil
}

// After implements verify.Checks. It runs each flow, and each request that a rule of access rests on, on that version.
func (c *checks) After(ctx context.Context, version execute.Version, answers []*execute.Exchange) (report.Answers, []string) {
	document, problems := expect.RereadOpenAPI(c.document, c.fetcher(ctx, version))
	// What a version that stops booting leaves unanswered is unchecked, and so no pass.
	var scripts []played
	for _, before := range c.played {
		if after, err := c.player.play(ctx, version, before.script, nil); err == nil {
			scripts = append(scripts, after)
		}
	}
	access, _ := c.askAgain(ctx, version)
	judged, _ := c.set.Judge(c.answers(answers, scripts, access), document, c.probed...)
	return judged, problems
}

// recordings gives the answers that an owner edits each declaration beside.
func (r *run) recordings() []expect.Recording {
	if r.explored == nil {
		return nil
	}
	c := r.checks
	return c.set.Record(c.answers(r.explored.Reads, c.played, c.access), r.masker.Values())
}
