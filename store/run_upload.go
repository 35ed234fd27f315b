package store

import (
	"context"
	"math"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// UploadRun records a run that happened elsewhere. Its verdict is worked out
// again from its facts, and only unchanged code of the main branch counts as Main.
func (s *Store) UploadRun(ctx context.Context, projectID int64, by *User, outcome Outcome) (*Run, error) {
	if err := checkUpload(outcome.Report); err != nil {
		return nil, err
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
		run.Main = unversioned || project.IsMain(branch) && !app.Dirty
		if err := tx.Create(run).Error; err != nil {
			return err
		}
		return s.finish(tx, project, run, outcome)
	})
}

// checkUpload refuses a report that no run could have made.
func checkUpload(r *report.Report) error {
	const longestIdentifier = 200
	switch {
	case r == nil:
		return invalid("report", "The report is missing.")
	case r.Schema != report.Schema:
		return invalid("report", "The report has schema %d, and this server reads schema %d.", r.Schema, report.Schema)
	case len(r.App.Commit) > longestIdentifier:
		return invalid("report", "The report's commit is no commit.")
	}
	if err := checkUploadSize(r); err != nil {
		return err
	}
	for _, crash := range r.Crashes {
		if crash.Fingerprint == "" || len(crash.Fingerprint) > longestIdentifier {
			return invalid("report", "Each crash needs a fingerprint of at most %d bytes.", longestIdentifier)
		}
	}
	listed := map[report.CheckState]int{}
	for _, check := range r.Answers.Checks {
		listed[check.State]++
	}
	answers := r.Answers
	if min(answers.Declared, answers.Held) < 0 || max(answers.Declared, answers.Held, answers.Broken, answers.Unchecked) > math.MaxInt32 ||
		answers.Broken < listed[report.CheckBroken] || answers.Unchecked < listed[report.CheckUnchecked] {
		return invalid("report", "The report's counts of answers do not agree with its checks.")
	}
	return nil
}

func checkUploadSize(r *report.Report) error {
	crashing := len(r.Crashes)
	for _, crash := range r.Crashes {
		crashing += len(crash.Also)
	}
	for _, list := range []struct {
		what        string
		count, most int
	}{
		{"routes", max(len(r.Routes), len(r.Answers.StatusOnly)), 10_000},
		{"checks", len(r.Answers.Checks), 50_000},
		{"crashes", len(r.Crashes), 1_000},
		{"crashing requests", crashing, 5_000},
		{"proposed patches", len(r.Candidates), 5_000},
		{"re-checked requests", len(r.Rechecks), 10_000},
	} {
		if list.count > list.most {
			return invalid("report", "The report has %d %s, and this server takes at most %d.", list.count, list.what, list.most)
		}
	}
	return nil
}

// RemoteJob gives what a run elsewhere needs from the project: no secret is among it.
func (s *Store) RemoteJob(ctx context.Context, project *Project) (*Job, error) {
	job := &Job{Project: project, Run: &Run{ProjectID: project.ID, Trigger: ByUpload, Main: true}}
	return job, s.fillJob(s.db.WithContext(ctx), job)
}
