package store

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
)

// identity names the declaration at an index by the version and the place in which it first stood.
func (v *ExpectationVersion) identity(index int) string {
	if index < len(v.Identities) {
		return v.Identities[index]
	}
	return fmt.Sprintf("%d-%d", v.Number, index+1)
}

func (v *ExpectationVersion) declaration(file *expect.File, id string) *expect.Declaration {
	for i, d := range file.Declarations {
		if v.identity(i) == id {
			return d
		}
	}
	return nil
}

// ID names an approved declaration. It stays the same through every change of that declaration, and of the others.
func (e *Expectations) ID(d *expect.Declaration) string {
	return e.Version.identity(slices.Index(e.Approved.Declarations, d))
}

// Declaration gives the approved declaration with that ID, or nil.
func (e *Expectations) Declaration(id string) *expect.Declaration {
	return e.Version.declaration(e.Approved, id)
}

// handOn gives the identities of the declarations of the next version.
func (e *Expectations) handOn(file *expect.File) []string {
	next := &ExpectationVersion{Number: e.Version.Number + 1}
	identities := make([]string, len(file.Declarations))
	for i := range identities {
		identities[i] = next.identity(i)
	}
	for i, successor := range e.Approved.Successors(file) {
		if successor >= 0 {
			identities[successor] = e.Version.identity(i)
		}
	}
	return identities
}

// lastChange finds the version that made a declaration what it is now, or that removed it.
func (e *Expectations) lastChange(tx *gorm.DB, id string) (*ExpectationVersion, error) {
	now, change := fingerprintOf(e.Declaration(id)), e.Version
	for change.Number > 1 {
		before, err := take[ExpectationVersion](tx.Where("project_id = ? AND number = ?", change.ProjectID, change.Number-1))
		if err != nil {
			return nil, err
		}
		file, err := before.File()
		if err != nil {
			return nil, err
		}
		then := before.declaration(file, id)
		if change.Identities == nil && now != "" {
			then = file.Find(now)
		}
		if fingerprintOf(then) != now {
			break
		}
		change = before
	}
	return change, nil
}

func fingerprintOf(d *expect.Declaration) string {
	if d == nil {
		return ""
	}
	return d.Fingerprint()
}

// LastKnown gives the declaration with that ID, as it last stood if it has been removed.
func (s *Store) LastKnown(ctx context.Context, e *Expectations, id string) (*expect.Declaration, error) {
	if d := e.Declaration(id); d != nil {
		return d, nil
	}
	removal, err := e.lastChange(s.db.WithContext(ctx), id)
	if err != nil {
		return nil, err
	}
	before, err := s.ExpectationVersion(ctx, removal.ProjectID, max(removal.Number-1, 0))
	if err != nil {
		return nil, err
	}
	file, err := before.File()
	if err != nil {
		return nil, err
	}
	if d := before.declaration(file, id); d != nil {
		return d, nil
	}
	return nil, ErrNotFound
}
