package explore

import (
	"cmp"
	"fmt"
	"time"

	"reprobe/engine/scenario/execute"
)

// DefaultTime is how long an exploration takes at most, if using each route once leaves time to spare.
const DefaultTime = 2 * time.Minute

// slowAnswer is how long a read must take, twice in a row, to be left out of the reads that follow each write.
const slowAnswer = time.Second

func (e *explorer) allTime() time.Duration { return cmp.Or(e.plan.Config.Timeouts.Probe, DefaultTime) }

// experimentsEnd gives the experiments what is left of the time, and at least a third of it.
func (e *explorer) experimentsEnd() time.Time {
	return time.Now().Add(max(e.allTime()-time.Since(e.began), e.allTime()/3))
}

// noteLateness marks an app so slow that using each route once took all the time. It is spared the sweeps that no clock bounds.
func (e *explorer) noteLateness() {
	if e.isLate = time.Since(e.began) > e.allTime(); e.isLate {
		e.executor.HitLimit("Using each route took all the time, so routes were not read once more, nor after removals; raise `timeouts.probe`.")
	}
}

// mostTries is fewer once the time is up, since each route is still to be used.
func (e *explorer) mostTries() int {
	if time.Since(e.began) < e.allTime() {
		return maxTries
	}
	return maxTries / 4
}

func (e *explorer) outOfTime(what string, left int) {
	e.executor.HitLimit(fmt.Sprintf("Time ran out for %s at %d of the routes; raise `timeouts.probe` to go on.", what, left))
}

func (e *explorer) notePace(op *operation, x *execute.Exchange) {
	if x.Took < slowAnswer {
		op.slowAnswers = 0
	} else if op.slowAnswers++; op.isSlow() && op.role == reads {
		e.executor.HitLimit(op.row.Name() + " is slow, and so was read less often.")
	}
}

func (op *operation) isSlow() bool { return op.slowAnswers >= 2 }
