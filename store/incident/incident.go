// Package incident holds the lifecycle of an incident: what a run or a person makes of one.
// It reads no database and no clock; the store loads incidents, and saves what comes back.
package incident

import (
	"fmt"
	"time"

	"reprobe/engine/prose"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// State is where an incident stands.
type State string

// The states of an incident. Only a run can make one resolved; a closed one is unverified.
const (
	Open      State = "open"
	Regressed State = "regressed"
	Muted     State = "muted"
	Resolved  State = "resolved"
	Closed    State = "closed"
)

// Ended says that runs no longer re-check the incident.
func (s State) Ended() bool { return s == Resolved || s == Closed }

// Kind is what went wrong.
type Kind string

// The kinds of incident.
const (
	KindCrash  Kind = "crash"
	KindAnswer Kind = "answer"
	KindMobile Kind = "mobile"
)

// Incident is one distinct crash, or one broken check, across all runs that saw it.
type Incident struct {
	ID          int64
	ProjectID   int64
	Kind        Kind
	Fingerprint string
	State       State
	Title       string
	Route       string
	Location    string
	// Intermittent stays set once any run could not make it crash every time.
	Intermittent bool
	AssigneeID   *int64
	// MutedUntil is nil for a mute without an end.
	MutedUntil  *time.Time
	Occurrences int
	Regressions int
	// RecentDays counts occurrences by UTC date, for the last recentDayCount days.
	RecentDays          map[string]int `gorm:"serializer:json"`
	FirstSeen, LastSeen time.Time
	// OpenSince is when it was opened or last regressed, and EndedAt when it was resolved or closed.
	OpenSince time.Time
	EndedAt   *time.Time
	// DecidedAt and DecidedRunID place the newest evidence. A run that began before it changes no state.
	DecidedAt    time.Time
	DecidedRunID int64
	// Unchecked says why the latest run of the main branch could not re-check it.
	Unchecked      string
	UncheckedRunID *int64
	// FixRunID is the run that verified Patch.
	FixRunID *int64

	// Lists leave out Evidence and Patch.
	Evidence Evidence `gorm:"serializer:json"`
	Patch    []byte
}

// recentDayCount is how far back an incident's occurrences are counted by day.
const recentDayCount = 30

// Evidence is what the latest run that saw an incident knew of it.
type Evidence struct {
	Crash *report.Crash `json:"crash,omitempty"`
	// Actors and Language are the run's, which a script needs to replay Crash.
	Actors   []scenario.Actor `json:"actors,omitempty"`
	Language string           `json:"language,omitempty"`
	Check    *report.Check    `json:"check,omitempty"`
	// Flow has the steps of the flow that Check belongs to, if it belongs to one.
	Flow *report.Flow `json:"flow,omitempty"`
	// Answered2xx says that the answer which broke Check was a 2xx.
	Answered2xx bool `json:"answered2xx,omitempty"`
	// Requests must all be replayed cleanly before a crash is resolved.
	Requests   []PendingRequest   `json:"requests,omitempty"`
	Candidates []report.Candidate `json:"candidates,omitempty"`
	// Assumes and Review belong to the incident's patch.
	Assumes []string       `json:"assumes,omitempty"`
	Review  *report.Review `json:"review,omitempty"`
}

// Path is the incident's page in the dashboard.
func (i *Incident) Path() string { return fmt.Sprintf("/projects/%d/incidents/%d", i.ProjectID, i.ID) }

// Headline is the title at a length that suits a heading or a message.
func (i *Incident) Headline() string { return prose.CutMiddle(i.Title, maxHeadline) }

// Summary names the incident in a chat message.
func (i *Incident) Summary() string {
	text := i.Headline()
	if i.Kind == KindCrash {
		text += " on " + i.Route
	}
	if i.FixOnOffer() {
		text += " (a verified fix is on offer)"
	}
	return text
}

// FixOnOffer says that a verified patch waits to be applied.
func (i *Incident) FixOnOffer() bool { return i.FixRunID != nil && !i.State.Ended() }
