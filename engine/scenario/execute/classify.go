package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/seal"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

// noSuchPath is deep, so that it gives no route's parameter a made-up value.
const noSuchPath = "/reprobe/has/no/route/at/this/path"

// classify works out whether the request got the answer of the handler that it was meant for.
func (s *Session) classify(ctx context.Context, x *Exchange) {
	x.asksLogin, x.readsLikeMistake = x.asksForLoginUnder300(), x.showsRuntimeWords()
	x.saysFailed, x.cutShort = x.isRejection(), x.isJSON() && len(x.Body) > 0 && !x.Truncated && !json.Valid(x.Body)
	x.rejected = x.asksLogin || x.saysFailed || x.isErrorHandlers()
	defer func() {
		if x.Failure().Unconfirmed {
			s.executor.suspected[x.Route] = true
		}
	}()
	table := &s.executor.table
	switch {
	case s.blameSeal(x), x.Hung, x.Died:
	case x.Limited():
		x.miss(report.ReasonNotReached, "a rate limiter answered")
	case x.classifyUnavailable():
	case x.redirectsToLogin():
		x.miss(report.ReasonNeedsLogin, "it redirects to "+x.location())
	case slices.Contains(x.Handled, x.Route), x.Route == "" && len(x.Handled) > 0:
	case x.RefusesLogin():
		x.miss(report.ReasonNeedsLogin, x.Outcome())
	case slices.Contains(x.Matched, x.Route):
		x.classifyRejectedByMiddleware(table)
	case len(x.Matched) > 0 && x.Failed():
		// A route that is declared earlier may take a request, and its crash is then that route's.
		x.Route = x.Matched[0]
	case len(x.Matched) > 0:
		x.miss(report.ReasonNotServed, x.Matched[0]+" took the request")
	case x.Status >= 500:
		if e, found := x.Trace.Last(witness.Escaped); found && e.Status == http.StatusNotFound {
			x.miss(report.ReasonNotServed, "no route took it, and the app sends that as a 500")
		}
	case strings.HasPrefix(x.Header.Get("Location"), "https://") && strings.HasSuffix(x.Header.Get("Location"), x.Target()):
		x.miss(report.ReasonNotServed, "it redirects to HTTPS; try `headers: { X-Forwarded-Proto: https }`")
	case table.names[x.Route] || len(table.live) > 0 && x.Status >= 400:
		x.miss(report.ReasonNotServed, x.Outcome()+" before any route took it")
		x.Gone = !table.names[x.Route] && (x.Status == http.StatusNotFound || x.Status == http.StatusMethodNotAllowed)
	case x.Route != "":
		s.compareWithFallback(ctx, x)
	}
}

func (x *Exchange) miss(reason report.Reason, detail string) { x.Miss, x.MissDetail = reason, detail }

// classifyUnavailable marks a 501 or 503 that the app chose, and says whether it is one.
func (x *Exchange) classifyUnavailable() bool {
	isChosen := saysUnavailable(x.Status) && !x.Declared && !x.Failed()
	if isChosen {
		x.miss(report.ReasonUnavailable, x.Outcome()+" with no exception behind it")
	}
	return isChosen
}

// blameSeal marks a failure that follows a connection or a write which the seal refused.
func (s *Session) blameSeal(x *Exchange) bool {
	if x.Status != 0 && x.Status < 400 && !x.Died {
		return false
	}
	// A client that retries by itself is refused during any request, and is to blame only if this one used it.
	usedOne := slices.ContainsFunc(x.Trace.Connections, witness.Connection.Failed)
	x.Refused = slices.DeleteFunc(x.Refused, func(r seal.Refusal) bool { return s.refusedAtBoot[r.Address] && !usedOne })
	if len(x.Refused) > 0 {
		x.miss(report.ReasonNeedsNetwork, "the seal refused "+x.Refused[0].Address)
		return true
	}
	texts := []string{x.Log}
	for _, e := range x.Trace.Errors {
		texts = append(texts, e.Title())
	}
	if x.Status >= 500 {
		texts = append(texts, string(x.Body[:min(len(x.Body), 4000)]))
	}
	if path := s.executor.app.RefusedWrite(strings.Join(texts, "\n")); path != "" {
		x.miss(report.ReasonNeedsFolder, "the seal refused a write to "+path)
		return true
	}
	return false
}

// classifyRejectedByMiddleware is for a route whose own middleware answered ahead of its handler.
func (x *Exchange) classifyRejectedByMiddleware(routes *table) {
	switch class := x.Status / 100; {
	case x.Failed():
	case class == 3:
		x.miss(report.ReasonNeedsLogin, "its middleware redirects to "+x.location())
	case class == 4 || x.rejected:
		x.miss(report.ReasonNeedsParameter, x.Outcome()+" before its handler ran")
	case routes.awaitsItsHandler(x.Route):
		x.miss(report.ReasonNotServed, "a hook "+x.Outcome()+" in its handler's place")
	}
}

// compareWithFallback is for an app whose router cannot be seen: an answer
// counts only if a path that does not exist gets a different one.
func (s *Session) compareWithFallback(ctx context.Context, x *Exchange) {
	if x.Status == http.StatusMethodNotAllowed {
		x.miss(report.ReasonNotServed, x.Outcome())
		return
	}
	fallback := s.askFallback(ctx)
	if fallback != nil && x.Status == fallback.Status && x.readsLike(fallback) {
		x.miss(report.ReasonNotServed, fmt.Sprintf("it gets the same %d as a path that does not exist", x.Status))
		x.Gone = x.Status == http.StatusNotFound
	}
}

func (s *Session) askFallback(ctx context.Context) *Exchange {
	e := s.executor
	if s.fallback != nil || e.fallbackIsFatal || !s.Alive() {
		return s.fallback
	}
	step := scenario.Get("", noSuchPath)
	s.fallback = &Exchange{Step: step, Sent: step}
	s.fire(ctx, s.fallback, &client{cookies: map[string]string{}}, pageValues{})
	s.sent = s.sent[:len(s.sent)-1]
	if s.fallback.Hung || s.fallback.Died {
		// What our own made-up path did is no crash, but an earlier request may be at fault.
		if death, announced := s.process.Death(); !announced || death.Request == s.fallback.id {
			e.fallbackIsFatal = true
			s.stop()
		}
	}
	return s.fallback
}

var varyingWord = regexp.MustCompile(`[\w-]*\d[\w-]*`)

func (x *Exchange) readsLike(other *Exchange) bool {
	return x.Status == http.StatusNotFound && x.IsHTML() || bytes.Equal(x.outline(), other.outline())
}

// outline is the answer without what echoes the request or changes by itself.
func (x *Exchange) outline() []byte {
	text := append([]byte(x.Header.Get("Location")), x.Body...)
	text = bytes.ReplaceAll(text, []byte(x.Target()), []byte("/"))
	text = bytes.ReplaceAll(text, []byte(x.Sent.Path()), []byte("/"))
	return varyingWord.ReplaceAll(bytes.ReplaceAll(text, []byte(x.Sent.Method), nil), nil)
}
