package crash

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

const (
	// maxReplayed bounds the failures of one run that get boots of their own, and maxPerRoute those of a route that show no error.
	maxReplayed = 100
	maxPerRoute = 4
	// maxAlso bounds the further requests that a report lists for one cause.
	maxAlso = 8
)

// Reproduce adds the failures of these transcripts to the known findings, one finding
// for each cause. Failures that are the environment's fault are among those it returns.
func (e Examiner) Reproduce(
	ctx context.Context,
	transcripts []*execute.Transcript,
	known []Finding,
	announce func(request string),
) ([]Finding, error) {
	findings, replayed, began := slices.Clone(known), 0, time.Now()
	// Until it is replayed, a failure whose error the app caught is known only by its answer.
	byAnswer, unexplained := map[string]int{}, map[string][]int{}
	cleared := map[string]bool{}
	var undecided []Finding
	for _, x := range failures(transcripts) {
		seen := e.Diagnose(x)
		if x.Failure().Unconfirmed && cleared[answerKey(seen)] {
			x.Clear()
			continue
		}
		i, isKnown := byAnswer[answerKey(seen)]
		if earlier := unexplained[x.Route]; !isKnown && seen.Error.Type == "" && !x.Failure().Unconfirmed && len(earlier) == maxPerRoute {
			i, isKnown = earlier[0], true
		}
		if !isKnown && seen.Error.Type != "" {
			i = indexOfCause(findings, seen)
			isKnown = i >= 0
		}
		if !isKnown && seen.Environment == "" {
			found := seen
			left := minimize.Patience
			// Only a replay can tell whether a sign has an error behind it.
			if e.Time > 0 && !x.Failure().Unconfirmed {
				left = min(left, e.Time-time.Since(began))
			}
			if replayed < maxReplayed && !e.Shared[sharedKey(seen)] && (left > 0 || seen.Error.Type == "") {
				replayed++
				announce(x.Sent.String())
				var err error
				if found, err = e.replay(ctx, seen, findings, left); err != nil {
					return nil, err
				}
			} else {
				found.Crash.Steps = ownSteps(x)
			}
			if found.Undecided {
				undecided = append(undecided, found)
			}
			if found.cleared || found.Undecided {
				cleared[answerKey(seen)] = true
				x.Clear()
				continue
			}
			if i = indexOfCause(findings, found); i < 0 {
				i, findings = len(findings), append(findings, found)
			} else {
				findings[i].join(x)
			}
			if byAnswer[answerKey(seen)] = i; seen.Error.Type == "" {
				unexplained[x.Route] = append(unexplained[x.Route], i)
			}
		} else if seen.Environment != "" {
			i, findings = len(findings), append(findings, seen)
		} else {
			findings[i].join(x)
		}
		x.Environment = findings[i].Environment != ""
	}
	return append(findings, undecided...), nil
}

// Crashes names the failures of these transcripts whose errors were seen, for another version's Shared.
func (e Examiner) Crashes(transcripts []*execute.Transcript) map[string]bool {
	crashes := map[string]bool{}
	for _, x := range failures(transcripts) {
		if seen := e.Diagnose(x); seen.Error.Type != "" && seen.Error.Status < 500 && !x.Failure().Unconfirmed {
			crashes[sharedKey(seen)] = true
		}
	}
	return crashes
}

func sharedKey(f Finding) string { return f.Crash.Fingerprint + " " + routes.Shape(f.Crash.Route) }

// failures lists those of requests that were meant to be valid first, since such a one shows a cause best,
// and then those that rest on the fewest others.
func failures(transcripts []*execute.Transcript) []*execute.Exchange {
	var valid, varied []*execute.Exchange
	for _, t := range transcripts {
		for _, x := range t.Exchanges {
			switch {
			case !x.Failed():
			case x.Step.Intent.Varied:
				varied = append(varied, x)
			default:
				valid = append(valid, x)
			}
		}
	}
	lengths := map[*execute.Exchange]int{}
	for _, x := range varied {
		lengths[x] = len(ownSteps(x))
	}
	slices.SortStableFunc(varied, func(a, b *execute.Exchange) int { return lengths[a] - lengths[b] })
	return append(valid, varied...)
}

var changingText = regexp.MustCompile(`\w*\d\w*|\\"[^"\\]*\\"|'[^']*'`)

func answerKey(f Finding) string {
	if f.Error.Type != "" {
		return f.Crash.Fingerprint
	}
	body := f.Exchange.Body
	return fmt.Sprint(f.Crash.Fingerprint, f.Crash.Status, changingText.ReplaceAllString(string(body[:min(len(body), 300)]), ""))
}

func indexOfCause(findings []Finding, f Finding) int {
	return slices.IndexFunc(findings, func(known Finding) bool { return known.Environment == "" && f.Environment == "" && known.SameCause(f) })
}

// join adds another failure of the same cause.
func (f *Finding) join(x *execute.Exchange) {
	c := &f.Crash
	f.Also = append(f.Also, x)
	request := strings.TrimPrefix(x.Sent.String(), "GET ")
	isOwn := x.Route == c.Route && x.Sent.Method != "GET" || x.Sent.Method == c.Method && x.Target() == c.Request
	if !isOwn && len(c.Also) < maxAlso && len(request) < 200 && !slices.Contains(c.Also, request) &&
		(x.Sent.Method == "GET" || !slices.Contains(c.AlsoAt, x.Route)) {
		c.Also = append(c.Also, request)
	}
	if x.Route != c.Route && !slices.Contains(c.AlsoAt, x.Route) {
		c.AlsoAt = append(c.AlsoAt, x.Route)
	}
}
