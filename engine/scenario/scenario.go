// Package scenario holds requests as plain data: who sends what, and which parts
// of each answer later requests use. One GET is the shortest scenario.
package scenario

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Scenario is a list of requests that starts from the data as they stood after set-up.
type Scenario []Step

// Step is one request, in the syntax of a flow. Any of its strings may hold {{name}}.
type Step struct {
	// As names the actor. Empty is the same as Anonymous.
	As     string `json:"as,omitempty"`
	Method string `json:"method"`
	// Route is the path and query.
	Route   string            `json:"route"`
	Headers map[string]string `json:"headers,omitempty"`

	// Send is a JSON body.
	Send any `json:"send,omitempty"`
	// SendForm holds strings, or lists of them. With SendFiles it is sent as multipart.
	SendForm  map[string]any  `json:"sendForm,omitempty"`
	SendFiles map[string]File `json:"sendFiles,omitempty"`
	// SendText is sent as it is, with the Content-Type of JSON unless Headers has another.
	SendText string `json:"sendText,omitempty"`
	// Page is fetched first, as a browser would, for its cookies and its CSRF token.
	Page string `json:"page,omitempty"`

	// Capture gives, for each name, where in the answer its value stands. See Pick.
	Capture map[string]string `json:"capture,omitempty"`

	// Intent is what the step's author knows of it. It is no part of a flow.
	Intent Intent `json:"-"`
}

// Intent says what a step is meant to show.
type Intent struct {
	// Route names the route that should take it: "GET /orders/:id".
	Route string
	// Varied marks a request that was not meant to be valid, so that a clean answer is no coverage.
	Varied bool
	// Existing says that its path names a record which the app itself listed or made.
	Existing bool
	// Seeded says that the app came with the last record in its path.
	Seeded bool
	// Makes names what the step leaves in the app, and After what it needs there,
	// where no capture shows that one step rests on another.
	Makes string
	After []string
}

// File is an upload.
type File struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Content []byte `json:"base64"`
}

// Get is the step that asks for a path and query.
func Get(as, target string) Step { return Step{As: as, Method: "GET", Route: target} }

// Actor is the name of whoever sends the step.
func (s Step) Actor() string { return cmp.Or(s.As, Anonymous) }

// Path is Route without its query.
func (s Step) Path() string {
	path, _, _ := strings.Cut(s.Route, "?")
	return path
}

// HasSafeMethod says that the method is one that should change nothing.
func (s Step) HasSafeMethod() bool {
	return s.Method == "GET" || s.Method == "HEAD" || s.Method == "OPTIONS"
}

// Reads says that neither the method nor a word of the path and query speaks of a change.
func (s Step) Reads() bool {
	return s.HasSafeMethod() && ChangingVerb(placeholder.ReplaceAllString(s.Route, "")) == ""
}

// Needs lists the names that earlier steps must have captured or made.
func (s Step) Needs() []string { return append(s.Uses(), s.Intent.After...) }

// Gives says that the step captures or makes what has that name.
func (s Step) Gives(name string) bool { return s.Capture[name] != "" || s.Intent.Makes == name }

// String is "POST /orders".
func (s Step) String() string { return s.Method + " " + s.Route }

// Key is equal for steps that send the same.
func (s Step) Key() string {
	s.As, s.Capture = s.Actor(), nil
	key, _ := json.Marshal(s) // A step holds nothing but JSON values.
	return string(key)
}

// Key is equal for scenarios that send the same.
func (s Scenario) Key() string {
	keys := make([]string, len(s))
	for i, step := range s {
		keys[i] = step.Key()
	}
	return strings.Join(keys, "\n")
}

// Last is the step that a scenario leads up to.
func (s Scenario) Last() Step { return s[len(s)-1] }

// Reads says that no step should change anything.
func (s Scenario) Reads() bool {
	return !slices.ContainsFunc(s, func(step Step) bool { return !step.Reads() })
}
