package expect

import (
	"fmt"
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
// and counts those of d that the run did not have.
func (d *Declaration) Results(checks []report.Check) (made []report.Check, untried int) {
	var identities []string
	if d.statuses != nil {
		identities = append(identities, d.statusIdentity())
	}
	for _, c := range d.checks {
		identities = append(identities, c.identity())
	}
	for _, r := range d.requests {
		candidates := d.checksOn(r, checks)
		for _, identity := range identities {
			before := len(made)
			for _, check := range candidates {
				if strings.HasPrefix(check.ID, digest(Request{Target: check.Request, Header: r.Header}.Key(), identity)) {
					made = append(made, check)
				}
			}
			if len(made) == before {
				untried++
			}
		}
	}
	return made, untried
}

// checksOn keeps the checks of those requests that r may have been held against.
func (d *Declaration) checksOn(r declaredRequest, checks []report.Check) []report.Check {
	wholeRoute := slices.ContainsFunc(d.checks, d.spansRoute)
	var kept []report.Check
	for _, check := range checks {
		a := Answer{Request: Request{Target: check.Request, Header: r.Header}, Route: check.Route}
		if d.onRoute(r, a) && (wholeRoute || d.covers(r, a)) {
			kept = append(kept, check)
		}
	}
	return kept
}

func (d *Declaration) statusIdentity() string { return "status " + strings.Join(d.statuses, " ") }
