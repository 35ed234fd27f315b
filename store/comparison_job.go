package store

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/report/comparison"
)

// maxComparisonAttempts is how often one begins before it is blamed for its workers' silence.
const maxComparisonAttempts = 3

// ComparisonJob is one worker's hold on a comparison, with all that it needs to do it.
type ComparisonJob struct {
	Comparison *Comparison
	Project    *Project
	Git        GitCredentials
	// Config and Secrets are the project's, and empty for a fork.
	Config       string
	Secrets      map[string]string
	Expectations []byte
	// Fingerprint names the crash that a bisection follows.
	Fingerprint string
}

// ComparisonOutcome holds a Report or a Bisection, or else the Error for which there is neither.
type ComparisonOutcome struct {
	Report    *comparison.Report
	Bisection *comparison.Bisection
	Error     string
}

// ClaimComparison takes a queued comparison for this worker, or gives ErrRunLost.
func (s *Store) ClaimComparison(ctx context.Context, id int64) (job *ComparisonJob, err error) {
	err = s.changeComparison(ctx, id, func(tx *gorm.DB, c *Comparison) error {
		if c.State != Queued {
			return ErrRunLost
		}
		claimed, err := s.comparisonJob(tx, c)
		if errors.Is(err, ErrWrongKey) {
			s.endComparison(c, Failed, err.Error())
			return nil
		} else if err != nil {
			return err
		}
		job, c.State, c.Attempt, c.Progress = claimed, Running, c.Attempt+1, nil
		return tx.Exec("UPDATE comparisons SET heartbeat_at = now() WHERE id = ?", id).Error
	})
	if errors.Is(err, ErrNotFound) || err == nil && job == nil {
		return nil, ErrRunLost
	}
	return job, err
}

func (s *Store) comparisonJob(tx *gorm.DB, c *Comparison) (*ComparisonJob, error) {
	project, err := take[Project](tx.Where("id = ?", c.ProjectID))
	if err != nil {
		return nil, err
	}
	own := &Job{Run: &Run{}, Project: project}
	if err := errors.Join(s.loadSecrets(tx, own), loadApprovedExpectations(tx, own)); err != nil {
		return nil, err
	}
	job := &ComparisonJob{Comparison: c, Project: project, Git: own.Git, Expectations: own.Expectations}
	if !c.Fork {
		job.Config, job.Secrets = project.Config, own.Secrets
	}
	if c.IncidentID != nil {
		err = tx.Raw("SELECT fingerprint FROM incidents WHERE id = ?", *c.IncidentID).Scan(&job.Fingerprint).Error
	}
	return job, err
}

// RecordComparisonProgress is the worker's heartbeat. It gives ErrRunLost once the comparison is no longer that job's.
func (s *Store) RecordComparisonProgress(ctx context.Context, job *ComparisonJob, steps []string) error {
	makeStorable(reflect.ValueOf(&steps))
	encoded, err := json.Marshal(steps)
	if err != nil {
		return err
	}
	err = affected(
		s.db.WithContext(ctx).Exec("UPDATE comparisons SET progress = ?, heartbeat_at = now() WHERE id = ? AND attempt = ? AND state = 'running'",
			string(encoded), job.Comparison.ID, job.Comparison.Attempt),
	)
	if errors.Is(err, ErrNotFound) {
		return ErrRunLost
	}
	return err
}

func (s *Store) changeHeldComparison(ctx context.Context, job *ComparisonJob, change func(*gorm.DB, *Comparison) error) error {
	err := s.changeComparison(ctx, job.Comparison.ID, func(tx *gorm.DB, c *Comparison) error {
		if c.State != Running || c.Attempt != job.Comparison.Attempt {
			return ErrRunLost
		}
		return change(tx, c)
	})
	if errors.Is(err, ErrNotFound) {
		return ErrRunLost
	}
	return err
}

// FinishComparison records the outcome, or gives ErrRunLost. What owners accepted at a pull request's earlier commits stays accepted.
func (s *Store) FinishComparison(ctx context.Context, job *ComparisonJob, outcome ComparisonOutcome) error {
	makeStorable(reflect.ValueOf(&outcome))
	return s.changeHeldComparison(ctx, job, func(tx *gorm.DB, c *Comparison) error {
		switch c.Report, c.Bisection, c.Progress = outcome.Report, outcome.Bisection, nil; {
		case c.Bisection != nil:
			s.endComparison(c, Done, c.Bisection.Cause)
			c.Outcome = string(c.Bisection.Outcome)
		case c.Report == nil:
			s.endComparison(c, Failed, outcome.Error)
		default:
			earlier, err := take[Comparison](comparisonsOf(tx, c.ProjectID).Select("accepted").
				Where("pull = ? AND pull <> 0 AND state = 'done'", c.Pull).Order("id DESC"))
			if err == nil {
				c.Accepted = earlier.Accepted
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
			for id, reason := range c.Accepted {
				c.Report.Accept(id, reason)
			}
			s.endComparison(c, Done, "")
			c.conclude()
		}
		return nil
	})
}

// ReleaseComparison hands a comparison back to the queue, for a worker that is shutting down.
func (s *Store) ReleaseComparison(ctx context.Context, job *ComparisonJob) error {
	return s.changeHeldComparison(ctx, job, s.queueComparison)
}

// RescueComparisons takes comparisons from workers that have been silent for that long.
func (s *Store) RescueComparisons(ctx context.Context, silence time.Duration) error {
	var silent []Comparison
	err := s.db.WithContext(ctx).Select("id", "attempt").
		Where("state = 'running' AND heartbeat_at < now() - make_interval(secs => ?)", silence.Seconds()).Find(&silent).Error
	for _, held := range silent {
		failure := s.changeHeldComparison(ctx, &ComparisonJob{Comparison: &held}, func(tx *gorm.DB, c *Comparison) error {
			if c.Attempt < maxComparisonAttempts {
				return s.queueComparison(tx, c)
			}
			s.endComparison(c, Failed, "Its worker stopped each time that it was begun.")
			return nil
		})
		if !errors.Is(failure, ErrRunLost) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
