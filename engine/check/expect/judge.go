package expect

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/check/expect/openapi"
	"reprobe/engine/report"
	"reprobe/engine/value"
)

// Judge holds a run's answers against the declarations and the OpenAPI
// document, which may be nil. Of several answers to one request, the first
// counts. The notes decide nothing.
// probed holds the paths of the routes that were probed, which may be more than those that were read.
func (s *Set) Judge(answers []Answer, doc *Document, probed ...string) (report.Answers, []string) {
	j := newJudgement(s, answers)
	if s != nil {
		j.notes = slices.Clone(s.notes)
	}
	for _, e := range s.inForce() {
		switch {
		case e.flow != "":
			j.flow(e)
		case e.access != nil:
			j.accessRules(e)
		default:
			j.entry(e)
		}
	}
	j.contract(doc)
	j.result.StatusOnly = j.statusOnly(probed)
	return j.result, j.notes
}

func newJudgement(s *Set, answers []Answer) *judgement {
	j := &judgement{
		set: s, byKey: map[string]*reading{}, byPath: map[string][]*reading{}, byShape: map[string][]*reading{},
		scripts: map[string][]*reading{},
		ids:     map[string]int{}, routes: map[string]bool{}, succeeded: map[string]bool{}, contentChecked: map[string]bool{},
	}
	for _, a := range answers {
		switch key := a.Request.Key(); {
		case a.Script != "":
			j.scripts[a.Script] = append(j.scripts[a.Script], &reading{Answer: a})
		case a.Access != nil:
			j.access = append(j.access, &reading{Answer: a})
		case j.byKey[key] == nil:
			j.byKey[key] = &reading{Answer: a}
			j.answers = append(j.answers, j.byKey[key])
			j.routes[a.routePath()] = true
			j.succeeded[a.Route] = j.succeeded[a.Route] || j.byKey[key].succeeded()
			j.byPath[loosePath(a.Request)] = append(j.byPath[loosePath(a.Request)], j.byKey[key])
			for _, shape := range s.shapesOf(a.Request) {
				j.byShape[shape] = append(j.byShape[shape], j.byKey[key])
			}
		}
	}
	return j
}

type judgement struct {
	set    *Set
	masker drafter
	// scripts holds the answers to each Script, and access those that show who may use a route. Neither is in answers.
	scripts map[string][]*reading
	access  []*reading
	answers []*reading
	byKey   map[string]*reading
	byPath  map[string][]*reading
	byShape map[string][]*reading
	ids     map[string]int
	// succeeded has the name of each route that answered with a 2xx.
	succeeded map[string]bool
	// routes has the path of each route that took a request.
	routes map[string]bool
	// contentChecked has the routes, by path, of which a body was looked at.
	contentChecked map[string]bool
	writesChecked  []string
	result         report.Answers
	notes          []string
}

func (j *judgement) entry(e entry) {
	own := j.answersTo(e)
	for _, a := range own {
		if e.statuses != nil {
			j.record(a, e.origin(e.node.Get("status")), e.statusIdentity(), e.judgeStatus(a))
		}
	}
	for _, c := range e.checks {
		answers := own
		if e.spansRoute(c) {
			if successes := j.successesOf(e); successes != nil {
				answers = successes
			}
		}
		for _, a := range answers {
			result := e.judgeCheck(c, a)
			j.record(a, e.origin(c.node), c.identity(), result)
			if c.subject != ofHeader && result.state != report.CheckUnchecked && j.speaksForRoute(a) {
				j.looked(a)
			}
		}
	}
}

// looked notes that a check read an answer's body. What a write answers says nothing of the GET on its path.
func (j *judgement) looked(a *reading) {
	if method := cmp.Or(a.Sent.Method, a.Request.Method); method == "" || method == http.MethodGet {
		j.contentChecked[a.routePath()] = true
	} else {
		j.writesChecked = append(j.writesChecked, a.routePath())
	}
}

// speaksForRoute keeps the check of a 404's body from vouching for what the route answers at 200.
func (j *judgement) speaksForRoute(a *reading) bool {
	return a.succeeded() || !j.succeeded[a.Route]
}

// answersTo stands in an unreached answer when the run has none, so that the
// declaration is counted as unchecked.
func (j *judgement) answersTo(e entry) []*reading {
	why := "the request was not made"
	if e.request.scripted() {
		return []*reading{j.answerToScript(e)}
	}
	if e.request.open {
		var answers []*reading
		setAside := false
		for _, a := range j.byShape[shapeOf(e.request.Route)] {
			if j.set.applies(e, a.Answer) && !j.isOfTwin(e, a) {
				answers = append(answers, a)
			} else if e.approved && e.covers(e.request, a.Answer) && j.set.own[a.Request.Key()] {
				setAside = true
			}
		}
		if answers != nil || setAside {
			return answers
		}
		why = `the run made no such request; give the route's parameters under "params"`
	} else if a := j.byKey[e.request.Key()]; a != nil {
		return []*reading{a}
	}
	gone := e.request.open && j.set.lacksRoute(e.request.Route)
	return []*reading{{Answer: Answer{Request: e.request.Request, Route: "GET " + e.request.Route, Unreached: why, Gone: gone}}}
}

// answerToScript names the answer by the request as it was declared, so that its checks keep their ids.
func (j *judgement) answerToScript(e entry) *reading {
	a := Answer{Route: e.sends.Method + " " + e.request.Route, Unreached: "the request was not made"}
	if e.request.open {
		a = j.accessAnswer(e.sends.Method, e.request.Route, e.request.As).Answer
	} else if answers := j.scripts[e.request.Key()]; answers != nil {
		a = answers[0].Answer
	}
	a.Request = e.request.Request
	return &reading{Answer: a, known: a.Values}
}

// isOfTwin keeps a declaration on /users/:name off the answers of /users/:id, where the app has both.
func (j *judgement) isOfTwin(e entry, a *reading) bool {
	return e.request.open && j.routes[e.request.Route] && a.Route != "" && a.routePath() != e.request.Route
}

// successesOf gives every 2xx of the entry's route, whatever the query.
func (j *judgement) successesOf(e entry) []*reading {
	var answers []*reading
	candidates := j.byShape[shapeOf(e.request.Route)]
	if !e.request.open {
		candidates = j.byPath[loosePath(e.request.Request)]
	}
	for _, a := range candidates {
		sameHeader := len(e.request.Header) == 0 || maps.EqualFunc(e.request.Header, a.Request.Header, slices.Equal)
		// Another declaration may have asked for the same thing as XML or CSV.
		otherFormat := a.Request.Header.Get("Accept") != e.request.Header.Get("Accept") && !openapi.IsJSON(a.mediaType())
		if a.reached() && a.succeeded() && sameHeader && !otherFormat && e.onRoute(e.request, a.Answer) && !j.isOfTwin(e, a) &&
			!j.set.yields(e, a.Answer) {
			answers = append(answers, a)
		}
	}
	return answers
}

// loosePath is the same for all spellings of a path that one declaration could match.
func loosePath(r Request) string {
	path, _ := r.split()
	plain, _ := url.PathUnescape(path) // Paths that cannot be read share the empty text.
	return strings.ToLower(strings.TrimRight(plain, "/"))
}

func (e entry) origin(n *node) string {
	if e.approved {
		return ApprovedName
	}
	return fmt.Sprintf("%s:%d", n.File, n.Line)
}

// cannotJudge says why not, or is empty. A refusal that the owner declared,
// such as a 401, is an answer although no handler ran.
func (d *Declaration) cannotJudge(a *reading) string {
	if a.reached() || a.Status != 0 && !a.succeeded() && d.allows(a.Status) {
		return ""
	}
	return cmp.Or(a.Unreached, "there was no answer") + a.redirection()
}

func (d *Declaration) judgeStatus(a *reading) checkResult {
	if a.Gone && !d.allows(a.Status) {
		return broken(noSuchRoute).about("status")
	}
	if why := d.cannotJudge(a); why != "" {
		return unchecked("%s", why).about("status")
	}
	return verdict(d.allows(a.Status), strings.Join(d.statuses, " or "), fmt.Sprint(a.Status)+a.redirection()).about("status")
}

func (d *Declaration) judgeCheck(c *check, a *reading) checkResult {
	if a.Gone && !d.allows(a.Status) {
		return broken(noSuchRoute).about(c.title())
	}
	if why := d.cannotJudge(a); why != "" {
		return unchecked("%s", why).about(c.title())
	}
	if !a.succeeded() && !d.allows(a.Status) {
		return broken("expected a %s answer, got %d%s", cmp.Or(strings.Join(d.statuses, " or "), "2xx"), a.Status, a.redirection()).about(c.title())
	}
	path, _ := Request{Target: cmp.Or(a.Sent.Route, a.Request.Target)}.split()
	var params map[string]string
	if !d.isStep {
		params, _ = d.template.Match(path)
	}
	if len(params) == 0 {
		params, _ = value.ParseTemplate(a.routePath()).Match(path)
	}
	return c.run(a, params)
}

func (j *judgement) record(a *reading, origin, identity string, o checkResult) {
	j.add(report.Check{
		ID: digest(a.Request.Key(), identity), Request: a.Request.Target, Route: a.Route, Origin: origin,
		State: o.state, Message: o.about(a.Request.label()).text,
	})
}

func (j *judgement) add(check report.Check) {
	if j.ids[check.ID]++; j.ids[check.ID] > 1 {
		check.ID = fmt.Sprintf("%s-%d", check.ID, j.ids[check.ID])
	}
	j.result.Checks = append(j.result.Checks, check)
	j.result.Declared++
	switch check.State {
	case report.CheckHeld:
		j.result.Held++
	case report.CheckBroken:
		j.result.Broken++
	default:
		j.result.Unchecked++
	}
}

func (j *judgement) statusOnly(probed []string) []string {
	paths := slices.DeleteFunc(append([]string{}, probed...), func(path string) bool {
		return j.contentChecked[path] || slices.Contains(j.writesChecked, path)
	})
	for _, a := range j.answers {
		if path := a.routePath(); a.Unreached == "" && path != "" && !j.contentChecked[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
