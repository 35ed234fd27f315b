package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// maxWorkersLost keeps an app that kills its worker from killing them all in turn.
const maxWorkersLost = 3

// abandoned matches a run whose worker has gone silent, or died between taking its job and claiming it.
const abandoned = `state IN ('queued', 'running') AND CASE state
	WHEN 'running' THEN heartbeat_at < now() - make_interval(secs => @silence)
	ELSE NOT EXISTS (SELECT FROM river_job job WHERE job.id = job_id AND job.finalized_at IS NULL
		AND (job.state <> 'running' OR job.attempted_at > now() - make_interval(secs => @silence)))
	END`

// RescueRuns queues again, or ends as an error, each run whose worker has been
// silent for that long. Any number of processes may call it at once.
func (s *Store) RescueRuns(ctx context.Context, silence time.Duration) (rescued []int64, err error) {
	arguments := map[string]any{"silence": silence.Seconds()}
	var suspects []int64
	if err := s.db.WithContext(ctx).Model(&Run{}).Where(abandoned, arguments).Pluck("id", &suspects).Error; err != nil {
		return nil, err
	}
	for _, id := range suspects {
		failure := s.transact(ctx, func(tx *gorm.DB) error {
			project, _, err := lockRun(tx, id)
			if err != nil {
				return err
			}
			run, err := take[Run](tx.Where("id = ?", id).Where(abandoned, arguments))
			if err != nil {
				return err
			}
			return s.rescue(tx, project, run)
		})
		if failure == nil {
			rescued = append(rescued, id)
		} else if !errors.Is(failure, ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	return rescued, err
}

func (s *Store) rescue(tx *gorm.DB, project *Project, run *Run) error {
	run.WorkersLost++
	if run.WorkersLost >= maxWorkersLost {
		cause := fmt.Sprintf("The run's worker stopped answering %d times. It may have been killed for want of memory; see its log.", run.WorkersLost)
		return s.finish(tx, project, run, Outcome{Error: cause})
	}
	if err := tx.Model(run).Update("workers_lost", run.WorkersLost).Error; err != nil {
		return err
	}
	return s.queueRun(tx, run.ID, usualPriority)
}

// ReleaseRun hands a run back to the queue, for a worker that is shutting down.
func (s *Store) ReleaseRun(ctx context.Context, job *Job) error {
	return s.changeHeldRun(ctx, job, func(tx *gorm.DB, _ *Project, run *Run) error { return s.queueRun(tx, run.ID, usualPriority) })
}
