package api

import (
	"cmp"

	"reprobe/engine/report"
)

// Report is a stored report as programs get it. One that was stored before
// runs were sealed does not say that it was unsealed, nor that it accepted nothing.
func Report(r *report.Report) any {
	if r == nil || r.TellsOfSeal() {
		return r
	}
	// A field with no value hides the one of its name that lies deeper.
	type app struct {
		report.App
		Sealed *bool `json:"sealed,omitempty"`
	}
	type route struct {
		report.Route
		Accepted bool `json:"accepted,omitempty"`
	}
	document := struct {
		report.Report
		Scope        scopeDocument    `json:"scope"`
		App          app              `json:"app"`
		Routes       []route          `json:"routes"`
		BlockedHosts []string         `json:"blockedHosts,omitempty"`
		Services     []report.Service `json:"services,omitempty"`
	}{Report: *r, Scope: scopeDocument(r.Scope), App: app{App: r.App}, Routes: []route{}, BlockedHosts: r.BlockedHosts, Services: r.Services}
	for _, known := range r.Routes {
		document.Routes = append(document.Routes, route{known, known.Accepted})
	}
	for _, crashes := range [][]report.Crash{r.Crashes, r.RemainingCrashes} {
		for i := 0; i < len(crashes) && r.Mobile == nil; i++ {
			crashes[i].Method = cmp.Or(crashes[i].Method, "GET")
		}
	}
	return document
}

// scopeDocument is a scope whose count of accepted routes may be unknown.
type scopeDocument struct {
	Discovered int `json:"discovered"`
	Probed     int `json:"probed"`
	Accepted   int `json:"accepted,omitempty"`
}
