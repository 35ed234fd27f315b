// Package expect holds an app's answers against what its owner declared, in
// expectations.json or OpenAPI, and drafts declarations from what it answered.
package expect

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/scenario"
)

// Request is what was asked.
type Request struct {
	// Method is empty for a plain GET, and As for the default actor.
	Method, As string
	// Body tells apart requests that send different things.
	Body string
	// Target is the path and query.
	Target string
	// Route is the path as it was declared, with its parameters written :name.
	Route string
	// Header holds only what a declaration asks for, never the config's headers or login.
	Header http.Header
}

// Answer is what came of a Request.
type Answer struct {
	Request Request
	// Route names the route that took the request: "GET /orders/:id".
	Route string
	// Status is 0 when there was no answer.
	Status    int
	Header    http.Header
	Body      []byte
	Truncated bool
	// Unreached says why no handler answered. What answered in its place, such
	// as a login check, is still in Status and Body.
	Unreached string
	// Gone says that the app has no such route, which breaks whatever was declared of it.
	Gone bool
	// Accepted says that the route did what was asked, and AskedForLogin that it sent the actor to log in.
	Accepted, AskedForLogin bool

	// Script is the Key of the Script whose next step this answers.
	Script string
	// Sent is that step as it was sent, and Values holds all that was captured by its end.
	Sent   scenario.Step
	Values map[string]any
	// Access is set for a request with which the run found out what an actor gets from a route.
	Access *Access
	// MadeUp says that the app's data were seeded at random, so that no draft pins a value of it.
	MadeUp bool
	// Actors are the run's. No draft pins what they signed up with, which the next run may choose otherwise.
	Actors []scenario.Actor
}

// Access is what is known of such a request.
type Access struct {
	// ByDefault says that its actor is the default one, and UsersRecord that its path names a record of user's.
	ByDefault, UsersRecord bool
	// ForStrangers marks a route that is meant for those who are not logged in.
	ForStrangers bool
}

// scripted says that r is more than a GET by the default actor.
func (r Request) scripted() bool { return r.Method != "" || r.As != "" || r.Body != "" }

// Key is the same for two requests that differ only in the order or escaping of their query.
func (r Request) Key() string {
	path, query := r.split()
	key := joinTarget(path, query)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		key += " " + strings.ToLower(name) + "=" + digest(r.Header[name]...)
	}
	if r.scripted() {
		key += " " + digest(cmp.Or(r.Method, http.MethodGet), r.As, r.Body)
	}
	return key
}

// split gives the escaped path, and the query.
func (r Request) split() (string, url.Values) {
	path, rawQuery, _ := strings.Cut(r.Target, "?")
	if parsed, err := url.ParseRequestURI(path); err == nil {
		path = parsed.EscapedPath()
	}
	query, _ := url.ParseQuery(strings.ReplaceAll(rawQuery, ";", "%3B")) // What can be read of it will do.
	return path, query
}

// label names the request in a message. The values of headers may be secret.
func (r Request) label() string {
	label := strings.TrimSpace(r.Method + " " + r.Target)
	if r.As != "" {
		label += " as " + r.As
	}
	if len(r.Header) > 0 {
		label += " with " + strings.Join(slices.Sorted(maps.Keys(r.Header)), ", ")
	}
	return label
}

func joinTarget(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

func (a Answer) reached() bool { return a.Unreached == "" && a.Status != 0 }

func (a Answer) succeeded() bool { return a.Status/100 == 2 }

// routePath is Route without its method.
func (a Answer) routePath() string {
	if _, path, found := strings.Cut(a.Route, " "); found {
		return path
	}
	return a.Route
}

func (a Answer) mediaType() string {
	mediaType, _, _ := strings.Cut(a.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// redirection ends a sentence about a redirect with where it leads, such as the same path with a slash.
func (a Answer) redirection() string {
	to, err := url.Parse(a.Header.Get("Location"))
	if err != nil || a.Status/100 != 3 || to.Path == "" {
		return ""
	}
	return ", with a redirect to " + to.EscapedPath()
}
