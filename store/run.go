package store

import (
	"context"
	"encoding/json"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"reprobe/engine/report"
)

// RunState is where a run stands.
type RunState string

// The states of a run. Only a Done run has a verdict.
const (
	Queued    RunState = "queued"
	Running   RunState = "running"
	Done      RunState = "done"
	Cancelled RunState = "cancelled"
	// Failed is a run that Reprobe could not finish. It says nothing about the app.
	Failed RunState = "error"
)

// Ended says that the state will not change again.
func (s RunState) Ended() bool { return s != Queued && s != Running }

// Trigger is what started a run.
type Trigger string

// The triggers of a run.
const (
	ByButton   Trigger = "button"
	BySchedule Trigger = "schedule"
	ByPush     Trigger = "push"
	ByAPI      Trigger = "api"
	ByUpload   Trigger = "upload"
	ByDemo     Trigger = "demo"
)

// Run is the summary of one run. Its report, log and events are kept apart.
type Run struct {
	ID        int64
	ProjectID int64
	State     RunState
	Trigger   Trigger
	StartedBy *int64
	Branch    string
	Commit    string `gorm:"column:commit_hash"`
	// Main says that it ran the project's main branch, or its folder.
	Main    bool
	Verdict report.Verdict
	// Cause is the verdict's cause, or why the run did not finish.
	Cause         string
	Discovered    int
	Probed        int
	Crashes       int
	FixedCrashes  int
	Declared      int
	StatusOnly    int
	PatchVerified bool
	Mobile        bool
	// Attempt counts the workers that have taken the run. Only the latest may write to it.
	Attempt int
	// WorkersLost counts those of them that died.
	WorkersLost int
	CreatedAt   time.Time
	StartedAt   *time.Time
	FinishedAt  *time.Time
}

// Scope is how much of the app the verdict speaks for.
func (r *Run) Scope() report.Scope { return report.Scope{Discovered: r.Discovered, Probed: r.Probed} }

// Uploaded says that the run happened elsewhere, and this server only received its report.
func (r *Run) Uploaded() bool { return r.Trigger == ByUpload }

type runReport struct {
	RunID     int64
	Report    *string
	Patch     []byte
	Log       string
	CreatedAt time.Time
}

// Run finds one run.
func (s *Store) Run(ctx context.Context, id int64) (*Run, error) {
	return take[Run](s.db.WithContext(ctx).Where("id = ?", id))
}

// RunsBefore lists a project's runs, the newest first, from below an id; 0 means from the newest.
func (s *Store) RunsBefore(ctx context.Context, projectID, before int64, limit int) (runs []Run, err error) {
	query := s.db.WithContext(ctx).Where("project_id = ?", projectID)
	if before > 0 {
		query = query.Where("id < ?", before)
	}
	err = query.Order("id DESC").Limit(limit).Find(&runs).Error
	return runs, err
}

// Report gives a run's report. It is ErrNotFound unless the run is Done, and after retention.
func (s *Store) Report(ctx context.Context, runID int64) (*report.Report, error) {
	row, err := take[runReport](s.db.WithContext(ctx).Select("report", "patch").Where("run_id = ? AND report IS NOT NULL", runID))
	if err != nil {
		return nil, err
	}
	var r report.Report
	if err := json.Unmarshal([]byte(*row.Report), &r); err != nil {
		return nil, err
	}
	if len(row.Patch) > 0 {
		r.Patch = string(row.Patch)
	}
	return &r, nil
}

// Log gives what the app printed. It is ErrNotFound before the run ends, and after retention.
func (s *Store) Log(ctx context.Context, runID int64) (string, error) {
	row, err := take[runReport](s.db.WithContext(ctx).Select("log").Where("run_id = ?", runID))
	if err != nil {
		return "", err
	}
	return row.Log, nil
}

// lockRun locks a run, after its project.
func lockRun(tx *gorm.DB, id int64) (*Project, *Run, error) {
	run, err := take[Run](tx.Select("project_id").Where("id = ?", id))
	if err != nil {
		return nil, nil, err
	}
	project, err := lockProject(tx, run.ProjectID)
	if err != nil {
		return nil, nil, err
	}
	run, err = take[Run](tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}).Where("id = ?", id))
	return project, run, err
}
