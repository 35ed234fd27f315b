package execute

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario"
)

// client is what one actor keeps between requests, on one boot.
type client struct {
	cookies map[string]string
	headers map[string]string
	// loggingIn is set while the actor's own steps are sent, and failure says why they did not work.
	loggingIn bool
	failure   string
}

// prepare logs in the actors that a step needs, and says why it cannot be sent, if it cannot.
func (s *Session) prepare(ctx context.Context, step scenario.Step) (obstacle string) {
	names, needed := step.Uses(), []string{step.Actor()}
	for _, name := range names {
		if actor, _, isActors := strings.Cut(name, "."); isActors {
			needed = append(needed, actor)
		}
	}
	for _, actor := range needed {
		if failure := s.LogIn(ctx, actor); failure != "" {
			return actor + " could not log in: " + failure
		}
	}
	if !s.Alive() {
		return "the app had stopped"
	}
	for _, name := range names {
		if _, known := s.transcript.Values[name]; !known {
			return "no earlier answer held a value for " + scenario.Ref(name)
		}
	}
	return ""
}

// LogIn sends an actor's own steps, unless they have been, and says why they did not work if they did not.
func (s *Session) LogIn(ctx context.Context, name string) (failure string) {
	actor, _ := s.executor.Actor(name)
	maps.Copy(s.transcript.Values, actor.Values)
	if c := s.clients[name]; c != nil {
		return c.failure
	}
	c := &client{cookies: map[string]string{}, loggingIn: true}
	s.clients[name] = c
	// A login may itself need a header that the owner gave.
	c.headers = maps.Clone(actor.Headers)
	maps.DeleteFunc(c.headers, func(_, value string) bool { return strings.Contains(value, "{{") })
	for i, step := range actor.Steps {
		step.As = name
		x := &Exchange{Step: step, Route: step.Intent.Route, Transcript: s.transcript}
		s.transcript.Logins = append(s.transcript.Logins, x)
		s.send(ctx, x)
		if x.Status == 0 || x.Status >= 400 || i == len(actor.Steps)-1 && x.RefusedLogin() {
			c.failure = fmt.Sprintf("%s %s", step, x.Outcome())
			return c.failure
		}
	}
	signed := scenario.Step{Headers: actor.Headers}.Fill(s.transcript.Values)
	if len(signed.Uses()) > 0 {
		c.failure = "the answer to " + actor.Steps.Last().String() + " held no token"
	}
	for name, value := range signed.Headers {
		// A token may come with its scheme before it.
		if scheme, rest, _ := strings.Cut(value, " "); strings.HasPrefix(rest, scheme+" ") {
			signed.Headers[name] = rest
		}
	}
	c.headers, c.loggingIn = signed.Headers, false
	if tell := s.executor.options.OnSecret; tell != nil && len(actor.Steps) > 0 {
		tell(slices.Collect(maps.Values(c.cookies))...)
		for _, name := range (scenario.Step{Headers: actor.Headers}).Uses() {
			tell(scenario.Text(s.transcript.Values[name]))
		}
	}
	return c.failure
}

// HasCookies says that the app has given an actor a cookie.
func (s *Session) HasCookies(actor string) bool {
	return s.clients[actor] != nil && len(s.clients[actor].cookies) > 0
}

// keepCookies heeds no domain, path or Secure flag: the app runs under another name than it was written for.
func (c *client) keepCookies(x *Exchange) {
	for _, line := range x.Header.Values("Set-Cookie") {
		cookie, err := http.ParseSetCookie(line)
		switch {
		case err != nil:
		case cookie.MaxAge < 0 || !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now()):
			delete(c.cookies, cookie.Name)
		default:
			pair, _, _ := strings.Cut(line, ";")
			_, c.cookies[cookie.Name], _ = strings.Cut(pair, "=")
		}
	}
}

func (c *client) sendCookies(header http.Header) {
	pairs := header.Values("Cookie")
	for _, name := range slices.Sorted(maps.Keys(c.cookies)) {
		pairs = append(pairs, name+"="+c.cookies[name])
	}
	if len(pairs) > 0 {
		header.Set("Cookie", strings.Join(pairs, "; "))
	}
}
