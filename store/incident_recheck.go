package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// maxPendingRequests bounds what an incident replays, but for the first request of each route.
const maxPendingRequests = 20

// loadRechecks asks a run of the main branch to replay the requests of every crash that has not ended.
func loadRechecks(tx *gorm.DB, job *Job) error {
	if !job.Run.Main {
		return nil
	}
	var incidents []Incident
	err := tx.Select("intermittent", "evidence").
		Where("project_id = ? AND kind = ? AND state NOT IN ?", job.Project.ID, KindCrash, endedStates).
		Order("id").Find(&incidents).Error
	for _, incident := range incidents {
		for _, request := range incident.Evidence.Requests {
			i := indexOfRequest(job.Recheck, request)
			if i < 0 {
				i, job.Recheck = len(job.Recheck), append(job.Recheck, request)
			}
			job.Recheck[i].Intermittent = job.Recheck[i].Intermittent || incident.Intermittent
		}
	}
	return err
}

// indexOfRequest also compares headers, since without its header a request may not crash.
func indexOfRequest(list []report.Recheck, wanted report.Recheck) int {
	return slices.IndexFunc(list, func(r report.Recheck) bool {
		return r.Request == wanted.Request && maps.Equal(r.Headers, wanted.Headers)
	})
}

func crashingRequests(crashes []report.Crash) (requests []report.Recheck) {
	add := func(request report.Recheck) {
		if indexOfRequest(requests, request) < 0 {
			requests = append(requests, request)
		}
	}
	for _, crash := range crashes {
		add(report.Recheck{Request: crash.Request, Headers: crash.Headers, Route: crash.Route})
	}
	for _, crash := range crashes {
		for _, request := range crash.Also {
			add(report.Recheck{Request: request, Route: crash.Route})
		}
	}
	return requests
}

// pendingRequests gives the requests that crash now, and the earlier ones of
// other routes that this run did not clear: not reaching one proves nothing.
func pendingRequests(earlier []report.Recheck, crashes []report.Crash, r *report.Report) []report.Recheck {
	pending := crashingRequests(crashes)
	for _, old := range earlier {
		superseded := slices.ContainsFunc(crashes, func(c report.Crash) bool { return c.Route == old.Route })
		if !superseded && replayOf(r, old).Result != report.RecheckCleared {
			pending = append(pending, old)
		}
	}
	var kept []report.Recheck
	routes := map[string]bool{}
	for _, request := range pending {
		if len(kept) < maxPendingRequests || !routes[request.Route] {
			kept, routes[request.Route] = append(kept, request), true
		}
	}
	return kept
}

// replayOf gives what the run's replay of a request showed. A crash of that request outweighs it.
func replayOf(r *report.Report, request report.Recheck) report.Recheck {
	if indexOfRequest(crashingRequests(r.Crashes), request) >= 0 {
		return report.Recheck{Result: report.RecheckCrashed}
	}
	if i := indexOfRequest(r.Rechecks, request); i >= 0 {
		return r.Rechecks[i]
	}
	return report.Recheck{}
}

// recheck says what a run that did not see the incident shows of it, and why.
// It is the only way to report.RecheckCleared, and so to resolved.
func (i *Incident) recheck(r *report.Report) (report.RecheckResult, string) {
	switch {
	case r == nil:
		return report.RecheckNotChecked, "Reprobe could not finish the run."
	case !r.Served:
		return report.RecheckNotChecked, "The app did not start."
	case i.Kind == KindAnswer:
		return i.recheckAnswer(r)
	case i.Kind == KindMobile || len(i.Evidence.Requests) == 0:
		return report.RecheckNotChecked, "The run did not see this crash, but it has no request that could be replayed."
	default:
		return i.recheckCrash(r)
	}
}

func (i *Incident) recheckAnswer(r *report.Report) (report.RecheckResult, string) {
	for _, check := range r.Answers.Checks {
		switch {
		case CheckFingerprint(check) != i.Fingerprint:
		case check.State != report.CheckHeld:
			return report.RecheckNotChecked, "The check could not be made: " + check.Message
		case replayOf(r, report.Recheck{Request: check.Request}).Result == report.RecheckCrashed:
			return report.RecheckCrashed, check.Request + " crashes on the unpatched code."
		default:
			return report.RecheckCleared, "The declared answer held again."
		}
	}
	return report.RecheckNotChecked, "The check is no longer declared in this form, or the run did not get to it."
}

func (i *Incident) recheckCrash(r *report.Report) (report.RecheckResult, string) {
	var cleared []string
	unchecked := ""
	for _, pending := range i.Evidence.Requests {
		switch replay := replayOf(r, pending); {
		case replay.Result == report.RecheckCrashed:
			return report.RecheckCrashed, pending.Request + " still crashes, in another way."
		case replay.Result != report.RecheckCleared:
			why := cmp.Or(strings.TrimSuffix(replay.Detail, "."), "the run did not replay it")
			unchecked = cmp.Or(unchecked, fmt.Sprintf("%s: %s.", pending.Request, why))
		case i.Intermittent && !replay.Intermittent:
			unchecked = cmp.Or(unchecked, pending.Request+" crashes only sometimes, and was not replayed often enough.")
		default:
			cleared = append(cleared, pending.Request)
		}
	}
	if unchecked != "" {
		return report.RecheckNotChecked, unchecked
	}
	replayed := cleared[0]
	if len(cleared) > 1 {
		replayed += " and " + report.Count(len(cleared)-1, "other request")
	}
	return report.RecheckCleared, "Replayed " + replayed + " on the unpatched code: the handler ran and answered under 500."
}
