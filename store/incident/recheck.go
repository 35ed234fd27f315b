package incident

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// Rechecks lists the requests that a run must replay to resolve some incidents, each once.
func Rechecks(incidents []Incident) (rechecks []report.Recheck) {
	for _, incident := range incidents {
		for _, request := range incident.Evidence.Requests {
			i := indexOfRequest(rechecks, request.Recheck)
			if i < 0 {
				i, rechecks = len(rechecks), append(rechecks, request.Recheck)
			}
			rechecks[i].Intermittent = rechecks[i].Intermittent || incident.Intermittent
		}
	}
	for i := range rechecks {
		rechecks[i].Steps = StepsAsSent(rechecks[i].Steps)
	}
	return rechecks
}

func crashesIn(r *report.Report, request report.Recheck) bool {
	return slices.ContainsFunc(r.Crashes, func(c report.Crash) bool {
		return sameRequest(requestOf(c), request) || indexOfRequest(alsoRequests(c), request) >= 0
	})
}

// replayIn gives what a run's replay of the request is worth. A crash of that request outweighs it.
func (p PendingRequest) replayIn(r *report.Report) report.Recheck {
	if crashesIn(r, p.Recheck) {
		return report.Recheck{Result: report.RecheckCrashed}
	}
	i := indexOfRequest(r.Rechecks, p.Recheck)
	if i < 0 {
		return report.Recheck{}
	}
	replay := r.Rechecks[i]
	if replay.Result == report.RecheckCleared && p.lostItsRecord(replay.Status) && p.standIn(r) == nil {
		replay.Result = report.RecheckNotChecked
		replay.Detail = fmt.Sprintf(
			"it answered %d, so the code that crashed may not have run, and no other record of its route stood in for it",
			replay.Status,
		)
	}
	return replay
}

// lostItsRecord says that the answer may only mean that the record is gone, as when ids are new on each boot.
func (p PendingRequest) lostItsRecord(status int) bool {
	return !p.NoRecord && (status == http.StatusNotFound || status == http.StatusGone)
}

// standIn finds a request of the same route that did get a record. For an edge
// request it counts only if the run also sent made-up values along with that record.
func (p PendingRequest) standIn(r *report.Report) *report.Probe {
	if found := successes(r, p.Route); len(found) > 0 && (!p.Edge || r.Edges != nil) {
		return &found[0]
	}
	return nil
}

// RulesOutCrash says whether a run that lacks a crash of another run got a telling answer to its request.
// Without that, the crash's absence shows nothing.
func RulesOutCrash(r *report.Report, crash report.Crash) bool {
	request := requestOf(crash)
	p := PendingRequest{request, crash.Edge, namesNoRecord(request, crash.Edge)}
	if indexOfRequest(r.Rechecks, request) >= 0 {
		return p.replayIn(r).Result == report.RecheckCleared
	}
	answered := func(probe report.Probe) bool {
		return isProbeOf(probe, request) && probe.Result == report.ProbeAnswered && !p.lostItsRecord(probe.Status)
	}
	return slices.ContainsFunc(r.Routes, func(route report.Route) bool { return slices.ContainsFunc(route.Probes, answered) })
}

// recheck says what a run that did not see the incident shows of it, and why.
// It is the only way to report.RecheckCleared, and so to resolved.
func (i *Incident) recheck(r *report.Report) (report.RecheckResult, string) {
	switch {
	case r == nil:
		return report.RecheckNotChecked, "Reprobe could not finish the run."
	case !r.Served:
		return report.RecheckNotChecked, "The app did not start."
	case i.Kind == KindAnswer && i.Evidence.Check.Flow != "":
		return i.recheckFlow(r)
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
		case CheckFingerprint(check) != i.Fingerprint || check.Request != i.Evidence.Check.Request:
		case check.State != report.CheckHeld:
			return report.RecheckNotChecked, "The check could not be made: " + check.Message
		case crashesIn(r, report.Recheck{Request: check.Request}):
			return report.RecheckCrashed, check.Request + " crashes on the code as given."
		case expect.IsOpenAPICheck(check) && i.Evidence.Answered2xx && !succeeded(r, check):
			return report.RecheckNotChecked, check.Request + " no longer answers with a 2xx, so another part of the document was checked."
		default:
			return report.RecheckCleared, "The declared answer held again."
		}
	}
	if check := i.Evidence.Check; expect.IsOpenAPICheck(*check) {
		return report.RecheckNotChecked, "The run held no answer to " + check.Request + " against the OpenAPI document."
	}
	return report.RecheckNotChecked, "The check is no longer declared in this form, or the run did not get to it."
}

// recheckFlow clears a flow's incident only when the whole flow holds, with the check that broke still in it.
func (i *Incident) recheckFlow(r *report.Report) (report.RecheckResult, string) {
	broke, flow := i.Evidence.Check, flowNamed(r, i.Evidence.Check.Flow)
	switch {
	case flow == nil:
		return report.RecheckNotChecked, "No flow of this name is declared any more."
	case flow.State != report.CheckHeld:
		return report.RecheckNotChecked, "The flow could not be checked to its end."
	case !slices.ContainsFunc(r.Answers.Checks, func(c report.Check) bool { return c.ID == broke.ID }) && !expect.IsMissedCapture(*broke):
		return report.RecheckNotChecked, "The flow holds, but the check that broke is no longer declared in this form."
	default:
		return report.RecheckCleared, "Every step of the flow held again."
	}
}

func flowNamed(r *report.Report, name string) *report.Flow {
	if i := slices.IndexFunc(r.Answers.Flows, func(flow report.Flow) bool { return flow.Name == name }); i >= 0 {
		return &r.Answers.Flows[i]
	}
	return nil
}

func succeeded(r *report.Report, check report.Check) bool {
	return slices.ContainsFunc(successes(r, check.Route), func(p report.Probe) bool { return p.Request == check.Request })
}

func (i *Incident) recheckCrash(r *report.Report) (report.RecheckResult, string) {
	unchecked := ""
	for _, pending := range i.Evidence.Requests {
		switch replay := pending.replayIn(r); {
		case replay.Result == report.RecheckCrashed:
			return report.RecheckCrashed, pending.Label() + " still crashes, in another way."
		case replay.Result != report.RecheckCleared:
			why := cmp.Or(strings.TrimSuffix(replay.Detail, "."), "the run did not replay it")
			unchecked = cmp.Or(unchecked, fmt.Sprintf("%s: %s.", pending.Label(), why))
		case i.Intermittent && !replay.Intermittent:
			unchecked = cmp.Or(unchecked, pending.Label()+" crashes only sometimes, and was not replayed often enough.")
		}
	}
	if unchecked != "" {
		return report.RecheckNotChecked, unchecked
	}
	return report.RecheckCleared, howCleared(i.Evidence.Requests, r)
}

func howCleared(requests []PendingRequest, r *report.Report) string {
	first := requests[0]
	status := first.replayIn(r).Status
	text := fmt.Sprintf("Replayed %s on the code as given: the handler ran and answered %d.", first.Label(), status)
	if first.lostItsRecord(status) {
		other := first.standIn(r)
		text += fmt.Sprintf(" That may only mean that the record is gone, but %s answered %d.", other.Request, other.Status)
	}
	if len(requests) > 1 {
		text += " The run also cleared " + report.Count(len(requests)-1, "other request") + "."
	}
	return text
}
