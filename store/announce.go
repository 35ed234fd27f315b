package store

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"reprobe/engine/report"
)

// announceAttempts spreads over about a day and a half, with the queue's growing waits.
const announceAttempts = 15

// AnnounceArgs is the queue's job for one message to a project's webhook.
type AnnounceArgs struct {
	ProjectID int64  `json:"project"`
	Project   string `json:"name"`
	// Text is plain, and may hold what an app printed.
	Text string `json:"text"`
	// Path is the page with the details, without the base path.
	Path string `json:"path"`
}

// Kind names the job in the queue.
func (AnnounceArgs) Kind() string { return "announce" }

// announce sends a message to the project's webhook, if it has one and the transaction commits.
func (s *Store) announce(tx *gorm.DB, project *Project, text, path string) error {
	var webhooks int64
	err := tx.Model(&projectSecret{}).Where("project_id = ? AND name = ?", project.ID, WebhookSecret).Count(&webhooks).Error
	if err != nil || webhooks == 0 {
		return err
	}
	_, err = s.insertJob(tx, AnnounceArgs{project.ID, project.Name, text, path}, &river.InsertOpts{MaxAttempts: announceAttempts})
	return err
}

// AnnounceTest sends a message that shows whether the project's webhook works.
func (s *Store) AnnounceTest(ctx context.Context, project *Project) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		// The address may just have been mended, so what waits for it is tried at once.
		err := announcements(tx, project.ID).Where("state IN ('available', 'retryable', 'scheduled')").
			Updates(map[string]any{"state": "available", "scheduled_at": gorm.Expr("now()")}).Error
		if err != nil {
			return err
		}
		return s.announce(
			tx,
			project,
			"This is a test. New, regressed and resolved incidents will be announced here.",
			fmt.Sprintf("/projects/%d", project.ID),
		)
	})
}

// announceUnverifiable speaks when the main branch stops giving an answer, and when it gives one again.
// A phone's run says nothing of that, nor does a run that a newer one has overtaken.
func (s *Store) announceUnverifiable(tx *gorm.DB, f *finished) error {
	run := f.Run
	blind := run.State == Failed || run.Verdict == report.NoRun || run.Verdict == report.Inconclusive
	if !run.Main || run.Mobile || run.State == Cancelled || blind == f.Project.Unverifiable {
		return nil
	}
	var newer int64
	err := tx.Model(&Run{}).Where("project_id = ? AND NOT mobile AND "+endedOnMain, run.ProjectID).
		Where("("+runBegan+", id) > (?, ?)", run.Began(), run.ID).Count(&newer).Error
	if err != nil || newer > 0 {
		return err
	}
	if err := tx.Model(f.Project).Update("unverifiable", blind).Error; err != nil {
		return err
	}
	result := fmt.Sprintf("%s, %s", run.Verdict, run.Scope())
	if run.State == Failed {
		result = "error"
	}
	news := "Can be checked again"
	if blind {
		news = "Can no longer be verified"
	}
	return s.announce(tx, f.Project, fmt.Sprintf("%s (%s). %s", news, result, run.Cause), fmt.Sprintf("/runs/%d", run.ID))
}
