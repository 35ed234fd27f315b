package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"reprobe/engine/scenario"
	"reprobe/store"
	"reprobe/store/incident"
	"reprobe/web/param"
)

const (
	defaultIncidents = 50
	maxIncidents     = 200
)

// Incident is an incident as programs get it.
type Incident struct {
	ID           int64          `json:"id"`
	ProjectID    int64          `json:"project"`
	State        incident.State `json:"state"`
	Kind         incident.Kind  `json:"kind"`
	Fingerprint  string         `json:"fingerprint"`
	Title        string         `json:"title"`
	Route        string         `json:"route"`
	At           string         `json:"at"`
	Occurrences  int            `json:"occurrences"`
	Intermittent bool           `json:"intermittent"`
	FixOnOffer   bool           `json:"fixOnOffer"`
	NotRechecked string         `json:"notRechecked,omitempty"`
	FirstSeen    time.Time      `json:"firstSeen"`
	LastSeen     time.Time      `json:"lastSeen"`
	// ResolvedAt is never set for a closed incident.
	ResolvedAt *time.Time `json:"resolvedAt,omitempty"`
	URL        string     `json:"url"`
	// These are left out of lists.
	FirstBadCommit string            `json:"firstBadCommit,omitempty"`
	Steps          scenario.Scenario `json:"steps,omitempty"`
	Actors         []scenario.Actor  `json:"actors,omitempty"`
}

// IncidentOf takes the address of the dashboard, as a Call has it.
func IncidentOf(root string, i *incident.Incident) Incident {
	document := Incident{
		ID: i.ID, ProjectID: i.ProjectID, State: i.State, Kind: i.Kind, Fingerprint: i.Fingerprint,
		Title: i.Title, Route: i.Route, At: i.Location, Occurrences: i.Occurrences, Intermittent: i.Intermittent,
		FixOnOffer: i.FixOnOffer(), NotRechecked: i.Unchecked,
		FirstSeen: i.FirstSeen.UTC(), LastSeen: i.LastSeen.UTC(), URL: root + i.Path(),
		Steps: i.Steps(), Actors: i.Evidence.Actors,
	}
	if i.State == incident.Resolved {
		document.ResolvedAt = new(i.EndedAt.UTC())
	}
	return document
}

// ShowIncident gives an incident, with its steps and its first bad commit.
func ShowIncident(c *Call) error {
	found, err := c.Store.Incident(c.ctx(), c.Project.ID, param.ID(c, "incident"))
	if err != nil {
		return err
	}
	search, err := c.Store.BisectionOf(c.ctx(), found)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	document := IncidentOf(c.Root, found)
	if search != nil && search.Bisection != nil {
		document.FirstBadCommit = search.Bisection.Commit
	}
	return c.JSON(http.StatusOK, document)
}

// ListIncidents pages by id, so that a run between two requests skips and repeats nothing.
func ListIncidents(c *Call) error {
	state, stateErr := param.OneOf(c, "state", "", "open", "regressed", "muted", "resolved", "closed")
	cursor, cursorErr := param.Number(c, "cursor")
	limit, limitErr := param.Number(c, "limit")
	if err := errors.Join(stateErr, cursorErr, limitErr); err != nil {
		return err
	}
	filter := store.IncidentFilter{
		ProjectID: c.Project.ID, Search: c.QueryParam("q"), BelowID: cursor,
		Order: store.ByNumber, Limit: int(min(cmp.Or(limit, defaultIncidents), maxIncidents)),
	}
	if state != "" {
		filter.States = []incident.State{incident.State(state)}
	}
	incidents, more, err := c.Store.Incidents(c.ctx(), filter)
	if err != nil {
		return err
	}
	answer := page[Incident]{Items: make([]Incident, len(incidents))}
	for i := range incidents {
		answer.Items[i] = IncidentOf(c.Root, &incidents[i])
	}
	if more {
		answer.Next = new(fmt.Sprint(incidents[len(incidents)-1].ID))
	}
	return c.JSON(http.StatusOK, answer)
}
