package service

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

// restDelay is how long a process must have had no run before it gives memory back.
const restDelay = 5 * time.Second

// rest gives back the memory of starting up and of runs, since a server is idle far longer than it is busy.
type rest struct {
	runs  atomic.Int64
	timer *time.Timer
}

func newRest() *rest {
	r := &rest{}
	r.timer = time.AfterFunc(restDelay, func() {
		if r.runs.Load() == 0 {
			debug.FreeOSMemory()
			releaseProgramPages()
		}
	})
	return r
}

// interrupt marks a run, until the function that it returns is called.
func (r *rest) interrupt() (resume func()) {
	r.runs.Add(1)
	return func() {
		r.runs.Add(-1)
		r.timer.Reset(restDelay)
	}
}
