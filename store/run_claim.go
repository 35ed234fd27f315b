package store

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// ErrRunLost tells a worker to stop: its run was cancelled, deleted or given to another worker.
var ErrRunLost = errors.New("the run is no longer this worker's")

// Job is one worker's hold on a run, with all that it needs to do it.
type Job struct {
	Run     *Run
	Project *Project
	Git     GitCredentials
	// Secrets are environment variables for the app.
	Secrets map[string]string
	// Expectations are those approved in the dashboard, as a file.
	Expectations []byte
	// Recheck lists requests that crashed in earlier runs.
	Recheck []report.Recheck
	// Offers are the patches that incidents offer, by the run that verified each.
	Offers map[int64][]byte

	lastSeq int
}

// jobSteps fill in a Job.
func (s *Store) jobSteps() []func(tx *gorm.DB, job *Job) error {
	return []func(*gorm.DB, *Job) error{
		s.loadSecrets,
		loadRechecks,
		loadOffers,
		loadApprovedExpectations,
	}
}

func (s *Store) fillJob(tx *gorm.DB, job *Job) error {
	for _, step := range s.jobSteps() {
		if err := step(tx, job); err != nil {
			return err
		}
	}
	return nil
}

// ClaimRun takes a queued run for this worker, or gives ErrRunLost.
func (s *Store) ClaimRun(ctx context.Context, id int64) (*Job, error) {
	var job *Job
	err := s.transact(ctx, func(tx *gorm.DB) error {
		project, run, err := lockRun(tx, id)
		if err != nil || run.State != Queued {
			return err
		}
		claimed := &Job{Run: run, Project: project}
		if err := s.fillJob(tx, claimed); errors.Is(err, ErrWrongKey) {
			return s.finish(tx, project, run, Outcome{Error: err.Error()})
		} else if err != nil {
			return err
		}
		job = claimed
		return s.begin(tx, job)
	})
	if errors.Is(err, ErrNotFound) || err == nil && job == nil {
		return nil, ErrRunLost
	}
	return job, err
}

func (s *Store) begin(tx *gorm.DB, job *Job) error {
	now, run := s.Now(), job.Run
	run.State, run.StartedAt, run.Attempt = Running, &now, run.Attempt+1
	err := tx.Exec(
		"UPDATE runs SET state = ?, started_at = ?, attempt = ?, heartbeat_at = now() WHERE id = ?",
		run.State,
		now,
		run.Attempt,
		run.ID,
	).Error
	if err != nil {
		return err
	}
	if err := tx.Raw("SELECT coalesce(max(seq), 0) FROM run_events WHERE run_id = ?", run.ID).Scan(&job.lastSeq).Error; err != nil {
		return err
	}
	if run.Attempt > 1 {
		restart := report.Event{Kind: EventRestart, Text: "The run's worker stopped, so it begins again."}
		if err := insertEvents(tx, job, []RunEvent{{At: now, Event: restart}}); err != nil {
			return err
		}
		job.lastSeq++
	}
	return notifyRun(tx, run.ID)
}

// heldBy says whether the run is still that job's to write to.
func (r *Run) heldBy(job *Job) bool { return r.State == Running && r.Attempt == job.Run.Attempt }
