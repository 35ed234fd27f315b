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

// experimentsEnd gives the experiments what is left of the time, and at least a third of it.
func (e *explorer) experimentsEnd() time.Time {
	all := cmp.Or(e.plan.Config.Timeouts.Probe, DefaultTime)
	return time.Now().Add(max(all-time.Since(e.began), all/3))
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
