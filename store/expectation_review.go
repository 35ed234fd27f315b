package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// Decided is what came of a decision on some drafts.
type Decided struct {
	Count int
	// LeftOut says, for each draft that was left alone, why.
	LeftOut []string
}

// ApproveDrafts approves drafts as they are, in one version.
func (s *Store) ApproveDrafts(ctx context.Context, projectID int64, by *User, handles []string) (Decided, error) {
	return s.decide(ctx, projectID, by, handles, func(tx *gorm.DB, e *Expectations, drafts []*ExpectationDraft) (*expect.File, error) {
		var approved []*expect.Declaration
		for _, draft := range drafts {
			declaration, err := draft.Parsed()
			if err == nil {
				err = noteUnchanged(tx, projectID, declaration)
			}
			if err != nil {
				return nil, err
			}
			approved = append(approved, declaration)
		}
		return e.Approved.Add(approved...)
	})
}

func noteUnchanged(tx *gorm.DB, projectID int64, d *expect.Declaration) error {
	return tx.Exec("INSERT INTO expectations_unchanged VALUES (?, ?) ON CONFLICT DO NOTHING", projectID, d.Fingerprint()).Error
}

// RejectDrafts keeps drafts for these routes out of the queue for good.
func (s *Store) RejectDrafts(ctx context.Context, projectID int64, by *User, handles []string) (Decided, error) {
	return s.decide(ctx, projectID, by, handles, markDrafts(map[string]any{"rejected_at": s.Now(), "rejected_by": by.Name}))
}

// SkipDrafts moves drafts to the end of the queue.
func (s *Store) SkipDrafts(ctx context.Context, projectID int64, by *User, handles []string) (Decided, error) {
	return s.decide(ctx, projectID, by, handles, markDrafts(map[string]any{"skipped_at": s.Now()}))
}

// RestoreDrafts takes back a rejection.
func (s *Store) RestoreDrafts(ctx context.Context, projectID int64, _ *User, handles []string) (Decided, error) {
	ids := make([]int64, len(handles))
	for i, handle := range handles {
		ids[i] = draftID(handle)
	}
	result := s.db.WithContext(ctx).Model(&ExpectationDraft{}).Where("project_id = ? AND id IN ?", projectID, ids).
		Updates(map[string]any{"rejected_at": nil, "rejected_by": "", "skipped_at": nil})
	return Decided{Count: int(result.RowsAffected)}, result.Error
}

func draftID(handle string) int64 {
	text, _, _ := strings.Cut(handle, ":")
	id, _ := strconv.ParseInt(text, 10, 64) // No draft has the id 0.
	return id
}

type decision func(*gorm.DB, *Expectations, []*ExpectationDraft) (*expect.File, error)

func markDrafts(marks map[string]any) decision {
	return func(tx *gorm.DB, e *Expectations, drafts []*ExpectationDraft) (*expect.File, error) {
		return e.Approved, tx.Model(drafts).Updates(marks).Error
	}
}

// decide acts on those of the drafts that still wait, and still read as they did when their Handle was taken.
func (s *Store) decide(ctx context.Context, projectID int64, by *User, handles []string, act decision) (decided Decided, err error) {
	err = s.changeExpectations(ctx, projectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		var waiting []*ExpectationDraft
		decided = Decided{}
		seen := map[int64]bool{}
		for _, handle := range handles {
			id := draftID(handle)
			switch why, err := e.whyNotWaiting(tx, e.draft(id), handle); {
			case err != nil:
				return nil, "", err
			case why != "":
				decided.LeftOut = append(decided.LeftOut, why)
			case !seen[id]:
				waiting, seen[id] = append(waiting, e.draft(id)), true
			}
		}
		if decided.Count = len(waiting); waiting == nil {
			return e.Approved, "", nil
		}
		file, err := act(tx, e, waiting)
		return file, "Approved " + report.Count(len(waiting), "draft") + " unchanged", err
	})
	return decided, err
}

func (e *Expectations) whyNotWaiting(tx *gorm.DB, draft *ExpectationDraft, handle string) (string, error) {
	if draft == nil {
		return "A later run has dropped one draft.", nil
	}
	switch approved := draft.DeclaredIn(e.Approved); {
	case approved != nil:
		change, err := e.lastChange(tx, e.ID(approved))
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s has approved %s, and it stays in force until it is removed under Declared.", change.Author, draft.Name()), nil
	case draft.DeclaredIn(e.Own) != nil:
		return fmt.Sprintf("%s declares %s.", e.Source.Path, draft.Name()), nil
	case draft.RejectedAt != nil:
		return fmt.Sprintf("%s has rejected %s.", draft.RejectedBy, draft.Name()), nil
	case draft.Handle() != handle:
		return fmt.Sprintf("A later run has drafted %s differently.", draft.Name()), nil
	default:
		return "", nil
	}
}
