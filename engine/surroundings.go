package engine

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"reprobe/engine/host/seal"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

// weighRefusals doubts a run in which a route failed for want of a service. One that wanted an outside host only counts against coverage.
func (r *run) weighRefusals() {
	var addresses []string
	failed := map[string][]*execute.Exchange{}
	for _, transcript := range r.explored.Transcripts {
		for _, x := range transcript.Exchanges {
			i := slices.IndexFunc(x.Refused, func(refusal seal.Refusal) bool { return refusal.Local })
			if i >= 0 && x.Miss == report.ReasonNeedsNetwork {
				address := x.Refused[i].Address
				addresses, failed[address] = appendNew(addresses, address), append(failed[address], x)
			}
		}
	}
	for _, address := range addresses {
		r.doubt(
			report.DoubtEnvironment,
			fmt.Sprintf("%s failed because the app's environment is not ready: it needs a service at %s, which Reprobe cannot supply.",
				whose(failed[address]), address),
		)
		r.report.Help = appendNew(r.report.Help, r.plan.Advice("ECONNREFUSED "+address)...)
	}
	for _, missing := range r.app.MissingServices() {
		r.doubt(report.DoubtEnvironment, missing.Cause)
		r.report.Help = appendNew(r.report.Help, missing.Help...)
	}
}

// describeSurroundings records what the app was given, what it reached and what it was refused.
func (r *run) describeSurroundings() {
	rep := r.report
	r.masker.Add(r.plan.ServiceSecrets()...)
	rep.Services = r.app.Services()
	for _, refusal := range r.app.Refusals() {
		rep.BlockedHosts = appendNew(rep.BlockedHosts, refusal.Address)
	}
	for _, address := range r.executor.Reached() {
		host, _, _ := net.SplitHostPort(address)
		ip := net.ParseIP(host)
		isAllowed := !rep.App.Sealed || slices.ContainsFunc(r.config.Network.AllowHosts, func(allowed string) bool {
			return allowed == address || strings.HasSuffix(host, strings.TrimPrefix(allowed, "*"))
		})
		if isAllowed && host != "localhost" && host != "" && !ip.IsLoopback() && !ip.IsUnspecified() {
			rep.OutsideHosts = append(rep.OutsideHosts, address)
		}
	}
}
