package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// Outcome is what a run leaves.
type Outcome struct {
	// Report is nil when Reprobe could not finish, and Error then says why.
	Report *report.Report
	Error  string
	Log    string
	// Declared is the app's own expectations file, and nil when the run did not look for it.
	Declared   *expect.Source
	Drafts     []expect.Draft
	Recordings []expect.Recording
	Audit      AuditOutcome
	// StaleOffers are the keys of the Job's Offers that do not apply to the run's code.
	StaleOffers []int64

	cancelled bool
}

// finished is a run that has just ended, as the finishing steps see it.
type finished struct {
	Project *Project
	Run     *Run
	Outcome
	Now time.Time
}

// finishSteps are called once for every run that ends, however it ends, in the
// transaction that ends it and with the project locked.
func (s *Store) finishSteps() []func(tx *gorm.DB, f *finished) error {
	return []func(*gorm.DB, *finished) error{
		learnDefaultBranch,
		saveDrafts,
		saveRecordings,
		saveAudit,
		s.announceUnverifiable,
		s.recordHistory,
		withdrawOffers,
	}
}

// FinishRun records the outcome, or gives ErrRunLost and records nothing.
func (s *Store) FinishRun(ctx context.Context, job *Job, outcome Outcome) error {
	return s.changeHeldRun(ctx, job, func(tx *gorm.DB, project *Project, run *Run) error {
		return s.finish(tx, project, run, outcome)
	})
}

func (s *Store) changeHeldRun(ctx context.Context, job *Job, change func(*gorm.DB, *Project, *Run) error) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		project, run, err := lockRun(tx, job.Run.ID)
		if errors.Is(err, ErrNotFound) || err == nil && !run.heldBy(job) {
			return ErrRunLost
		}
		if err != nil {
			return err
		}
		return change(tx, project, run)
	})
}

// CancelRun ends a run now, unless it has ended. Its worker stops at its next heartbeat.
func (s *Store) CancelRun(ctx context.Context, id int64, by *User) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		project, run, err := lockRun(tx, id)
		if err != nil || run.State.Ended() {
			return err
		}
		return s.finish(tx, project, run, Outcome{cancelled: true, Error: by.Name + " cancelled the run."})
	})
}

// finish is the only place where a run ends. The caller holds both locks.
func (s *Store) finish(tx *gorm.DB, project *Project, run *Run, outcome Outcome) error {
	now := s.Now()
	row, err := outcome.row(run.ID, now)
	if err != nil {
		return err
	}
	run.summarise(outcome)
	run.FinishedAt = &now
	if err := tx.Save(run).Error; err != nil {
		return err
	}
	if err := tx.Create(row).Error; err != nil {
		return err
	}
	f := &finished{Project: project, Run: run, Outcome: outcome, Now: now}
	for _, step := range s.finishSteps() {
		if err := step(tx, f); err != nil {
			return err
		}
	}
	return notifyRun(tx, run.ID)
}

// row makes the outcome fit to be stored, and works its verdict out afresh.
func (o *Outcome) row(runID int64, now time.Time) (*runReport, error) {
	row := &runReport{RunID: runID, CreatedAt: now}
	var patch string
	if o.Report != nil {
		// A copy, so that a caller who tries again still has its report as it was.
		o.Report = new(*o.Report)
		o.Report.Doubts = slices.Clone(o.Report.Doubts)
		o.Report.Conclude()
		patch = o.Report.Patch
	}
	makeStorable(reflect.ValueOf(o))
	row.Log = o.Log
	if o.Report == nil {
		return row, nil
	}
	if patch != o.Report.Patch {
		row.Patch = []byte(patch)
	}
	encoded, err := json.Marshal(o.Report)
	row.Report = new(string(encoded))
	return row, err
}

func (r *Run) summarise(outcome Outcome) {
	found := outcome.Report
	if found == nil {
		r.State, r.Cause = Failed, cmp.Or(outcome.Error, "The run left no report.")
		if outcome.cancelled {
			r.State = Cancelled
		}
		return
	}
	r.State, r.Verdict, r.Cause = Done, found.Verdict, found.Cause
	r.Branch, r.Commit = cmp.Or(r.Branch, found.App.Branch), found.App.Commit
	r.Discovered, r.Probed = found.Scope.Discovered, found.Scope.Probed
	r.Crashes, r.FixedCrashes = len(found.Crashes), len(found.Crashes)-len(found.RemainingCrashes)
	r.Declared, r.StatusOnly = found.Answers.Declared, len(found.Answers.StatusOnly)
	r.PatchVerified, r.Mobile = found.PatchVerified, found.Mobile != nil
}

// learnDefaultBranch notes which branch the server's own runs get, to tell uploads of it from others.
func learnDefaultBranch(tx *gorm.DB, f *finished) error {
	if f.Report == nil || !f.Run.Main || f.Run.Uploaded() || f.Project.Branch != "" || f.Project.DefaultBranch == f.Report.App.Branch {
		return nil
	}
	return tx.Model(f.Project).Update("default_branch", f.Report.App.Branch).Error
}
