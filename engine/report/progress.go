package report

// Phase is one step of a run.
type Phase string

// The phases of a run, in order. A run may skip some, and repeats the last three.
const (
	PhaseCopy      Phase = "copy"
	PhaseInstall   Phase = "install"
	PhaseBoot      Phase = "boot"
	PhaseRoutes    Phase = "routes"
	PhaseProbe     Phase = "probe"
	PhaseReproduce Phase = "reproduce"
	PhaseDraft     Phase = "draft"
	PhasePropose   Phase = "propose"
	PhaseReview    Phase = "review"
	PhaseVerify    Phase = "verify"
	// PhaseAudit follows a run on a server, and has no part in its verdict.
	PhaseAudit Phase = "audit"
)

// EventKind says which fields of an Event are set.
type EventKind string

// The kinds of Event.
const (
	// EventPhase begins Phase, and Text says what is being done.
	EventPhase EventKind = "phase"
	// EventRoute gives a Route as it now stands; a later one of the same name replaces it.
	EventRoute EventKind = "route"
	// EventLog is one line of the app's or its installer's output, in Text.
	EventLog EventKind = "log"
	// EventCrash gives a Crash that was reproduced; a later one with the same fingerprint replaces it.
	EventCrash EventKind = "crash"
)

// Event is one piece of news from a run in progress. Its text is valid UTF-8
// without NUL, has secrets masked, and is otherwise untrusted.
type Event struct {
	Kind  EventKind `json:"kind"`
	Phase Phase     `json:"phase,omitempty"`
	Text  string    `json:"text,omitempty"`
	Route *Route    `json:"route,omitempty"`
	Crash *Crash    `json:"crash,omitempty"`
}

// Progress receives a run's events in order, one call at a time.
type Progress func(Event)
