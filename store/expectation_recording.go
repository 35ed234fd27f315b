package store

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
)

type expectationRecording struct {
	ProjectID int64
	Key       string
	Answers   []expect.Recorded `gorm:"serializer:json"`
}

// saveRecordings keeps no answer of an older run, which an owner would take for what the app says now.
func saveRecordings(tx *gorm.DB, f *finished) error {
	if f.Report == nil || !f.Run.Main || f.Run.Mobile {
		return nil
	}
	if latest, err := latestMainRun(tx, f.Project.ID); err != nil || latest != f.Run.ID {
		return err
	}
	if err := tx.Exec("DELETE FROM expectation_recordings WHERE project_id = ?", f.Project.ID).Error; err != nil {
		return err
	}
	for _, recording := range f.Recordings {
		if err := tx.Create(&expectationRecording{f.Project.ID, recording.Key, recording.Answers}).Error; err != nil {
			return err
		}
	}
	return nil
}

// LatestMainRun gives the id of the latest finished run of the main branch, or 0.
func (s *Store) LatestMainRun(ctx context.Context, projectID int64) (int64, error) {
	return latestMainRun(s.db.WithContext(ctx), projectID)
}

func latestMainRun(tx *gorm.DB, projectID int64) (id int64, err error) {
	return id, tx.Raw("SELECT id FROM runs WHERE project_id = ? AND main AND state = 'done' AND NOT mobile ORDER BY id DESC LIMIT 1", projectID).
		Scan(&id).
		Error
}

// Recording gives what the latest run of the main branch got for d's own request
// or steps, and that run's id. It gives no answer if that run has none.
func (s *Store) Recording(ctx context.Context, e *Expectations, d *expect.Declaration) (answers []expect.Recorded, runID int64, err error) {
	projectID := e.Version.ProjectID
	if runID, err = s.LatestMainRun(ctx, projectID); err != nil {
		return nil, 0, err
	}
	recording, err := take[expectationRecording](s.db.WithContext(ctx).Where("project_id = ? AND key IN ?", projectID, d.Keys()))
	if err == nil {
		return recording.Answers, runID, nil
	} else if !errors.Is(err, ErrNotFound) {
		return nil, 0, err
	}
	// What was approved since that run has only its draft's answers.
	i := slices.IndexFunc(e.drafts, func(draft *ExpectationDraft) bool {
		return draft.RunID == runID && (draft.Flow == "" && d.Answers(draft.request()) || draft.Flow != "" && draft.Concerns(d))
	})
	if i < 0 {
		return nil, runID, nil
	}
	draft, err := s.ExpectationDraft(ctx, projectID, e.drafts[i].ID)
	if err != nil {
		return nil, 0, err
	}
	return draft.Answers(), runID, nil
}
