// Package crash finds the failures in transcripts, replays each by the shortest
// scenario that causes it, and says what that cause is.
package crash

import (
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// Finding is one cause of crashes.
type Finding struct {
	Crash report.Crash
	// Error is the exception behind it. Its Type is empty when none was seen.
	Error witness.Error
	// Exchange is the failure that was diagnosed, and Also holds the others of the same cause.
	Exchange *execute.Exchange
	Also     []*execute.Exchange
	// NeedsState says that the last step crashes only after some that it takes no value from.
	NeedsState bool
	// Environment is set, in place of all else, when the app's surroundings are at fault.
	Environment string
	// Undecided says that it is only a sign in an answer, which no replay in the time could bear out or clear.
	Undecided bool
	// cleared says that a replay found no error behind the sign for which it was suspected.
	cleared bool
}

// Key is the same for a finding throughout a run.
func (f Finding) Key() string { return f.Crash.Steps.Key() }

// Dependable says that the unpatched app crashed on every replay, without which no fix can be verified.
func (f Finding) Dependable() bool { return f.Crash.Replays > 0 && !f.Crash.Intermittent }

// SameCause says that one change would mend both. A value that is absent, null
// or of the wrong type fails with three messages at one place.
func (f Finding) SameCause(other Finding) bool {
	a, b := f.Error, other.Error
	isAlike := a.Type == b.Type && a.Code == b.Code || IsCodeError(a) && IsCodeError(b)
	// Mongoose throws one error when a record is saved, with the stack of whichever line set the first bad field.
	isOneSave := f.isRefusedSave() && other.isRefusedSave() && f.Crash.Route == other.Crash.Route && modelOf(a) == modelOf(b)
	return f.Crash.Fingerprint == other.Crash.Fingerprint || isOneSave ||
		a.Type != "" && isAlike && f.Crash.At != "" && slices.Equal(f.places(), other.places())
}

func (f Finding) isRefusedSave() bool {
	return f.Error.Type == "ValidationError" && modelOf(f.Error) != ""
}

func modelOf(e witness.Error) string {
	if model, _, found := strings.Cut(e.Message, " validation failed: "); found {
		return model
	}
	return ""
}

// places gives the two innermost lines of the app, since one helper may fail for many callers' reasons.
func (f Finding) places() []report.Frame {
	var places []report.Frame
	for _, frame := range f.Crash.Frames {
		if frame.App && len(places) < 2 {
			places = append(places, report.Frame{File: frame.File, Line: frame.Line})
		}
	}
	return places
}

// Examiner diagnoses the failures of one version of an app's code.
type Examiner struct {
	Executor *execute.Executor
	Version  execute.Version
	Project  *syntax.Project
	// Shared holds the Crashes of the version that this one is compared with. They are no news, and are not replayed.
	Shared map[string]bool
	// Time bounds the replays of crashes whose errors were seen. Zero is no bound.
	Time     time.Duration
	handlers map[string]syntax.Node
}

// NewExaminer is for the code in project, which declares these routes.
func NewExaminer(executor *execute.Executor, version execute.Version, project *syntax.Project, declared []routes.Route) Examiner {
	handlers := map[string]syntax.Node{}
	for _, route := range declared {
		handlers[routes.Shape(route.Name())] = route.Handler
	}
	return Examiner{Executor: executor, Version: version, Project: project, handlers: handlers}
}

// Handler is the last function of a route, if the source shows it.
func (e Examiner) Handler(route string) syntax.Node {
	return e.handlers[routes.Shape(e.asDeclared(route))]
}

// asDeclared gives the source's name for a route, which may be for any method where the running app tells them apart.
func (e Examiner) asDeclared(route string) string {
	_, isDeclared := e.handlers[routes.Shape(route)]
	if forAny := routes.ForAnyMethod(route); !isDeclared && e.handlers[routes.Shape(forAny)].Exists() {
		return forAny
	}
	return route
}
