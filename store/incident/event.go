package incident

// Event is one thing that happened to an incident, for its timeline.
type Event struct {
	Kind EventKind
	Text string
}

// EventKind is what happened to an incident.
type EventKind string

// What runs do to an incident.
const (
	EventOpened EventKind = "opened"
	// EventSeenEarlier is a run that began before the one that opened the incident, and ended after it.
	EventSeenEarlier EventKind = "seen-earlier"
	EventRegressed   EventKind = "regressed"
	EventFixVerified EventKind = "fix-verified"
	// EventFixWithdrawn is a run that found the code changed under the incident's patch.
	EventFixWithdrawn EventKind = "fix-withdrawn"
	EventNotRechecked EventKind = "not-rechecked"
	EventResolved     EventKind = "resolved"
)

// What people do to an incident.
const (
	EventAssigned  EventKind = "assigned"
	EventCommented EventKind = "commented"
	EventMuted     EventKind = "muted"
	EventUnmuted   EventKind = "unmuted"
	EventClosed    EventKind = "closed"
	EventReopened  EventKind = "reopened"
)

// Begins says that the event's run is the first to show the incident, or the first to show it again.
func (k EventKind) Begins() bool {
	return k == EventOpened || k == EventSeenEarlier || k == EventRegressed
}
