package store

import (
	"context"
	"errors"
	"reflect"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"reprobe/engine/check/expect"
)

// FlowTrial is a flow that an owner tries on a fresh copy of the app, before saving it. It is no run, and decides nothing.
type FlowTrial struct {
	ID, ProjectID, UserID int64
	// Declaration is JSON.
	Declaration string
	State       RunState
	// Progress says what the worker is doing, or why the trial failed.
	Progress string
	Result   expect.FlowResult `gorm:"serializer:json"`
}

// TrialArgs is the queue's job for one trial.
type TrialArgs struct {
	TrialID int64 `json:"trial"`
}

// Kind names the job in the queue.
func (TrialArgs) Kind() string { return "flow-trial" }

// Flow gives the declaration that is tried.
func (t *FlowTrial) Flow() (*expect.Declaration, error) {
	return (&ExpectationDraft{Route: "the trial", Declaration: t.Declaration}).Parsed()
}

// StartTrial queues a trial in place of the user's last one in that project, whose worker then stops.
func (s *Store) StartTrial(ctx context.Context, projectID int64, by *User, flow *expect.Declaration) (*FlowTrial, error) {
	trial := &FlowTrial{ProjectID: projectID, UserID: by.ID, Declaration: storable(flow.JSON()), State: Queued, Progress: "Waiting for a worker"}
	return trial, s.transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Exec("DELETE FROM flow_trials WHERE project_id = ? AND user_id = ?", projectID, by.ID).Error; err != nil {
			return err
		}
		if err := tx.Create(trial).Error; err != nil {
			return err
		}
		_, err := s.insertJob(tx, TrialArgs{trial.ID}, &river.InsertOpts{Queue: RunQueue, MaxAttempts: 1})
		return err
	})
}

// FlowTrial finds one trial of a project. One whose worker has long been silent has failed.
func (s *Store) FlowTrial(ctx context.Context, projectID, id int64) (*FlowTrial, error) {
	err := s.db.WithContext(ctx).Exec(`UPDATE flow_trials SET state = ?, progress = 'Its worker stopped.'
		WHERE id = ? AND state = ? AND heartbeat_at < now() - interval '1 minute'`, Failed, id, Running).Error
	if err != nil {
		return nil, err
	}
	return take[FlowTrial](s.db.WithContext(ctx).Where("project_id = ? AND id = ?", projectID, id))
}

// ClaimTrial takes a queued trial, with the Job of a run of the main branch. It gives ErrRunLost for one that was replaced.
func (s *Store) ClaimTrial(ctx context.Context, id int64) (*FlowTrial, *Job, error) {
	trial, err := take[FlowTrial](s.db.WithContext(ctx).Where("id = ? AND state = ?", id, Queued))
	if errors.Is(err, ErrNotFound) {
		return nil, nil, ErrRunLost
	} else if err != nil {
		return nil, nil, err
	}
	project, err := s.Project(ctx, trial.ProjectID)
	if err != nil {
		return trial, nil, err
	}
	job := &Job{Project: project, Run: &Run{ProjectID: project.ID, Branch: project.Branch}}
	trial.State = Running
	return trial, job, errors.Join(s.loadSecrets(s.db.WithContext(ctx), job), s.UpdateTrial(ctx, *trial))
}

// UpdateTrial is also the worker's heartbeat. It gives ErrRunLost once the trial was replaced.
func (s *Store) UpdateTrial(ctx context.Context, trial FlowTrial) error {
	makeStorable(reflect.ValueOf(&trial))
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := affected(tx.Exec("UPDATE flow_trials SET heartbeat_at = now() WHERE id = ?", trial.ID)); errors.Is(err, ErrNotFound) {
			return ErrRunLost
		} else if err != nil {
			return err
		}
		return tx.Model(&trial).Select("state", "progress", "result").Updates(&trial).Error
	})
}
