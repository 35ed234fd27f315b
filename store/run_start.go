package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"gorm.io/gorm"
)

// RunQueue is the job queue that holds runs, apart from the quick jobs that must not wait for them.
const RunQueue = "runs"

// The queue takes the lowest number first, so that what somebody waits for goes ahead.
const (
	usualPriority     = river.PriorityDefault
	samplePriority    = 2
	bisectionPriority = 4
)

// RunArgs is the queue's job for one run.
type RunArgs struct {
	RunID int64 `json:"run"`
}

// Kind names the job in the queue.
func (RunArgs) Kind() string { return "run" }

// RunRequest asks for a run.
type RunRequest struct {
	Trigger Trigger
	// By is nil when no person asked.
	By *User
	// Branch is empty for the project's main branch.
	Branch string

	// priority is usualPriority unless it is set.
	priority int
}

// StartRun queues a run. A schedule or a push adds none while the same branch is
// already waiting, and gives that run, which will see the new code too.
func (s *Store) StartRun(ctx context.Context, projectID int64, request RunRequest) (run *Run, err error) {
	err = s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, projectID)
		if err == nil {
			run, err = s.startRun(tx, project, request)
		}
		return err
	})
	return run, err
}

func (s *Store) startRun(tx *gorm.DB, project *Project, request RunRequest) (*Run, error) {
	branch, err := cleanBranch(request.Branch)
	if err != nil {
		return nil, err
	}
	if branch != "" && !project.IsGit() {
		return nil, invalid("branch", "This project is a folder, which is run as it stands; only a git URL has branches to choose from.")
	}
	run := &Run{
		ProjectID: project.ID,
		State:     Queued,
		Trigger:   request.Trigger,
		StartedBy: request.By.Ref(),
		Main:      branch == "" || project.IsMain(branch),
	}
	// A folder is on whichever branch its run finds there.
	if project.IsGit() {
		run.Branch = cmp.Or(branch, project.Branch)
	}
	if run.Trigger == BySchedule || run.Trigger == ByPush {
		waiting, err := take[Run](tx.Where("project_id = ? AND state = 'queued' AND branch = ?", project.ID, run.Branch))
		if !errors.Is(err, ErrNotFound) {
			return waiting, err
		}
	}
	if err := tx.Create(run).Error; err != nil {
		return nil, err
	}
	return run, s.queueRun(tx, run.ID, cmp.Or(request.priority, usualPriority))
}

// queueRun puts a run in the queue, in the transaction that decided to.
func (s *Store) queueRun(tx *gorm.DB, runID int64, priority int) error {
	job, err := s.insertJob(tx, RunArgs{runID}, &river.InsertOpts{Queue: RunQueue, MaxAttempts: 3, Priority: priority})
	if err != nil {
		return err
	}
	if err := tx.Exec("UPDATE runs SET state = 'queued', job_id = ? WHERE id = ?", job.Job.ID, runID).Error; err != nil {
		return err
	}
	return notifyRun(tx, runID)
}

func (s *Store) insertJob(tx *gorm.DB, args river.JobArgs, options *river.InsertOpts) (*rivertype.JobInsertResult, error) {
	inner, ok := tx.Statement.ConnPool.(*sql.Tx)
	if !ok {
		return nil, errors.New("a job must be queued inside a transaction")
	}
	return s.jobs.InsertTx(tx.Statement.Context, inner, args, options)
}
