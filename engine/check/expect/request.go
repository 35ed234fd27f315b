// Package expect holds an app's answers against what its owner declared, in
// expectations.json or OpenAPI, and drafts declarations from what it answered.
package expect

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is one GET.
type Request struct {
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
}

// Key is the same for two requests that differ only in the order or escaping of their query.
func (r Request) Key() string {
	path, query := r.split()
	key := joinTarget(path, query)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		key += " " + strings.ToLower(name) + "=" + digest(r.Header[name]...)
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
	if len(r.Header) == 0 {
		return r.Target
	}
	return r.Target + " with " + strings.Join(slices.Sorted(maps.Keys(r.Header)), ", ")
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
