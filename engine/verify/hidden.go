package verify

import (
	"reprobe/engine/check/crash"
	"reprobe/engine/check/stack"
	"reprobe/engine/host/witness"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
)

// Hidden says how an answer under 500 only hides a crash of earlier code, if it does.
// That code is not at hand, so the crash is known by its error's headline alone.
func Hidden(examiner crash.Examiner, declared []routes.Route, headline string, a *execute.Exchange) string {
	hasInput := a.Route != "GET "+a.Target() || len(routeNamed(declared, a.Route).Params) > 0
	for _, e := range a.Trace.Errors {
		same, refused := stack.Headline(e) == headline, a.Status >= 400
		switch {
		case e.Status == a.Status:
		case e.How == witness.Escaped:
			if crash.IsCodeError(e) || same && !refused {
				return stack.Headline(e) + " still escapes the handler"
			}
		case same && !refusesHonestly(a, e, hasInput):
			if narrow, found := catchOnStack(examiner, examiner.Handler(a.Route), e); !narrow && (found || crash.IsCodeError(e)) {
				return headline + " is still thrown, and a catch around more than the failing call hides it"
			}
		}
	}
	return ""
}
