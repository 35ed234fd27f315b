package store

import (
	"context"
	"time"

	"gorm.io/gorm"
)

// UploadRun records a run that happened elsewhere. Its verdict is worked out
// again from its facts, and only unchanged code of the main branch counts as Main.
func (s *Store) UploadRun(ctx context.Context, projectID int64, by *User, outcome Outcome) (*Run, error) {
	if outcome.Report == nil {
		return nil, invalid("report", "The report is missing.")
	}
	app := outcome.Report.App
	branch, err := cleanBranch(app.Branch)
	if err != nil {
		return nil, err
	}
	took := time.Duration(min(max(outcome.Report.Effort.Millis, 0), (24*time.Hour).Milliseconds())) * time.Millisecond
	started := s.Now().Add(-took)
	run := &Run{ProjectID: projectID, State: Running, Trigger: ByUpload, StartedBy: by.Ref(), Branch: branch, StartedAt: &started}
	return run, s.transact(ctx, func(tx *gorm.DB) error {
		project, err := lockProject(tx, projectID)
		if err != nil {
			return err
		}
		// Code from no repository can only be compared with a project that has no branches either.
		unversioned := branch == "" && app.Commit == "" && (!project.IsGit() || outcome.Report.Mobile != nil)
		run.Main = unversioned || project.isMain(branch) && !app.Dirty
		if err := tx.Create(run).Error; err != nil {
			return err
		}
		return s.finish(tx, project, run, outcome)
	})
}

// RemoteJob gives what a run elsewhere needs from the project: no secret is among it.
func (s *Store) RemoteJob(ctx context.Context, project *Project) (*Job, error) {
	job := &Job{Project: project, Run: &Run{ProjectID: project.ID, Trigger: ByUpload, Main: true}}
	return job, s.fillJob(s.db.WithContext(ctx), job)
}
