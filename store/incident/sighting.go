package incident

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/prose"
	"reprobe/engine/report"
)

const (
	maxFingerprint = 200
	maxTitle       = 300
	maxHeadline    = 100
)

type identity struct {
	kind        Kind
	fingerprint string
}

func (i *Incident) key() identity { return identity{i.Kind, i.Fingerprint} }

// sighting is all that one run saw of one incident: crashes, or a check.
type sighting struct {
	identity
	crashes []report.Crash
	check   *report.Check
}

func sightings(r *report.Report) []sighting {
	if r == nil {
		return nil
	}
	kind := KindCrash
	if r.Mobile != nil {
		kind = KindMobile
	}
	var found []sighting
	place := map[identity]int{}
	at := func(key identity) *sighting {
		if _, known := place[key]; !known {
			place[key], found = len(found), append(found, sighting{identity: key})
		}
		return &found[place[key]]
	}
	for _, crash := range r.Crashes {
		s := at(identity{kind, CrashFingerprint(crash)})
		s.crashes = append(s.crashes, crash)
	}
	for _, check := range r.Answers.Checks {
		if check.State == report.CheckBroken {
			s := at(identity{KindAnswer, CheckFingerprint(check)})
			s.check = cmp.Or(s.check, &check)
		}
	}
	return found
}

// Fingerprints lists those of the incidents that a report shows.
func Fingerprints(r *report.Report) []string {
	fingerprints := []string{}
	for _, s := range sightings(r) {
		fingerprints = append(fingerprints, s.fingerprint)
	}
	return fingerprints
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
	if expect.IsOpenAPICheck(check) && check.Route != "" {
		return usableFingerprint("", "openapi", check.Route)
	}
	return usableFingerprint(check.ID, check.Request, check.Message)
}

// usableFingerprint stands in for one that an uploaded report left out or made too long to index.
func usableFingerprint(given string, otherwise ...string) string {
	if given != "" && len(given) <= maxFingerprint {
		return given
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(given, strings.Join(otherwise, "\n")))))
}

// describe copies the run's evidence into the incident.
func (i *Incident) describe(s sighting, r *report.Report) {
	if s.check != nil {
		i.Title, i.Route, i.Location = title(s.check.Message), cmp.Or(s.check.Route, s.check.Request), s.check.Origin
		i.Evidence.Check, i.Evidence.Answered2xx = s.check, succeeded(r, *s.check)
		i.Evidence.Flow = flowNamed(r, s.check.Flow)
		return
	}
	crash := s.crashes[0]
	i.Title, i.Route, i.Location = title(cmp.Or(crash.Error, crash.Cause)), crash.Route, crash.At
	i.Intermittent = i.Intermittent || slices.ContainsFunc(s.crashes, func(c report.Crash) bool { return c.Intermittent })
	i.Evidence.Crash, i.Evidence.Actors, i.Evidence.Language = &crash, r.Actors, r.App.Language
	i.Evidence.Requests = pendingRequests(i.Evidence.Requests, s.crashes, r)
	i.Evidence.Candidates = slices.DeleteFunc(slices.Clone(r.Candidates), func(c report.Candidate) bool {
		return c.Fingerprint != crash.Fingerprint
	})
}

// fixed says that the run's verified patch mends every crash of the sighting.
func (s sighting) fixed() bool {
	return len(s.crashes) > 0 && !slices.ContainsFunc(s.crashes, func(c report.Crash) bool { return !c.Fixed })
}

// title keeps both ends, since a database's error quotes its query first and gives the reason last.
func title(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return cmp.Or(prose.CutMiddle(line, maxTitle), "No message")
}
