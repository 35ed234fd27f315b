package explore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"reprobe/engine/host/launch"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
)

const (
	maxRequests = 100_000
	maxTime     = 15 * time.Minute
	// maxSuspects bounds the search for the request that killed the app without saying so.
	maxSuspects = 8
	// maxSpoilings bounds the restarts of an app that some request has broken for all others.
	maxSpoilings = 10
)

// sender keeps one scenario going for as long as the app allows, and starts the next when it must.
type sender struct {
	session *execute.Session
	// sources holds the step that gives each name. A new scenario takes those again that it needs.
	sources map[string]*source
	// prelude names the steps that every other rests on.
	prelude   []string
	sent      int
	spoilings int
}

func newSender() sender { return sender{sources: map[string]*source{}} }

// source is a step that gives a value or leaves a record, with the latest answer to it.
type source struct {
	step     scenario.Step
	exchange *execute.Exchange
}

func sourceOf(x *execute.Exchange) *source { return &source{x.Step, x} }

func (e *explorer) isCurrent(x *execute.Exchange) bool {
	return e.session != nil && x.Transcript == e.session.Transcript()
}

// capture gives the placeholder for a value in a source's answer.
func (e *explorer) capture(from *source, name, where string) string {
	if from.step.Capture[name] == "" {
		from.step, e.sources[name] = from.step.Capturing(name, where), from
		if e.isCurrent(from.exchange) {
			e.session.Capture(e.ctx, from.exchange, name, where)
		}
	}
	return scenario.Ref(name)
}

// send is the one door through which the exploration's requests go.
func (e *explorer) send(op *operation, step scenario.Step) *execute.Exchange {
	step = e.signWithKey(op, step)
	step.Intent.Route = op.row.Name()
	step.Intent.After = slices.Concat(e.prelude, step.Intent.After)
	for attempt := 0; ; attempt++ {
		isFresh := e.openSession()
		if e.stopped != "" {
			return e.skip(op, step, report.ReasonNotReached, e.stopped)
		}
		e.provide(step)
		if reason, detail := e.forbids(op.row, step.Fill(e.session.Transcript().Values)); reason != "" {
			return e.skip(op, step, reason, detail)
		}
		e.sent++
		x := e.session.Send(e.ctx, step)
		if attempt == 0 && e.renewKey(op, x) {
			continue
		}
		isLost := !e.session.Alive()
		if x.Limited() && !isFresh {
			e.executor.HitLimit("The app limited the rate of requests, and was restarted to reset the count.")
		}
		if isLost || !isFresh && (x.Limited() || e.lostLogin(x) || e.isSpoilt(x)) {
			op.restarts++
			e.endSession()
			if isWasted := x.Unsent != "" || !isLost; isWasted && attempt < 2 {
				continue
			}
		}
		e.note(op, x)
		return x
	}
}

// lostLogin says that an actor who was logged in no longer is, or can no longer get in.
func (e *explorer) lostLogin(x *execute.Exchange) bool {
	actor := x.Step.Actor()
	if actor != e.mainActor && actor != scenario.Other || scenario.IsAnonymous(actor) {
		logins := e.session.Transcript().Logins
		return x.Unsent != "" && len(logins) > 0 && logins[len(logins)-1].Limited()
	}
	if !x.RefusesLogin() || x.Status == 403 || x.Step.Intent.Varied || e.canary == nil || e.logouts == maxLogouts {
		return false
	}
	check := e.canary.Step
	check.As, check.Capture = actor, nil
	if !e.session.Send(e.ctx, check).RefusesLogin() {
		return false
	}
	e.logouts++
	return true
}

// isSpoilt says that an earlier request has left the app failing on all that it is asked, which would show nothing of any route.
func (e *explorer) isSpoilt(x *execute.Exchange) bool {
	if !x.Failed() || len(x.Handled) > 0 || e.spoilings == maxSpoilings || x.Transcript.Scenario().Reads() {
		return false
	}
	plain := e.where(func(op *operation) bool {
		return op.isWorthReading() && op.row.Name() != x.Route && len(op.accepted.Step.Uses()) == 0
	})
	for _, op := range firstOf(plain, 3) {
		if check := e.session.Send(e.ctx, repeated(op.accepted.Step)); check.Failed() && len(check.Handled) == 0 {
			e.spoilings++
			return true
		}
	}
	return false
}

// provide takes again, in this scenario, the steps of earlier ones that a step rests on.
func (e *explorer) provide(step scenario.Step) {
	for _, name := range step.Needs() {
		if from := e.sources[name]; from != nil && !e.isCurrent(from.exchange) {
			e.provide(from.step)
			from.exchange = e.session.Send(e.ctx, from.step)
		}
	}
}

func (e *explorer) skip(op *operation, step scenario.Step, reason report.Reason, detail string) *execute.Exchange {
	if r := op.row; r.forbidden == "" && r.skipped == "" && !step.Intent.Varied {
		r.skipped, r.detail = reason, detail
	}
	return &execute.Exchange{Step: step, Sent: step, Route: op.row.Name(), Unsent: reason.Meaning(), Miss: reason, MissDetail: detail}
}

// note files an exchange under its route.
func (e *explorer) note(op *operation, x *execute.Exchange) {
	r := op.row
	if x.Unsent != "" {
		return
	}
	// A read that only wrong values crash may yet show what a write has stored.
	if x.Failed() && !x.Step.Intent.Varied {
		op.failures++
	}
	r.exchanges = append(r.exchanges, x)
	e.notePace(op, x)
	// A route that is declared earlier may take a request, and its crash is then that route's.
	if x.Route != r.Name() {
		if i := slices.IndexFunc(e.rows, func(other *row) bool { return other.Name() == x.Route }); i >= 0 {
			e.rows[i].exchanges = append(e.rows[i].exchanges, x)
		}
	}
	news := fmt.Sprint(x.Failed(), x.Accepted(), x.Miss)
	if !r.told[news] && (x.Failed() || !x.Step.Intent.Varied) && (x.Miss == "" || !r.isLinkOnly()) {
		r.told[news] = true
		e.plan.OnRoute(r.state())
	}
	if x.Status/100 == 2 && len(x.Body) < 100_000 {
		e.plan.OnSecret(tokensIn(x)...)
	}
}

// openSession says whether it began a scenario in which nothing has been sent.
func (e *explorer) openSession() (isFresh bool) {
	switch {
	case e.stopped != "":
	case e.ctx.Err() != nil:
		e.stopped = e.ctx.Err().Error()
	case e.sent >= maxRequests:
		e.stop(fmt.Sprintf("Probing stopped after %d requests.", maxRequests))
	case time.Since(e.began) > maxTime:
		e.stop(fmt.Sprintf("Probing stopped after %s.", maxTime))
	case e.session != nil && e.session.Alive():
		return len(e.session.Transcript().Exchanges) == 0
	default:
		e.endSession()
		session, err := e.executor.Begin(e.ctx, e.plan.Version)
		if e.fail(err) {
			return false
		}
		e.session = session
		e.result.Transcripts = append(e.result.Transcripts, session.Transcript())
		return true
	}
	return false
}

// fail turns an app that will not boot again into the end of the exploration.
func (e *explorer) fail(err error) bool {
	if setupErr, is := errors.AsType[*launch.SetupError](err); is {
		e.stop("The app did not come back after a restart: " + setupErr.Cause)
	} else if err != nil {
		e.err, e.stopped = err, err.Error()
	}
	return err != nil
}

func (e *explorer) stop(why string) {
	e.stopped = why
	e.executor.HitLimit(why)
}

// endSession waits for the scenario's work to end. The next request starts from the checkpoint.
func (e *explorer) endSession() {
	if e.session == nil {
		return
	}
	transcript := e.session.End(e.ctx)
	e.reachedNewLines()
	e.session = nil
	if i := slices.IndexFunc(transcript.Exchanges, func(x *execute.Exchange) bool { return x.Unexplained }); i >= 0 {
		e.findKiller(transcript.Exchanges[i])
	}
}

// findKiller sends the latest requests one at a time, to see which of them kills the app.
func (e *explorer) findKiller(last *execute.Exchange) {
	steps := last.Transcript.Scenario()
	for position := last.Position; position > last.Position-maxSuspects && position >= 0; position-- {
		again, err := e.executor.Run(e.ctx, e.plan.Version, minimize.Select(steps, position), execute.Detail{})
		if e.fail(err) {
			return
		}
		if again.Last().Died {
			suspect := last.Transcript.Exchanges[position]
			last.Acquit()
			suspect.Died, suspect.Miss, suspect.Broken, suspect.Trace = true, "", again.Last().Broken, again.Last().Trace
			return
		}
	}
}

// reachedNewLines says that the requests since it was last asked ran code that none before them had.
// In Node.js that costs more than a request does, so it is asked only where the answer matters.
func (e *explorer) reachedNewLines() (isNew bool) {
	if e.session == nil {
		return false
	}
	for file, lines := range e.session.TakeLines(e.ctx) {
		if e.lines[file] == nil {
			e.lines[file] = map[int]bool{}
		}
		for _, line := range lines {
			isNew = isNew || !e.lines[file][line]
			e.lines[file][line] = true
		}
	}
	return isNew
}
