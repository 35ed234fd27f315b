package report

import "reprobe/engine/scenario"

// Crash is one way in which the app failed.
type Crash struct {
	// Method and Request, the path and query, are those of the last step. An empty Method is GET.
	Method  string `json:"method"`
	Request string `json:"request"`
	// Steps is the shortest scenario found that crashes this way. Signing up and logging in are left to the report's Actors.
	Steps scenario.Scenario `json:"steps,omitempty"`
	// Headers are those that belong to this request alone, such as a made-up one.
	Headers map[string]string `json:"headers,omitempty"`
	Route   string            `json:"route"`
	// Error is "Type: message" where an exception is known.
	Error string `json:"error"`
	// At is file:line in the app's own source, relative to the folder that was given.
	At string `json:"at"`
	// Fingerprint names the cause, and survives moved lines and different ids.
	Fingerprint string    `json:"fingerprint"`
	Kind        CrashKind `json:"kind"`
	Status      int       `json:"status,omitempty"`
	// Cause is one plain sentence.
	Cause string `json:"cause"`
	Curl  string `json:"curl,omitempty"`
	// Frames run from the innermost call outwards.
	Frames []Frame `json:"frames,omitempty"`
	// Reproduced counts the Replays that crashed again.
	Replays      int  `json:"replays"`
	Reproduced   int  `json:"reproduced"`
	Intermittent bool `json:"intermittent,omitempty"`
	// Edge says that the request held a made-up value.
	Edge bool `json:"edge,omitempty"`
	// Also lists further requests that failed for the same cause, and AlsoAt their routes, where those are others.
	Also   []string `json:"also,omitempty"`
	AlsoAt []string `json:"alsoAt,omitempty"`
	// Question says what was seen and what the owner must decide, where the code does not show which patch is right.
	Question string `json:"question,omitempty"`
	// Fixed says that the report's verified patch mends this crash.
	Fixed bool `json:"fixed"`
}

// CrashKind is how a crash showed itself.
type CrashKind string

// The kinds of crash.
const (
	CrashStatus CrashKind = "status"
	CrashExit   CrashKind = "exit"
	CrashHang   CrashKind = "hang"
	// CrashHidden is an error that the app answered with a status under 500.
	CrashHidden CrashKind = "hidden"
	// CrashBackground is an error after the answer, or in work that the answer did not wait for.
	CrashBackground CrashKind = "background"
	// CrashUnfinished is an answer that was begun and never ended.
	CrashUnfinished CrashKind = "unfinished"
)

// Frame is one call of a stack.
type Frame struct {
	// File is relative to the folder that was given when App is set.
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	// Column counts from 1, and is 0 when unknown.
	Column   int    `json:"column,omitempty"`
	Function string `json:"function,omitempty"`
	// App marks the app's own code, as against a library's or the runtime's.
	App  bool     `json:"app"`
	Code *Excerpt `json:"code,omitempty"`
}

// Excerpt is the source around a frame.
type Excerpt struct {
	FirstLine int      `json:"firstLine"`
	Lines     []string `json:"lines"`
}
