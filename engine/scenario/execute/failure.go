package execute

import (
	"bytes"
	"net/http"
	"slices"

	"reprobe/engine/check/stack"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

// Failure is how an exchange is a crash. Its Kind is empty for one that is none.
type Failure struct {
	Kind report.CrashKind
	// Error is the exception that makes it one, where the answer alone would not.
	Error witness.Error
	// Unconfirmed says that it rests on a sign in the answer, and stands only if a replay
	// with Detail.Caught shows an error behind that.
	Unconfirmed bool
}

// crashChecks are all the ways to crash. The first that is sure counts.
var crashChecks = []func(*Exchange) Failure{
	(*Exchange).hang,
	(*Exchange).death,
	(*Exchange).serverError,
	(*Exchange).unfinishedAnswer,
	(*Exchange).escapedError,
	(*Exchange).mistakeInAnswer,
	(*Exchange).mistakeForAnswer,
	(*Exchange).backgroundError,
}

// Failure says how the exchange is a crash, unless its environment is to blame.
// An error in the background shows only once the session has ended.
func (x *Exchange) Failure() Failure {
	if x.StoppedBySeal() {
		return Failure{}
	}
	var suspected Failure
	for _, check := range crashChecks {
		if failure := check(x); failure.Unconfirmed {
			suspected = failure
		} else if failure.Kind != "" {
			return failure
		}
	}
	return suspected
}

// Failed says that the exchange has a Failure.
func (x *Exchange) Failed() bool { return x.Failure().Kind != "" }

// Clear is for an Unconfirmed failure that a replay did not bear out.
func (x *Exchange) Clear() {
	x.cleared = true
	x.classifyUnavailable()
}

// ShowsSameSign says that two answers are suspect for the same reason, though a page's tokens differ each time.
func (x *Exchange) ShowsSameSign(other *Exchange) bool {
	return x.Status == other.Status && (bytes.Equal(x.Body, other.Body) || x.readsLikeMistake && other.readsLikeMistake)
}

func failureIf(holds bool, kind report.CrashKind) Failure {
	if !holds {
		return Failure{}
	}
	return Failure{Kind: kind}
}

func (x *Exchange) hang() Failure {
	return failureIf(x.Hung && x.Miss != report.ReasonStillWaiting, report.CrashHang)
}

func (x *Exchange) death() Failure { return failureIf(x.Died, report.CrashExit) }

func (x *Exchange) unfinishedAnswer() Failure { return failureIf(x.Unfinished, report.CrashUnfinished) }

// serverError is any 5xx, but for one that the app chose or the owner declared, with no exception behind it.
func (x *Exchange) serverError() Failure {
	switch {
	case x.Status < 500 || x.Limited() || x.isDisguisedRefusal():
		return Failure{}
	case !x.Declared && !saysUnavailable(x.Status), x.hasExceptionBehind():
		return Failure{Kind: report.CrashStatus}
	case !x.Declared && len(x.Unreachable) > 0:
		// A service that is down is the environment's fault, and no choice of the app's.
		return Failure{Kind: report.CrashStatus}
	}
	return x.suspicion(report.CrashStatus)
}

func saysUnavailable(status int) bool {
	return status == http.StatusNotImplemented || status == http.StatusServiceUnavailable
}

// hasExceptionBehind does not count one that is only the app's way to send that status.
func (x *Exchange) hasExceptionBehind() bool {
	if !x.Trace.Arrived {
		return len(stack.Printed(x.Log)) > 0
	}
	for _, e := range x.Trace.Errors {
		isChosen := e.Status == x.Status || e.Deliberate && saysUnavailable(x.Status) && !isGeneric(e)
		hasCause := e.Cause != nil && !e.Cause.Deliberate
		if e.How == witness.Escaped && !e.Unhandled && !x.Trace.HandlerBeganAfter(e) && (!isChosen || hasCause) {
			return true
		}
	}
	e, found := x.CaughtError()
	return found && !e.Deliberate && e.Status != x.Status && !e.Recovered
}

// escapedError is one that left the handler, for which an error handler then sent something under 500.
func (x *Exchange) escapedError() Failure {
	for _, e := range x.Trace.Errors {
		if x.Status != 0 && x.Status < 500 && x.decidedAnswer(e) && !x.isRefusal(e) {
			return Failure{Kind: report.CrashHidden, Error: e}
		}
	}
	return Failure{}
}

// decidedAnswer says that an error escaped in time for an error handler to answer in the handler's place.
func (x *Exchange) decidedAnswer(e witness.Error) bool {
	return e.How == witness.Escaped && !e.Late && !e.Unhandled && !e.Stray && !x.Trace.HandlerBeganAfter(e) && !x.isSealsDoing(e)
}

// mistakeInAnswer is a programming error whose own message is sent, on a request that was meant to be valid.
func (x *Exchange) mistakeInAnswer() Failure {
	if x.Step.Intent.Varied || x.Status == 0 || x.Status >= 500 {
		return Failure{}
	}
	for _, seen := range x.Trace.Errors {
		for e := &seen; e != nil; e = e.Cause {
			if x.isOwnMistake(*e) && x.Quotes(*e) && !x.expected(*e) {
				return Failure{Kind: report.CrashHidden, Error: *e}
			}
		}
	}
	if x.readsLikeMistake {
		return x.suspicion(report.CrashHidden)
	}
	return Failure{}
}

// mistakeForAnswer is a programming error that the app caught and did not get over: its JSON breaks off,
// or a request with nothing to refuse gets a 200 that is empty or says that it failed.
func (x *Exchange) mistakeForAnswer() Failure {
	isEmpty := len(x.Body) == 0 && x.Sent.Method == http.MethodGet && !x.Truncated
	hasNoAnswer := x.cutShort || (isEmpty || x.saysFailed) && !x.asksLogin && !x.takesInput()
	if x.Status != http.StatusOK || !hasNoAnswer {
		return Failure{}
	}
	if e, found := x.CaughtError(); found && isMistake(e) && !e.Expected && !e.Recovered && (x.cutShort || !e.Late) {
		return Failure{Kind: report.CrashHidden, Error: e}
	}
	return x.suspicion(report.CrashHidden)
}

// suspicion is for an answer that only its caught errors can explain, if those are yet to be seen.
func (x *Exchange) suspicion(kind report.CrashKind) Failure {
	if !x.Trace.Arrived || x.watched || x.cleared {
		return Failure{}
	}
	return Failure{Kind: kind, Unconfirmed: true}
}

// backgroundError is one after the answer, or in a thread, task or promise that nothing waited for.
func (x *Exchange) backgroundError() Failure {
	if !x.settled {
		return Failure{}
	}
	i := slices.IndexFunc(x.Trace.Errors, func(e witness.Error) bool {
		switch {
		case e.How != witness.Escaped || !e.Late && !e.Unhandled && !e.Stray || x.isSealsDoing(e):
			return false
		case e.Stray:
			return isMistake(e)
		case (x.Truncated || x.Hung || !e.Unhandled) && !isMistake(e) && clientLeft.MatchString(e.Title()):
			return false
		case e.Unhandled:
			return true
		}
		// Some frameworks raise an error once more after their error handler has answered for it.
		return !asksForRefusal(e) && (x.Status < 400 || !x.isRefusal(e)) && (x.Status < 500 || isMistake(e))
	})
	if i < 0 {
		return Failure{}
	}
	return Failure{Kind: report.CrashBackground, Error: x.Trace.Errors[i]}
}
