package store

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
)

// overRejection is what an edit Replaces in order to approve a draft that somebody rejected.
const overRejection = "rejection"

// ExpectationEdit is one declaration as an owner wants it.
type ExpectationEdit struct {
	Declaration *expect.Declaration
	// ID or Draft is what they began from. With neither, the declaration is new.
	ID    string
	Draft *ExpectationDraft
	// Replaces is the fingerprint of what they saw in its place, and empty if they saw nothing.
	Replaces string
}

// SaveDeclaration puts an edit in force, and gives the declaration's ID. If its
// place no longer holds what the owner saw, it gives an *ExpectationConflict.
func (s *Store) SaveDeclaration(ctx context.Context, projectID int64, by *User, edit ExpectationEdit) (id string, err error) {
	err = s.changeExpectations(ctx, projectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		old := e.placeOf(edit)
		if fingerprintOf(old) == edit.Declaration.Fingerprint() {
			id = e.ID(old)
			return e.Approved, "", nil
		}
		if err := e.refuseConflict(tx, edit, old); err != nil {
			return nil, "", err
		}
		file, err := e.Approved.Change(old, edit.Declaration)
		if faults := expect.Faults(err); faults != nil {
			return nil, "", invalid("declaration", "Not saved: %v.", faults[0].Err)
		} else if err != nil {
			return nil, "", err
		}
		if id = e.handOn(file)[len(file.Declarations)-1]; old != nil {
			id = e.ID(old)
			return file, "Changed " + edit.Declaration.Label(), nil
		}
		if edit.Draft == nil {
			return file, "", nil
		}
		summary, err := noteApproval(tx, edit.Draft, edit.Declaration)
		return file, summary, err
	})
	return id, err
}

// placeOf gives the approved declaration that an edit would take the place of, or nil.
func (e *Expectations) placeOf(edit ExpectationEdit) *expect.Declaration {
	if d := e.Declaration(edit.ID); d != nil {
		return d
	}
	asks := []*expect.Declaration{edit.Declaration}
	if edit.Draft != nil {
		if drafted, err := edit.Draft.Parsed(); err == nil {
			asks = append(asks, drafted)
		}
	}
	for _, d := range e.Approved.Declarations {
		if slices.ContainsFunc(asks, d.Overlaps) {
			return d
		}
	}
	return nil
}

func (e *Expectations) refuseConflict(tx *gorm.DB, edit ExpectationEdit, old *expect.Declaration) error {
	if edit.Draft != nil && old == nil {
		if now := e.draft(edit.Draft.ID); now != nil && now.RejectedAt != nil && edit.Replaces != overRejection {
			return &ExpectationConflict{Message: now.RejectedBy + " rejected this draft.", Replaces: overRejection}
		}
		return nil
	}
	if fingerprintOf(old) == edit.Replaces {
		return nil
	}
	id, did := edit.ID, "removed this"
	if old != nil {
		if id, did = e.ID(old), "changed this"; edit.Replaces == "" {
			did = "declared this differently"
		}
	}
	change, err := e.lastChange(tx, id)
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s %s in version %d.", change.Author, did, change.Number)
	return &ExpectationConflict{Message: message, Latest: e.Version, Theirs: old, Replaces: fingerprintOf(old)}
}

// noteApproval takes back a rejection, and gives the summary of the version.
func noteApproval(tx *gorm.DB, draft *ExpectationDraft, approved *expect.Declaration) (string, error) {
	drafted, err := draft.Parsed()
	if err != nil {
		return "", err
	}
	if err := tx.Exec("UPDATE expectation_drafts SET rejected_at = NULL, rejected_by = '' WHERE id = ?", draft.ID).Error; err != nil {
		return "", err
	}
	if !approved.SaysTheSame(drafted) {
		return "Approved " + approved.Label() + " with corrections", nil
	}
	return "Approved " + approved.Label() + " unchanged", noteUnchanged(tx, draft.ProjectID, approved)
}

// RemoveExpectation takes one declaration out of the file, if it is still as the owner saw it.
func (s *Store) RemoveExpectation(ctx context.Context, projectID int64, by *User, id, fingerprint string) error {
	return s.changeExpectations(ctx, projectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		old := e.Declaration(id)
		if old == nil {
			return e.Approved, "", nil
		}
		if err := e.refuseConflict(tx, ExpectationEdit{ID: id, Replaces: fingerprint}, old); err != nil {
			return nil, "", err
		}
		file, err := e.Approved.Remove(old)
		return file, "", err
	})
}
