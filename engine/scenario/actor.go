package scenario

import "strings"

// The actors that every run may have. An owner can name more.
const (
	// Anonymous sends no login, and of the config's headers none that is a credential.
	Anonymous = "anonymous"
	User      = "user"
	Other     = "other"
	// Guest begins the name of one more anonymous actor, with cookies of their own: guest2.
	Guest = "guest"
)

// Actor is somebody who sends requests. Each has cookies of their own.
//
// The names of an actor's values and captures begin with the actor's own, as in
// {{user.email}}, and any step may use them.
type Actor struct {
	Name string `json:"name"`
	// Values are known from the start, such as "user.email" and "user.password".
	Values map[string]any `json:"values,omitempty"`
	// Steps sign up and log in. They are sent before the actor's first request in a scenario.
	Steps Scenario `json:"steps,omitempty"`
	// Headers go with each request once Steps are done: "Authorization": "Bearer {{user.token}}".
	Headers map[string]string `json:"headers,omitempty"`
}

// IsAnonymous says that the actor of that name has no login.
func IsAnonymous(name string) bool {
	return name == Anonymous || strings.TrimRight(name, "0123456789") == Guest
}

// Shown gives a spare account or a guest the name of the actor that it stands in for.
func Shown(name string) string {
	switch {
	case IsAnonymous(name):
		return Anonymous
	case strings.TrimRight(name, "0123456789") == User:
		return User
	default:
		return name
	}
}
