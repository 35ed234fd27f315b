package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/report"
)

const (
	maxFingerprint = 200
	maxTitle       = 300
	maxHeadline    = 100
)

type incidentKey struct {
	kind        IncidentKind
	fingerprint string
}

func (i *Incident) key() incidentKey { return incidentKey{i.Kind, i.Fingerprint} }

// finding is all that one run saw of one incident: crashes, or a check.
type finding struct {
	incidentKey
	crashes []report.Crash
	check   *report.Check
}

func findings(r *report.Report) []finding {
	if r == nil {
		return nil
	}
	kind := KindCrash
	if r.Mobile != nil {
		kind = KindMobile
	}
	var found []finding
	place := map[incidentKey]int{}
	at := func(key incidentKey) *finding {
		if _, known := place[key]; !known {
			place[key], found = len(found), append(found, finding{incidentKey: key})
		}
		return &found[place[key]]
	}
	for _, crash := range r.Crashes {
		f := at(incidentKey{kind, CrashFingerprint(crash)})
		f.crashes = append(f.crashes, crash)
	}
	for _, check := range r.Answers.Checks {
		if check.State == report.CheckBroken {
			f := at(incidentKey{KindAnswer, CheckFingerprint(check)})
			f.check = cmp.Or(f.check, &check)
		}
	}
	return found
}

// CrashFingerprint is the fingerprint of the incident that a crash belongs to.
func CrashFingerprint(crash report.Crash) string {
	return usableFingerprint(crash.Fingerprint, crash.Route, crash.Error)
}

// CheckFingerprint is the fingerprint of the incident that a check has when it breaks.
// The OpenAPI checks of a route share one, or else ids that differ in each run would each open an incident.
// So do the checks of a flow.
func CheckFingerprint(check report.Check) string {
	if check.Flow != "" {
		return usableFingerprint("", "flow", check.Flow)
	}
	if IsOpenAPICheck(check) && check.Route != "" {
		return usableFingerprint("", "openapi", check.Route)
	}
	return usableFingerprint(check.ID, check.Request, check.Message)
}

// IsOpenAPICheck tells an answer held against the app's OpenAPI document from a check that an owner declared.
func IsOpenAPICheck(check report.Check) bool {
	return strings.HasPrefix(check.Message, check.Request+": OpenAPI: ")
}

// usableFingerprint stands in for one that an uploaded report left out or made too long to index.
func usableFingerprint(given string, otherwise ...string) string {
	if given != "" && len(given) <= maxFingerprint {
		return given
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(given, strings.Join(otherwise, "\n")))))
}

// describe copies the run's evidence into the incident.
func (i *Incident) describe(f finding, r *report.Report) {
	if f.check != nil {
		i.Title, i.Route, i.Location = title(f.check.Message), cmp.Or(f.check.Route, f.check.Request), f.check.Origin
		i.Evidence.Check, i.Evidence.Answered2xx = f.check, succeeded(r, *f.check)
		i.Evidence.Flow = flowNamed(r, f.check.Flow)
		return
	}
	crash := f.crashes[0]
	i.Title, i.Route, i.Location = title(cmp.Or(crash.Error, crash.Cause)), crash.Route, crash.At
	i.Intermittent = i.Intermittent || slices.ContainsFunc(f.crashes, func(c report.Crash) bool { return c.Intermittent })
	i.Evidence.Crash, i.Evidence.Actors, i.Evidence.Language = &crash, r.Actors, r.App.Language
	i.Evidence.Requests = pendingRequests(i.Evidence.Requests, f.crashes, r)
	i.Evidence.Candidates = slices.DeleteFunc(slices.Clone(r.Candidates), func(c report.Candidate) bool {
		return c.Fingerprint != crash.Fingerprint
	})
}

// fixed says that the run's verified patch mends every crash of the finding.
func (f finding) fixed() bool {
	return len(f.crashes) > 0 && !slices.ContainsFunc(f.crashes, func(c report.Crash) bool { return !c.Fixed })
}

// title keeps both ends, since a database's error quotes its query first and gives the reason last.
func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return cmp.Or(prose.CutMiddle(line, maxTitle), "No message")
}
