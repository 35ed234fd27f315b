package verify

// Observation is what an app answered, kept so that a later version can be held against it.
type Observation struct {
	// Booted is false, and Cause says why, when the app never served.
	Booted   bool       `json:"booted"`
	Cause    string     `json:"cause,omitempty"`
	Requests []Observed `json:"requests"`
}

// Observed is the answers of several boots to one request.
type Observed struct {
	Target  string   `json:"target"`
	Samples []Sample `json:"samples"`
}
