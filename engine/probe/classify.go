package probe

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

// noSuchPath is deep, so that it gives no route's parameter a made-up value.
const noSuchPath = "/reprobe/has/no/route/at/this/path"

var loginPage = regexp.MustCompile(`(?i)(^|[/._-])(log[_-]?(in|on)|sign[_-]?in|auth|authorize|authenticate|oauth2?|sso|sessions?/new)([/._?-]|$)`)

// refusesLogin says whether the answer turns a stranger away.
func (a *Answer) refusesLogin() bool {
	return a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden || a.redirectsToLogin()
}

func (a *Answer) redirectsToLogin() bool {
	if a.Status/100 != 3 {
		return false
	}
	location := a.ResponseHeader.Get("Location")
	from, to := strings.TrimRight(pathOf(a.Target), "/"), strings.TrimRight(pathOf(location), "/")
	// A route that begins a login is meant to lead to one.
	return loginPage.MatchString(to) && !strings.HasSuffix(to, from+"/") && (from == "" || !loginPage.MatchString(from[strings.LastIndex(from, "/"):]))
}

// classify works out whether the request reached the handler that it was meant for.
func (c *Client) classify(ctx context.Context, a *Answer) error {
	a.Miss, a.MissDetail = "", ""
	isLive := slices.ContainsFunc(c.live, func(live liveRoute) bool { return live.Name() == a.Route })
	switch {
	case a.Hung || a.Died:
	case a.Limited():
		a.miss(report.ReasonNotReached, "a rate limiter answered")
	case a.redirectsToLogin():
		a.miss(report.ReasonNeedsLogin, "it redirects to "+pathOf(a.ResponseHeader.Get("Location")))
	case slices.Contains(a.Handled, a.Route):
	case a.refusesLogin() && c.config.Login != nil && c.loginFailure == "":
		a.miss(report.ReasonNeedsLogin, a.Outcome()+", although the app took the declared login; check that account's rights, and the login's `token` and `scheme`")
	case a.refusesLogin():
		a.miss(report.ReasonNeedsLogin, a.Outcome())
	case slices.Contains(a.Matched, a.Route):
		a.classifyTurnedAway()
	case len(a.Matched) > 0:
		a.miss(report.ReasonNotServed, a.Matched[0]+" took the request")
	case a.Status >= 500:
		if e, found := a.Trace.Last(witness.Escaped); found && e.Status == http.StatusNotFound {
			a.miss(report.ReasonNotServed, "no route took it, and the app sends that as a 500")
		}
	case strings.HasPrefix(a.ResponseHeader.Get("Location"), "https://") && strings.HasSuffix(a.ResponseHeader.Get("Location"), a.Target):
		a.miss(report.ReasonNotServed, "it redirects to HTTPS; try `headers: { X-Forwarded-Proto: https }`")
	case isLive || len(c.live) > 0 && a.Status >= 400:
		a.miss(report.ReasonNotServed, a.Outcome()+" before any route took it")
	default:
		return c.compareWithFallback(ctx, a)
	}
	return nil
}

func (a *Answer) miss(reason report.Reason, detail string) { a.Miss, a.MissDetail = reason, detail }

// classifyTurnedAway is for a route whose own middleware answered ahead of its handler.
func (a *Answer) classifyTurnedAway() {
	switch a.Status / 100 {
	case 3:
		a.miss(report.ReasonNeedsLogin, "its middleware redirects to "+pathOf(a.ResponseHeader.Get("Location")))
	case 4:
		a.miss(report.ReasonNeedsParameter, a.Outcome()+" before its handler ran")
	}
}

// compareWithFallback is for an app whose router cannot be seen: an answer
// counts only if a path that does not exist gets a different one.
func (c *Client) compareWithFallback(ctx context.Context, a *Answer) error {
	if a.Status == http.StatusMethodNotAllowed {
		a.miss(report.ReasonNotServed, a.Outcome())
		return nil
	}
	if c.fallback == nil {
		if err := c.Boot(ctx); err != nil {
			return err
		}
		c.fallback = c.fire(ctx, Request{Target: noSuchPath}, false)
		c.sinceBoot = c.sinceBoot[:len(c.sinceBoot)-1]
		if c.fallback.Hung || c.fallback.Died {
			// What our own made-up path did is no crash, but an earlier request may be at fault.
			if death, announced := c.process.Death(); !announced || death.Request == c.fallback.id {
				c.Stop()
			}
		}
	}
	if a.Status == c.fallback.Status && a.readsLike(c.fallback) {
		a.miss(report.ReasonNotServed, fmt.Sprintf("it gets the same %d as a path that does not exist", a.Status))
	}
	return ctx.Err()
}

var varyingWord = regexp.MustCompile(`[\w-]*\d[\w-]*`)

func (a *Answer) readsLike(other *Answer) bool {
	if a.Status == http.StatusNotFound && strings.Contains(a.ResponseHeader.Get("Content-Type"), "html") {
		return true
	}
	return bytes.Equal(a.outline(), other.outline())
}

// outline is the answer without what echoes the request or changes by itself.
func (a *Answer) outline() []byte {
	text := append([]byte(a.ResponseHeader.Get("Location")), a.Body...)
	text = bytes.ReplaceAll(text, []byte(a.Target), []byte("/"))
	text = bytes.ReplaceAll(text, []byte(pathOf(a.Target)), []byte("/"))
	return varyingWord.ReplaceAll(text, nil)
}
