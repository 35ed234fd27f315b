package report

// Mobile is set on the report of a phone app, which has no routes.
type Mobile struct {
	Platform string `json:"platform"`
	// Exercised counts the events or deep links that the app really took.
	Exercised int `json:"exercised"`
}
