package rules

import (
	"context"
	"errors"
	"maps"
	"slices"

	"reprobe/engine/report"
)

// The rules on which the running app can be asked.
const (
	CORSRule      = "SEC-003"
	RateLimitRule = "API-001"
	ErrorsRule    = "API-003"
)

// Question is a rule that the source of one app left open.
type Question struct {
	RuleID, Dir string
	// CanPass says that good answers settle it. Otherwise the app can only show that the rule fails.
	CanPass bool
	// Public names the routes that must be behind a rate limiter, as "POST /login".
	Public []string
}

// Answer is what the running app showed.
type Answer struct {
	Question
	Holds bool
	// Seen says what was sent and what came back.
	Seen string
}

type asked struct{ ruleID, dir string }

// Questions lists what is worth booting an app for. only may name the one rule that matters.
func (p *Project) Questions(ctx context.Context, only string) (questions []Question) {
	for _, id := range []string{CORSRule, RateLimitRule, ErrorsRule} {
		r, _ := lookUp(id)
		if only != "" && only != id || p.check(ctx, r).Status != report.RuleError {
			continue
		}
		for _, a := range p.apps {
			if a.stack != Express {
				continue
			}
			if open, ok := errors.AsType[*doubt](r.checkApp(ctx, a).err); ok {
				// Only one of several servers is booted.
				questions = append(questions, Question{id, a.dir, open.testable && len(a.servers()) == 1, a.publicRoutes()})
			}
		}
	}
	return questions
}

func (a *app) publicRoutes() (names []string) {
	s := a.servers()[0]
	for _, route := range slices.DeleteFunc(slices.Clone(s.Routes), a.needsNoLimit(s)) {
		names = append(names, routeName(route))
	}
	return names
}

// Answered gives the project with the answers in place of its doubts.
func (p *Project) Answered(answers []Answer) *Project {
	answered := &Project{files: p.files, graph: p.graph, apps: p.apps, waivers: p.waivers, owners: p.owners, memory: p.memory}
	answered.answers = map[asked]Answer{}
	maps.Copy(answered.answers, p.answers)
	for _, answer := range answers {
		answered.answers[asked{answer.RuleID, answer.Dir}] = answer
	}
	return answered
}

// settle lets the running app decide what the source left open, and nothing else.
func (p *Project) settle(r *rule, a *app, o appResult) appResult {
	answer, given := p.answers[asked{r.id, a.dir}]
	switch open, isOpen := errors.AsType[*doubt](o.err); {
	case !given || !isOpen:
		return o
	case !answer.Holds:
		return fails(inFile(open.at.File, open.at.Line, "in the running app, %s", answer.Seen))
	case answer.CanPass && open.testable:
		return appResult{}
	}
	return o
}
