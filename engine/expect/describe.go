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

// Results picks from a run's checks those that were made for d as it now reads.
func (d *Declaration) Results(checks []report.Check) []report.Check {
	identities := []string{d.statusIdentity()}
	for _, c := range d.checks {
		identities = append(identities, c.identity())
	}
	return slices.DeleteFunc(slices.Clone(checks), func(check report.Check) bool {
		a := Answer{Request: Request{Target: check.Request, Header: d.requests[0].Header}, Route: check.Route}
		key := a.Request.Key()
		return !slices.ContainsFunc(identities, func(identity string) bool { return strings.HasPrefix(check.ID, digest(key, identity)) }) ||
			!slices.ContainsFunc(d.requests, func(r declaredRequest) bool { return r.Key() == key || (r.open || !d.hasQuery) && d.onRoute(r, a) })
	})
}

func (d *Declaration) statusIdentity() string { return "status " + strings.Join(d.statuses, " ") }
