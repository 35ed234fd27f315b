package crash

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/launch"
	"reprobe/engine/probe"
	"reprobe/engine/report"
)

const (
	// A replay on the same process is cheap, so there are enough to unmask a
	// crash that comes by chance; each death or hang costs a boot.
	maxReplays   = 10
	minReplays   = 3
	bootReplays  = 2
	replayBudget = time.Second
	// maxReplayed bounds the requests of one run that get a boot of their own.
	maxReplayed = 50
	// A limiter that says nothing of itself is only suspected after this many requests.
	limiterFloor = 10
)

// Replay fires a request alone at a fresh boot, and then again several times.
// It stops early when done says so of an answer.
func Replay(ctx context.Context, client *probe.Client, r probe.Request, done func(*probe.Answer) bool) ([]*probe.Answer, error) {
	first, err := client.Alone(ctx, r)
	if err == nil && first.Status == http.StatusNotFound && !first.Failed() && !done(first) && r.FollowID() {
		first, err = client.Alone(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return ReplayMore(ctx, client, r, []*probe.Answer{first}, done)
}

// ReplayMore adds replays on the running app to those already made.
func ReplayMore(ctx context.Context, client *probe.Client, r probe.Request, answers []*probe.Answer, done func(*probe.Answer) bool) ([]*probe.Answer, error) {
	for began := time.Now(); len(answers) < maxReplays; {
		last := answers[len(answers)-1]
		if done(last) || (last.Hung || last.Died) && len(answers) >= bootReplays || len(answers) >= minReplays && time.Since(began) > replayBudget {
			break
		}
		a, err := client.Repeat(ctx, r, false)
		if err == nil && a.Limited() {
			if len(answers) >= minReplays {
				break
			}
			a, err = client.Alone(ctx, r)
		}
		if err != nil {
			return answers, err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

// Reproduce replays each failure among the answers. What it returns are
// crashes, and failures that are the environment's fault.
func (e Examiner) Reproduce(ctx context.Context, answers []*probe.Answer, announce func(request string)) ([]Finding, error) {
	var findings []Finding
	replayed := 0
	for position, a := range answers {
		if !a.Failed() {
			continue
		}
		finding := e.Diagnose(a)
		if finding.Environment == "" && !joinEdge(findings, finding) {
			if replayed++; replayed <= maxReplayed {
				announce(a.Target)
				var err error
				if finding, err = e.replay(ctx, finding, position); err != nil {
					return nil, err
				}
			}
			if a.Failed() && (finding.Environment != "" || !joinEdge(findings, finding)) {
				findings = append(findings, finding)
			}
		} else if finding.Environment != "" {
			findings = append(findings, finding)
		}
		a.Environment = finding.Environment != ""
	}
	return findings, nil
}

// joinEdge adds a made-up request to the finding that has its cause, if there is one.
func joinEdge(findings []Finding, edge Finding) bool {
	i := slices.IndexFunc(findings, func(f Finding) bool { return f.Environment == "" && f.Crash.Fingerprint == edge.Crash.Fingerprint })
	if !edge.Crash.Edge || i < 0 {
		return false
	}
	findings[i].Crash.Also = append(findings[i].Crash.Also, edge.Crash.Request)
	findings[i].Also = append(findings[i].Also, edge.Request)
	return true
}

func (e Examiner) replay(ctx context.Context, seen Finding, position int) (Finding, error) {
	replays, err := Replay(ctx, e.Client, seen.Request, func(a *probe.Answer) bool { return a.Failed() && e.Diagnose(a).Environment != "" })
	var obstacle *launch.Obstacle
	if err != nil && !errors.As(err, &obstacle) {
		return seen, err
	}
	failures := slices.DeleteFunc(slices.Clone(replays), func(a *probe.Answer) bool { return !a.Failed() })
	if len(replays) > 0 && len(failures) == 0 && position >= limiterFloor && turnedAwayAtTheDoor(seen) {
		// Our own earlier requests did this, as they do to a rate limiter.
		*seen.Answer = *replays[0]
		return seen, nil
	}
	finding := seen
	if len(failures) > 0 {
		finding = e.Diagnose(failures[0])
		// The replay's id differs in an app that makes new ones at each boot.
		finding.Crash.Cause = strings.Replace(finding.Crash.Cause, finding.Crash.Request, seen.Crash.Request, 1)
		finding.Request, finding.Crash.Request, finding.Crash.Curl = seen.Request, seen.Crash.Request, seen.Crash.Curl
	}
	c := &finding.Crash
	c.Replays, c.Reproduced = len(replays), len(failures)
	if c.Intermittent = c.Reproduced < c.Replays; c.Intermittent {
		c.Cause += fmt.Sprintf(" It is intermittent: it came back in %d of %s.", c.Reproduced, report.Count(c.Replays, "replay"))
	}
	return finding, nil
}

// turnedAwayAtTheDoor says that middleware answered with a 5xx ahead of any route, and not by a mistake in its code.
func turnedAwayAtTheDoor(f Finding) bool {
	a := f.Answer
	return f.Crash.Kind == report.CrashStatus && len(a.Trace.Steps) > 0 && len(a.Matched) == 0 && !IsCodeError(f.Error)
}

// Dependable says that the unpatched app crashed on every replay, without which no fix can be verified.
func (f Finding) Dependable() bool { return f.Crash.Replays > 0 && !f.Crash.Intermittent }
