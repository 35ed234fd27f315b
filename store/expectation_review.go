package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// ApproveDraft puts an owner's reading of a draft in force. replaces is the
// fingerprint of the declaration that they edited, or empty if they saw none for
// that route; if that is no longer so, it gives an *ExpectationConflict.
func (s *Store) ApproveDraft(ctx context.Context, draft *ExpectationDraft, by *User, approved *expect.Declaration, replaces string) error {
	drafted, err := draft.Parsed()
	if err != nil {
		return err
	}
	return s.changeExpectations(ctx, draft.ProjectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		old, theirs := e.Approved.Find(replaces), draft.DeclaredIn(e.Approved)
		switch {
		case e.Approved.Find(approved.Fingerprint()) != nil:
			return e.Approved, "", nil
		case old == nil && (replaces != "" || theirs != nil):
			return nil, "", &ExpectationConflict{Latest: e.Version, Theirs: theirs}
		}
		summary := "Approved " + approved.Label() + " with corrections"
		if old != nil {
			summary = "Changed " + approved.Label()
		} else if approved.Fingerprint() == drafted.Fingerprint() {
			summary = "Approved " + approved.Label() + " unchanged"
		}
		if approved.Fingerprint() == drafted.Fingerprint() {
			if err := noteUnchanged(tx, draft.ProjectID, approved); err != nil {
				return nil, "", err
			}
		}
		file, err := e.Approved.Edit(old, approved.JSON())
		return file, summary, err
	})
}

// ApproveDrafts approves drafts as they are, in one version, and says how many.
// One that has changed since its Handle was read, or was decided, is left alone.
func (s *Store) ApproveDrafts(ctx context.Context, projectID int64, by *User, handles []string) (count int, err error) {
	err = s.changeExpectations(ctx, projectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		var approved []string
		for _, draft := range e.Queue() {
			if !slices.Contains(handles, draft.Handle()) {
				continue
			}
			declaration, err := draft.Parsed()
			if err == nil {
				err = noteUnchanged(tx, projectID, declaration)
			}
			if err != nil {
				return nil, "", err
			}
			approved = append(approved, declaration.JSON())
		}
		if count = len(approved); count == 0 {
			return e.Approved, "", nil
		}
		file, err := e.Approved.Edit(nil, approved...)
		return file, "Approved " + report.Count(count, "draft") + " unchanged", err
	})
	return count, err
}

func noteUnchanged(tx *gorm.DB, projectID int64, d *expect.Declaration) error {
	return tx.Exec("INSERT INTO expectations_unchanged VALUES (?, ?) ON CONFLICT DO NOTHING", projectID, d.Fingerprint()).Error
}

// RejectDrafts keeps drafts for these routes out of the queue for good, and says how many.
func (s *Store) RejectDrafts(ctx context.Context, projectID int64, by *User, handles []string) (int, error) {
	return s.markDrafts(ctx, projectID, handles, map[string]any{"rejected_at": s.Now(), "rejected_by": by.Name})
}

// SkipDrafts moves drafts to the end of the queue, and says how many.
func (s *Store) SkipDrafts(ctx context.Context, projectID int64, _ *User, handles []string) (int, error) {
	return s.markDrafts(ctx, projectID, handles, map[string]any{"skipped_at": s.Now()})
}

// RestoreDrafts takes back a rejection, and says of how many.
func (s *Store) RestoreDrafts(ctx context.Context, projectID int64, _ *User, handles []string) (int, error) {
	return s.markDrafts(ctx, projectID, handles, map[string]any{"rejected_at": nil, "rejected_by": "", "skipped_at": nil})
}

func (s *Store) markDrafts(ctx context.Context, projectID int64, handles []string, marks map[string]any) (int, error) {
	ids := make([]int64, len(handles))
	for i, handle := range handles {
		id, _, _ := strings.Cut(handle, ":")
		ids[i], _ = strconv.ParseInt(id, 10, 64) // No draft has the id 0.
	}
	result := s.db.WithContext(ctx).Model(&ExpectationDraft{}).Where("project_id = ? AND id IN ?", projectID, ids).Updates(marks)
	return int(result.RowsAffected), result.Error
}
