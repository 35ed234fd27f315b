// Package crash replays a failure alone, and says what caused it.
package crash

import (
	"reprobe/engine/host/witness"
	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// Finding is a request that crashes the app.
type Finding struct {
	Crash   report.Crash
	Request probe.Request
	// Also lists the made-up requests that fail for the same cause.
	Also []probe.Request
	// Error is the exception behind it. Its Type is empty when none was seen.
	Error witness.Error
	// Answer is the failure that was diagnosed.
	Answer *probe.Answer
	// Environment is set, in place of all else, when the app's surroundings are at fault.
	Environment string
}

// Examiner diagnoses the failures of one version of an app's code.
type Examiner struct {
	Client   *probe.Client
	Project  *syntax.Project
	handlers map[string]syntax.Node
}

// NewExaminer is for the code in project, which declares these routes.
func NewExaminer(client *probe.Client, project *syntax.Project, declared []routes.Route) Examiner {
	handlers := map[string]syntax.Node{}
	for _, route := range declared {
		handlers[probe.Shape(route.Name())] = route.Handler
	}
	return Examiner{Client: client, Project: project, handlers: handlers}
}

// Handler is the last function of a route, if the source shows it.
func (e Examiner) Handler(route string) syntax.Node { return e.handlers[probe.Shape(route)] }
