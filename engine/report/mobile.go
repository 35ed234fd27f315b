package report

import "fmt"

// Mobile is set on the report of a phone app, which has no routes. Each of its
// crashes has the app's id as Route, and what was being done as Request.
type Mobile struct {
	Platform Platform `json:"platform"`
	// App is the package name or bundle id.
	App    string `json:"app"`
	Device string `json:"device,omitempty"`
	// Log names the saved log that was read in place of a device.
	Log string `json:"log,omitempty"`
	// Exercised counts the events or deep links that the app really took, of those Planned.
	Exercised int `json:"exercised"`
	Planned   int `json:"planned"`
	// Seed makes the Android monkey send the same events again.
	Seed int64 `json:"seed,omitempty"`
	// Replay is a shell command that does again what led to the first crash.
	Replay string `json:"replay,omitempty"`
	// Screenshot is the path of a picture taken just after the first crash.
	Screenshot string `json:"screenshot,omitempty"`
}

// Platform is a phone's operating system.
type Platform string

// The platforms.
const (
	Android Platform = "android"
	IOS     Platform = "ios"
)

// NoPatchOffered is said wherever a backend's report would speak of its fix.
const NoPatchOffered = "no patch is offered, since Reprobe has only the built app"

func (m *Mobile) unit() string {
	if m.Platform == IOS {
		return "deep link"
	}
	return "event"
}

func (m *Mobile) scopeText() string {
	if m.Log != "" {
		return "read a saved log, exercised nothing"
	}
	return fmt.Sprintf("exercised with %d of %s", m.Exercised, Count(m.Planned, m.unit()))
}

func (m *Mobile) healthyCause() string {
	return fmt.Sprintf("Nothing crashed during %s.", Count(m.Exercised, m.unit()))
}

func (m *Mobile) unexercisedCause() string {
	if m.Log != "" {
		return fmt.Sprintf("The log holds no crash of %s, which shows nothing, since the app was not exercised.", m.App)
	}
	return fmt.Sprintf("The app was launched and took no %s, so the absence of a crash shows nothing.", m.unit())
}
