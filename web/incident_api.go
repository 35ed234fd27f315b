package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/scenario"
	"reprobe/store"
	"reprobe/web/ui"
)

const (
	defaultAPIIncidents = 50
	maxAPIIncidents     = 200
)

// incidentDocument is an incident as programs get it.
type incidentDocument struct {
	ID           int64               `json:"id"`
	ProjectID    int64               `json:"project"`
	State        store.IncidentState `json:"state"`
	Kind         store.IncidentKind  `json:"kind"`
	Fingerprint  string              `json:"fingerprint"`
	Title        string              `json:"title"`
	Route        string              `json:"route"`
	At           string              `json:"at"`
	Occurrences  int                 `json:"occurrences"`
	Intermittent bool                `json:"intermittent"`
	FixOnOffer   bool                `json:"fixOnOffer"`
	NotRechecked string              `json:"notRechecked,omitempty"`
	FirstSeen    time.Time           `json:"firstSeen"`
	LastSeen     time.Time           `json:"lastSeen"`
	// ResolvedAt is never set for a closed incident.
	ResolvedAt *time.Time `json:"resolvedAt,omitempty"`
	URL        string     `json:"url"`
	// These are left out of lists.
	FirstBadCommit string            `json:"firstBadCommit,omitempty"`
	Steps          scenario.Scenario `json:"steps,omitempty"`
	Actors         []scenario.Actor  `json:"actors,omitempty"`
}

func (s *Server) incidentDocument(c echo.Context, i *store.Incident) incidentDocument {
	document := incidentDocument{
		ID: i.ID, ProjectID: i.ProjectID, State: i.State, Kind: i.Kind, Fingerprint: i.Fingerprint,
		Title: i.Title, Route: i.Route, At: i.Location, Occurrences: i.Occurrences, Intermittent: i.Intermittent,
		FixOnOffer: i.FixOnOffer(), NotRechecked: i.Unchecked,
		FirstSeen: i.FirstSeen.UTC(), LastSeen: i.LastSeen.UTC(), URL: s.absoluteURL(c, i.Path()),
		Steps: i.Steps(), Actors: i.Evidence.Actors,
	}
	if i.State == store.IncidentResolved {
		document.ResolvedAt = new(i.EndedAt.UTC())
	}
	return document
}

func (s *Server) incidentAPIShow(c echo.Context) error {
	incident, err := s.incidentOf(c)
	if err != nil {
		return err
	}
	search, err := unlessAbsent(s.store.BisectionOf(contextOf(c), incident))
	if err != nil {
		return err
	}
	document := s.incidentDocument(c, incident)
	if search != nil && search.Bisection != nil {
		document.FirstBadCommit = search.Bisection.Commit
	}
	return c.JSON(http.StatusOK, document)
}

var apiIncidentStates = []ui.Option{{}, {Value: "open"}, {Value: "regressed"}, {Value: "muted"}, {Value: "resolved"}, {Value: "closed"}}

// incidentAPI pages by id, so that a run between two requests skips and repeats nothing.
func (s *Server) incidentAPI(c echo.Context) error {
	state, stateErr := queryChoice(c, "state", apiIncidentStates)
	cursor, cursorErr := queryNumber(c, "cursor")
	limit, limitErr := queryNumber(c, "limit")
	if err := errors.Join(stateErr, cursorErr, limitErr); err != nil {
		return err
	}
	filter := store.IncidentFilter{
		ProjectID: projectOf(c).ID, Search: c.QueryParam("q"), BelowID: cursor,
		Order: store.ByNumber, Limit: int(min(cmp.Or(limit, defaultAPIIncidents), maxAPIIncidents)),
	}
	if state != "" {
		filter.States = []store.IncidentState{store.IncidentState(state)}
	}
	incidents, more, err := s.store.Incidents(contextOf(c), filter)
	if err != nil {
		return err
	}
	answer := apiList[incidentDocument]{Items: make([]incidentDocument, len(incidents))}
	for i := range incidents {
		answer.Items[i] = s.incidentDocument(c, &incidents[i])
	}
	if more {
		answer.Next = new(fmt.Sprint(incidents[len(incidents)-1].ID))
	}
	return c.JSON(http.StatusOK, answer)
}
