package expect

import (
	"fmt"
	"net/http"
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

// Label names what it asks: "/tax?amount=100", or "/tax?amount=0 and 2 more".
func (d *Declaration) Label() string {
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
	return slices.ContainsFunc(d.requests, func(r declaredRequest) bool { return d.onRoute(r, a) })
}

// Results picks from a run's checks those that were made for d as it now reads,
// and counts those of d that the run did not have. files are all that the run applied.
func (d *Declaration) Results(checks []report.Check, files ...*File) (made []report.Check, untried int) {
	for _, r := range d.requests {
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

func declaredHeaders(files []*File) []http.Header {
	var headers []http.Header
	for _, file := range files {
		for _, d := range file.Declarations {
			if header := d.requests[0].Header; len(header) > 0 {
				headers = append(headers, header)
			}
		}
	}
	return headers
}

func (d *Declaration) statusIdentity() string { return "status " + strings.Join(d.statuses, " ") }
