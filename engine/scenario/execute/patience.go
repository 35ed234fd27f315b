package execute

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/witness"
	"reprobe/engine/scenario"
)

const (
	// A stream is read for this long, and an event stream for less.
	streamPatience = 3 * time.Second
	eventPatience  = 200 * time.Millisecond
	// An answer that has been silent for less than this is still flowing.
	flowingGap = time.Second
	lookEvery  = 50 * time.Millisecond
)

var (
	streamTypes = regexp.MustCompile(`event-stream|ndjson|jsonl|json-seq|stream\+json|x-mixed-replace|^(audio|video)/`)
	// waitingWords name the routes that hold a request until there is news.
	waitingWords = strings.Fields(`poll longpoll polling wait watch listen subscribe sse stream tail`)
)

// ending is why Reprobe stopped waiting.
type ending int

const (
	keepWaiting ending = iota
	// neverCame is for an answer, or the end of one, that is not going to come.
	neverCame
	// onPurpose is for a long poll or a stream.
	onPurpose
)

// await waits until done is closed, or there is no use in waiting longer.
func (s *Session) await(x *Exchange, a *arrival, done <-chan struct{}) ending {
	sent, ticker := time.Now(), time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return keepWaiting
		case <-ticker.C:
			if end := a.judge(x, s.process.Witness.Trace(x.id), sent, s.executor.options.Timeout); end != keepWaiting {
				return end
			}
		}
	}
}

func (a *arrival) judge(x *Exchange, trace witness.Trace, sent time.Time, timeout time.Duration) ending {
	a.lock.Lock()
	defer a.lock.Unlock()
	began := a.status != 0
	switch {
	case trace.Progress == witness.Abandoned && (!began || time.Since(a.lastByte) > flowingGap):
		return neverCame
	case !began && time.Since(sent) < timeout:
		return keepWaiting
	case !began && waitsOnPurpose(x, trace):
		return onPurpose
	case !began:
		return neverCame
	}
	open, contentType := time.Since(a.began), a.header.Get("Content-Type")
	isStream := streamTypes.MatchString(contentType) || waitsOnPurpose(x, trace) || time.Since(a.lastByte) < min(flowingGap, timeout/2)
	switch {
	case strings.HasPrefix(contentType, eventsType) && open > eventPatience, isStream && open > min(streamPatience, timeout):
		return onPurpose
	case open > timeout:
		return neverCame
	}
	return keepWaiting
}

// waitsOnPurpose takes a route's name for it, where the app only keeps the request in a list.
func waitsOnPurpose(x *Exchange, trace witness.Trace) bool {
	hasFailed := slices.ContainsFunc(trace.Errors, func(e witness.Error) bool { return e.How == witness.Escaped && !e.Stray })
	if hasFailed || slices.ContainsFunc(trace.Connections, func(c witness.Connection) bool { return c.Failed() || c.Pending() }) {
		return false
	}
	reachedHandler := len(trace.Steps) == 0 || slices.ContainsFunc(trace.Steps, func(step witness.Step) bool { return step.Handler || step.Opaque })
	isNamed := x.Sent.HasSafeMethod() && scenario.FindWord(x.Sent.Path(), waitingWords...) != ""
	return trace.Progress == witness.Waiting || reachedHandler && isNamed
}
