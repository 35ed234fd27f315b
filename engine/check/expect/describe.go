package expect

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"reprobe/engine/report"
)

// Line is where the declaration begins in its file.
func (d *Declaration) Line() int { return d.node.Line }

// JSON writes the declaration by itself, without comments.
func (d *Declaration) JSON() string { return d.node.Pretty("") }

// Fingerprint is the same for two declarations that differ only in layout and the order of keys.
func (d *Declaration) Fingerprint() string { return d.fingerprint }

// SaysTheSame also passes over what the flow editor spells differently, such as a GET that is left out.
func (d *Declaration) SaysTheSame(other *Declaration) bool {
	return d.fingerprint == other.fingerprint || d.flow != "" && reflect.DeepEqual(d.FlowSheet(), other.FlowSheet())
}

// Label names what it asks: "/tax?amount=100", or "/tax?amount=0 and 2 more".
func (d *Declaration) Label() string {
	switch {
	case d.flow != "":
		return d.flow
	case d.access != nil:
		return "access to " + d.sends.String()
	}
	label := d.requests[0].label()
	if more := len(d.requests) - 1; more > 0 {
		label += fmt.Sprintf(" and %d more", more)
	}
	return label
}

// Overlaps says whether both are in force and share a request.
func (d *Declaration) Overlaps(other *Declaration) bool {
	return !d.Draft && !other.Draft && slices.ContainsFunc(d.keys, func(key string) bool { return slices.Contains(other.keys, key) })
}

// Concerns says whether d is in force on the route that gave a recorded answer.
func (d *Declaration) Concerns(recorded Recorded) bool { return !d.Draft && d.onRouteOf(recorded) }

func (d *Declaration) onRouteOf(recorded Recorded) bool {
	a := Answer{Request: Request{Target: recorded.Target}, Route: recorded.Route}
	return slices.ContainsFunc(d.requests, func(r declaredRequest) bool { return !r.scripted() && d.onRoute(r, a) })
}

// Results picks from a run's checks those that were made for d as it now reads,
// and counts those of d that the run did not have. files are all that the run applied.
func (d *Declaration) Results(checks []report.Check, files ...*File) (made []report.Check, untried int) {
	for _, id := range d.fixedIDs() {
		i := slices.IndexFunc(checks, func(check report.Check) bool { return strings.HasPrefix(check.ID, id) && !slices.Contains(made, check) })
		if i >= 0 {
			made = append(made, checks[i])
		} else {
			untried++
		}
	}
	for _, step := range d.steps {
		made = append(made, slices.DeleteFunc(slices.Clone(checks), func(c report.Check) bool { return c.ID != captureID(d.flow, step) })...)
	}
	for _, r := range d.requests {
		if r.scripted() {
			continue
		}
		onRoute := slices.DeleteFunc(slices.Clone(checks), func(check report.Check) bool {
			return !d.onRoute(r, Answer{Request: Request{Target: check.Request}, Route: check.Route})
		})
		pick := func(identity string, wholeRoute bool) {
			headers := []http.Header{r.Header}
			if wholeRoute && len(r.Header) == 0 {
				headers = append(headers, declaredHeaders(files)...)
			}
			before := len(made)
			for _, check := range onRoute {
				if slices.ContainsFunc(headers, func(header http.Header) bool {
					a := Answer{Request: Request{Target: check.Request, Header: header}, Route: check.Route}
					return strings.HasPrefix(check.ID, digest(a.Request.Key(), identity)) && (wholeRoute || d.covers(r, a))
				}) {
					made = append(made, check)
				}
			}
			if len(made) == before {
				untried++
			}
		}
		if d.statuses != nil {
			pick(d.statusIdentity(), false)
		}
		for _, c := range d.checks {
			pick(c.identity(), d.spansRoute(c))
		}
	}
	return made, untried
}

// fixedIDs lists the ids of those checks of d that do not hang on what else a run asks.
func (d *Declaration) fixedIDs() []string {
	var ids []string
	for _, step := range d.steps {
		for _, c := range step.stepChecks() {
			ids = append(ids, stepID(d.flow, step, c.identity))
		}
	}
	for _, rule := range d.access {
		ids = append(ids, digest(Request{Method: d.sends.Method, As: rule.actor, Target: d.sends.Route}.Key(), rule.identity()))
	}
	for _, r := range d.requests {
		for _, c := range d.stepChecks() {
			if r.scripted() {
				ids = append(ids, digest(r.Key(), c.identity))
			}
		}
	}
	return ids
}

func declaredHeaders(files []*File) []http.Header {
	var headers []http.Header
	for _, file := range files {
		for _, d := range file.Declarations {
			if d.requests != nil && len(d.requests[0].Header) > 0 {
				headers = append(headers, d.requests[0].Header)
			}
		}
	}
	return headers
}

func (d *Declaration) statusIdentity() string { return "status " + strings.Join(d.statuses, " ") }
