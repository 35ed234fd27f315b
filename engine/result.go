package engine

import (
	"fmt"
	"net"
	"strings"
	"time"

	"reprobe/engine/probe"
	"reprobe/engine/report"
	"reprobe/engine/secret"
)

// result stops the app and writes up the run.
func (r *run) result() *Result {
	rep := r.report
	if r.client != nil {
		r.client.Stop()
		r.masker.Add(r.client.Secrets()...)
		rep.App.Start = r.app.Start()
		r.note(r.app.Notes()...)
		rep.Effort = report.Effort{Boots: r.app.Boots(), Requests: r.client.Requests()}
		rep.Limits = appendNew(rep.Limits, r.client.Limits()...)
		rep.OutsideHosts = outside(r.client.Reached())
	}
	if dropped := r.log.Dropped(); dropped > 0 {
		rep.Limits = append(rep.Limits, fmt.Sprintf("The app's log was too long, and %s from its middle were left out.", report.Count(dropped, "line")))
	}
	rep.Routes = r.routeTable()
	for _, f := range r.findings {
		rep.Crashes = append(rep.Crashes, f.Crash)
	}
	for _, earlier := range r.options.Recheck[len(rep.Rechecks):] {
		earlier.Result, earlier.Detail = report.RecheckNotChecked, "the app could not be started"
		rep.Rechecks = append(rep.Rechecks, earlier)
	}
	rep.PatchVerified, rep.Patch = r.proof.Holds(), r.proof.Patch()
	rep.Effort.Millis = time.Since(r.began).Milliseconds()
	rep.Conclude()

	return &Result{
		Report: secret.Masked(r.masker, rep), Proof: r.proof, Log: r.masker.Text(r.log.Since(0)),
		Drafts: secret.Masked(r.masker, r.drafts), Expectations: r.checks.set.Source(),
	}
}

// routeTable keeps the source's routes when the app never served, so that the scope shows what was missed.
func (r *run) routeTable() []report.Route {
	if r.survey != nil {
		return r.survey.Routes()
	}
	return probe.Unfired(r.config, r.declared)
}

func outside(addresses []string) []string {
	var hosts []string
	for _, address := range addresses {
		host := address[:max(strings.LastIndex(address, ":"), 0)]
		if ip := net.ParseIP(host); host != "localhost" && host != "" && !ip.IsLoopback() && !ip.IsUnspecified() {
			hosts = append(hosts, address)
		}
	}
	return hosts
}
