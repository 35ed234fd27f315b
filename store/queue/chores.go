package queue

import (
	"context"
	"errors"
	"time"
)

const (
	choreInterval = 5 * time.Second
	pruneInterval = time.Hour
)

// doChores needs no leader, since each chore is safe to do twice at once.
func doChores(ctx context.Context, o Options) {
	var pruned time.Time
	// After an outage, workers get one interval to be heard from again.
	wasAway := true
	for {
		err := errors.Join(o.Store.StartDueRuns(ctx), o.Store.EndMutes(ctx))
		if !wasAway {
			rescued, failure := o.Store.RescueRuns(ctx, o.WorkerTimeout)
			for _, id := range rescued {
				o.Logger.Warn("took a run from a silent worker", "run", id)
			}
			err = errors.Join(err, failure, o.Store.RescueComparisons(ctx, o.WorkerTimeout))
		}
		if err == nil && time.Since(pruned) > pruneInterval {
			pruned, err = time.Now(), o.Store.Prune(ctx, o.RetentionDays)
		}
		if err != nil && ctx.Err() == nil {
			o.Logger.Warn("a chore failed, and will be tried again", "error", err)
		}
		wasAway = err != nil && o.Store.Ping(ctx) != nil
		if !pause(ctx, min(choreInterval, o.WorkerTimeout/2)) {
			return
		}
	}
}
