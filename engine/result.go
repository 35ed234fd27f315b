package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/secret"
)

// result stops the app and writes up the run.
func (r *run) result() *Result {
	rep := r.report
	if r.executor != nil {
		r.executor.Stop()
		rep.App.Start = r.app.Start()
		r.note(r.app.Notes()...)
		rep.Effort = report.Effort{Boots: r.app.Boots(), Requests: r.executor.Requests()}
		rep.Limits = appendNew(rep.Limits, r.executor.Limits()...)
		r.describeSurroundings()
	}
	if dropped := r.log.Dropped(); dropped > 0 {
		rep.Limits = append(
			rep.Limits,
			fmt.Sprintf("The app's log was too long, and %s from its middle were left out.", report.Count(dropped, "line")),
		)
	}
	rep.Routes, rep.Actors = r.routeTable(), r.actors()
	r.describeAccess()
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
		Recordings: secret.Masked(r.masker, r.recordings()),
	}
}

// routeTable keeps the source's routes when the app never served, so that the scope shows what was missed.
func (r *run) routeTable() []report.Route {
	if r.explored != nil {
		return r.explored.Routes()
	}
	return explore.Unsent(r.config, r.report.ReadOnly == "", r.declared)
}

// actors lists user, other and the owner's, and any spare account that a crash's steps use.
func (r *run) actors() []scenario.Actor {
	if r.executor == nil {
		return nil
	}
	actors := slices.DeleteFunc(r.executor.Actors(), func(actor scenario.Actor) bool {
		isSpare := scenario.Shown(actor.Name) != actor.Name && r.config.Actors[actor.Name] == nil
		return isSpare && !slices.ContainsFunc(r.findings, func(f crash.Finding) bool {
			return strings.Contains(f.Key(), `"`+actor.Name+`"`) || strings.Contains(f.Key(), "{{"+actor.Name+".")
		})
	})
	// A script that replays a crash must also send the config's headers that are for everybody.
	if shared := r.executor.Headers(); len(shared) > 0 {
		actors = append(actors, scenario.Actor{Name: scenario.Anonymous})
		for i, actor := range actors {
			actors[i].Headers = maps.Clone(shared)
			maps.Copy(actors[i].Headers, actor.Headers)
		}
	}
	return actors
}
