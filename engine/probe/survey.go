package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

const (
	maxRequests   = 10_000
	maxSurveyTime = 15 * time.Minute
)

// Plan is what is known of an app before anything is fired.
type Plan struct {
	Routes []routes.Route
	// Examples holds an OpenAPI document's values, by the Shape of a route's path.
	Examples map[string]Examples
	// OnRoute is told each time that a row changes.
	OnRoute func(report.Route)
}

// Examples are a document's values for one route. Path goes by position, since the code may use other names.
type Examples struct {
	Path  []string
	Query map[string]string
}

// Survey is the pass over every route of the code as given.
type Survey struct {
	client   *Client
	plan     Plan
	policy   policy
	rows     []*row
	asked    map[string]*Answer
	answers  []*Answer
	lists    []*Answer
	links    []link
	deadline time.Time
	// stopped is why no more can be fired.
	stopped string
}

// NewSurvey lists the routes, and has fired nothing yet.
func NewSurvey(client *Client, plan Plan) *Survey {
	s := &Survey{client: client, plan: plan, policy: policy{client.config}, asked: map[string]*Answer{}, deadline: time.Now().Add(maxSurveyTime)}
	for _, route := range plan.Routes {
		s.add(route)
	}
	return s
}

func (s *Survey) add(route routes.Route) *row {
	r := &row{Route: route}
	r.forbidden, r.detail = s.policy.forbidsRoute(route)
	s.rows = append(s.rows, r)
	if r.forbidden != "" {
		s.plan.OnRoute(r.state())
	}
	return r
}

// Run fires at each route that it has values for, and follows links and lists
// until they lead nowhere new.
func (s *Survey) Run(ctx context.Context) error {
	// The fewer parameters a route has, the sooner its answer supplies the others.
	order := slices.Clone(s.rows)
	slices.SortStableFunc(order, func(a, b *row) int { return len(a.pathParams()) - len(b.pathParams()) })
	s.links = append(s.links, link{method: "GET", target: "/", isFrontDoor: true})
	for fired := -1; fired != len(s.answers); {
		fired = len(s.answers)
		for _, r := range order {
			if err := s.probeRoute(ctx, r); err != nil {
				return err
			}
		}
		if err := s.followLinks(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Survey) probeRoute(ctx context.Context, r *row) error {
	if r.forbidden != "" || len(r.answers) > r.links+maxItems {
		return nil
	}
	for _, f := range s.fillings(r) {
		if _, err := s.fire(ctx, r, Request{Target: r.target(f.values), lookup: f.lookup}); err != nil {
			return err
		}
	}
	return nil
}

// Request fires one request that the owner asks for. Where the contract forbids
// it, the Answer has no Status, and its Miss says why.
func (s *Survey) Request(ctx context.Context, request Request) (*Answer, error) {
	r := s.rowFor("GET", pathOf(request.Target), true)
	if r == nil {
		r = s.add(routes.Route{Route: report.Route{Method: "GET", Path: pathOf(request.Target), Sources: []report.Source{report.FromExpectation}}})
	}
	return s.fire(ctx, r, request)
}

// Admit names the route of a request without firing it, or says why it may not be fired.
func (s *Survey) Admit(request Request) (admitted Request, refusal string) {
	r := s.rowFor("GET", pathOf(request.Target), true)
	if r == nil {
		return request, "no route takes it any more"
	}
	request.Route = r.Name()
	reason, _ := s.refusal(r, request)
	return request, reason.Meaning()
}

// fire is the one door through which the survey's requests go.
func (s *Survey) fire(ctx context.Context, r *row, request Request) (*Answer, error) {
	request.Route = r.Name()
	if a := s.asked[request.Key()]; a != nil {
		s.share(r, a)
		return a, nil
	}
	if reason, detail := s.refusal(r, request); reason != "" {
		if r.forbidden == "" && r.skipped == "" && !request.Edge {
			r.skipped, r.detail = reason, detail
		}
		return &Answer{Request: request, Miss: reason, MissDetail: detail}, nil
	}
	a, err := s.client.Ask(ctx, request)
	if err := s.absorb(err); err != nil {
		return nil, err
	}
	if a == nil {
		return s.fire(ctx, r, request)
	}
	s.record(r, a)
	return a, nil
}

func (s *Survey) refusal(r *row, request Request) (report.Reason, string) {
	if r.forbidden != "" {
		return r.forbidden, r.detail
	}
	if reason, detail := s.policy.forbidsTarget(request.Target, r.Path); reason != "" {
		return reason, detail
	}
	// A value may spell the path of another route, which must not be fired.
	if other := s.rowFor("GET", pathOf(request.Target), false); other != nil && other.forbidden != "" {
		return other.forbidden, other.detail
	}
	switch {
	case s.stopped != "":
	case len(s.answers) >= maxRequests:
		s.stop(fmt.Sprintf("Probing stopped after %d requests.", maxRequests))
	case time.Now().After(s.deadline):
		s.stop(fmt.Sprintf("Probing stopped after %s.", maxSurveyTime))
	default:
		return "", ""
	}
	return report.ReasonNotReached, s.stopped
}

func (s *Survey) stop(why string) {
	s.stopped = why
	s.client.hitLimit(why)
}

// Stopped says why the survey was cut short, if it was.
func (s *Survey) Stopped() string { return s.stopped }

// absorb turns an app that will not boot again into the end of the survey.
func (s *Survey) absorb(err error) error {
	var obstacle *launch.Obstacle
	if errors.As(err, &obstacle) {
		s.stop("The app did not come back after a restart: " + obstacle.Cause)
		return nil
	}
	return err
}

// Finish waits for the work that the requests left behind.
func (s *Survey) Finish(ctx context.Context) error { return s.absorb(s.client.Settle(ctx)) }

func (s *Survey) record(r *row, a *Answer) {
	s.asked[a.Key()] = a
	s.answers = append(s.answers, a)
	// A route that is declared earlier may take a request, and its crash is then that route's.
	if taker := s.rowNamed(a.Matched); a.Miss == report.ReasonNotServed && taker != nil && (a.Failed() || r.isLinkOnly() && !taker.isFallback()) {
		missed := Answer{Request: a.Request, Miss: a.Miss, MissDetail: a.MissDetail}
		r.answers = append(r.answers, &missed)
		r, a.Route, a.Miss, a.MissDetail = taker, taker.Name(), "", ""
	}
	r.answers = append(r.answers, a)
	if a.Miss == "" || !r.isLinkOnly() {
		s.plan.OnRoute(r.state())
	}
	if !a.Edge && a.Answered() && a.Status < 400 {
		s.noteLinks(a)
		if a.Miss == "" && strings.Contains(a.ResponseHeader.Get("Content-Type"), "json") {
			s.lists = append(s.lists, a)
		}
	}
}

// share tells a row that a request meant for it has already been fired for another.
func (s *Survey) share(r *row, a *Answer) {
	if a.Route == r.Name() || len(r.answers) > 0 || a.Edge {
		return
	}
	shared := &Answer{Request: a.Request, Status: a.Status, Declared: true}
	if !slices.Contains(a.Handled, r.Name()) {
		shared.miss(report.ReasonNotServed, a.Route+" took the request")
	}
	r.answers = append(r.answers, shared)
}

func (s *Survey) rowNamed(names []string) *row {
	for _, r := range s.rows {
		if slices.Contains(names, r.Name()) {
			return r
		}
	}
	return nil
}

// rowFor gives the most specific row that a path fits.
func (s *Survey) rowFor(method, path string, fallbackToo bool) *row {
	var best *row
	for _, r := range s.rows {
		if r.Method != method && r.Method != report.AnyMethod || !strings.HasPrefix(strings.ToLower(path)+"/", r.fixedPrefix()) {
			continue
		}
		if _, fits := r.Match(path); fits && (fallbackToo || !r.isFallback()) && (best == nil || r.specificity(path) > best.specificity(path)) {
			best = r
		}
	}
	return best
}

// Answers lists every answer, in the order of the requests.
func (s *Survey) Answers() []*Answer { return s.answers }

// Routes gives the route table.
func (s *Survey) Routes() []report.Route {
	var table []report.Route
	for _, r := range s.rows {
		state := r.state()
		if r.isOnlyTheFrontDoor() && state.State != report.Probed || r.isDeadLink() {
			continue
		}
		table = append(table, state)
	}
	return table
}

// DeadLinks lists the paths that the app links to and does not have. They are no routes.
func (s *Survey) DeadLinks() []string {
	var paths []string
	for _, r := range s.rows {
		if r.isDeadLink() {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

// TurnedAway counts the GET routes whose every answer asked for a login, whether or not their handler ran.
func (s *Survey) TurnedAway() int {
	count := 0
	for _, r := range s.rows {
		plain := slices.DeleteFunc(slices.Clone(r.answers), func(a *Answer) bool { return a.Edge })
		if len(plain) > 0 && !r.isOnlyTheFrontDoor() && !slices.ContainsFunc(plain, func(a *Answer) bool { return !a.refusesLogin() }) {
			count++
		}
	}
	return count
}
