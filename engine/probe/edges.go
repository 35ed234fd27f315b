package probe

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
)

const (
	maxEdgesPerRoute = 10
	// malformed is no number, date, id or JSON.
	malformed = "abc"
)

// wellFormed holds a value of each type, to get a request past the parameters that it is not about.
var wellFormed = map[string]string{
	"int": "1", "float": "1", "bool": "true", "date": "2020-01-01", "json": "{}", "uuid": unknownUUID, "": "1",
}

const unknownUUID = "00000000-0000-4000-8000-000000000000"

var (
	// A large number there asks for a long wait, a long answer or a status, not for a record.
	quantityName = regexp.MustCompile(`(?i)delay|sleep|wait|timeout|seconds|duration|status|codes|size|bytes|count|length|^(n|ms)$`)
	uuidShape    = regexp.MustCompile(`^[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}$`)
	objectID     = regexp.MustCompile(`^[0-9a-f]{24}$`)
)

// Edges is the second pass: each parameter absent, empty and malformed, and each id unknown.
func (s *Survey) Edges(ctx context.Context) (report.Edges, error) {
	var count report.Edges
	for _, r := range slices.Clone(s.rows) {
		if reason := r.state().Reason; r.forbidden != "" || r.isFallback() || reason != "" && reason != report.ReasonNeedsParameter {
			continue
		}
		before := len(s.answers)
		// A handler may show what else it reads once a made-up value has got past its first check.
		for round := 0; round < 2; round++ {
			for _, request := range s.edgeRequests(r) {
				if len(s.answers)-before >= maxEdgesPerRoute {
					break
				}
				if _, err := s.fire(ctx, r, request); err != nil {
					return count, err
				}
			}
		}
		if fired := len(s.answers) - before; fired > 0 {
			count.Requests += fired
			count.Routes++
		}
	}
	return count, nil
}

// edgeRequests lists a route's made-up requests, likeliest to crash first, and the same on every run.
func (s *Survey) edgeRequests(r *row) []Request {
	base, needsQuery := s.edgeBase(r)
	others := r.readParams()
	for _, p := range others {
		if needsQuery && p.In == routes.InQuery && base[p.Name] == "" && p.Name != "*" {
			base[p.Name] = wellFormed[p.Type]
		}
	}
	var requests []Request
	vary := func(p routes.Param, value *string) {
		values, header := maps.Clone(base), http.Header{}
		switch {
		case p.In == routes.InHeader && value != nil:
			header.Set(p.Name, *value)
		case p.In == routes.InCookie && value != nil:
			header.Set("Cookie", p.Name+"="+*value)
		case p.In == routes.InHeader || p.In == routes.InCookie:
		case value == nil:
			delete(values, p.Name)
		case p.Name == "*" && p.In == routes.InQuery:
			values[malformed] = *value
		default:
			values[p.Name] = *value
		}
		requests = append(requests, Request{Target: r.target(values), Header: header, Edge: true})
	}
	for _, p := range r.pathParams() {
		if !quantityName.MatchString(p.Name) {
			vary(p, new(unknownID(p, base[p.Name])))
		}
		vary(p, new(malformed))
	}
	for _, value := range []*string{new(malformed), nil, new("")} {
		for _, p := range others {
			vary(p, value)
		}
	}
	return requests
}

// edgeBase gives the values of a request that reached the handler, and made-up ones where there was none.
func (s *Survey) edgeBase(r *row) (values map[string]string, needsQuery bool) {
	values = s.given(r)
	i := slices.IndexFunc(r.answers, func(a *Answer) bool { return !a.Edge && a.Miss == "" && a.Status/100 == 2 && !a.Failed() })
	if i >= 0 {
		known, _ := r.Match(pathOf(r.answers[i].Target))
		maps.Copy(values, known)
	}
	for _, p := range r.pathParams() {
		if values[p.Name] == "" && !p.Optional {
			values[p.Name] = wellFormed[p.Type]
			if quantityName.MatchString(p.Name) && p.Type == "" {
				values[p.Name] = malformed
			}
		}
	}
	return values, i < 0 || strings.Contains(r.answers[i].Target, "?")
}

// readParams lists what the source, the document and the witness say that the handler reads besides its path.
func (r *row) readParams() []routes.Param {
	params := slices.DeleteFunc(slices.Clone(r.Params), func(p routes.Param) bool {
		return p.In == routes.InPath || p.In == routes.InHeader && slices.Contains([]string{"host", "content-length", "connection", "transfer-encoding"}, p.Name)
	})
	for _, a := range r.answers {
		for _, name := range a.Trace.Reads {
			if name != malformed && !slices.ContainsFunc(slices.Concat(params, r.pathParams()), func(p routes.Param) bool { return p.Name == name }) {
				params = append(params, routes.Param{Name: name, In: routes.InQuery})
			}
		}
	}
	return params
}

func unknownID(p routes.Param, known string) string {
	switch {
	case p.Type == "uuid" || uuidShape.MatchString(known):
		return unknownUUID
	case objectID.MatchString(known):
		return strings.Repeat("0", 24)
	default:
		return "999999"
	}
}
