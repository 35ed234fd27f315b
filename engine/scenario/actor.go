package scenario

// The actors that every run may have. An owner can name more.
const (
	// Anonymous sends no login, and of the config's headers none that is a credential.
	Anonymous = "anonymous"
	User      = "user"
	Other     = "other"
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
