package execute

import (
	"context"
	"slices"
)

// blame finds the request that killed the app, marks its Exchange, and ends the session.
func (s *Session) blame(ctx context.Context, last *Exchange) {
	defer s.stop()
	if last.Died && s.process.Settle(ctx) {
		// The app is alive, and only hung up on this request.
		last.hungUp = true
		s.readTrace(last)
		return
	}
	s.process.AwaitExit(ctx)
	guilty := last
	death, announced := s.process.Death()
	if i := slices.IndexFunc(s.sent, func(x *Exchange) bool { return announced && x.id == death.Request }); i >= 0 {
		guilty = s.sent[i]
	} else {
		last.Unexplained = len(s.sent) > 1
	}
	if guilty != last && last.Died {
		last.Acquit()
	}
	guilty.Died, guilty.Miss = true, ""
	s.readTrace(guilty)
	if announced && death.Request == "" {
		guilty.Trace.Errors = append(slices.Clip(guilty.Trace.Errors), death.Error)
	}
	if status := s.process.ExitStatus(); status != "" {
		guilty.Broken = status
	}
	s.blameSeal(guilty)
}

// Reject marks an answer as a refusal, where only a later one showed that it was.
func (x *Exchange) Reject() { x.rejected = true }

// Acquit takes the blame for a death off a request that only happened to be the last.
func (x *Exchange) Acquit() {
	x.Died, x.Unexplained, x.Broken = false, false, ""
	if x.Status == 0 {
		x.Unsent = "an earlier request had killed the app"
	}
}
