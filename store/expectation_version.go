package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// MaxExpectationBytes bounds the file that a project keeps on the dashboard.
const MaxExpectationBytes = 1 << 20

// ExpectationVersion is a project's whole file, as one person saved it.
type ExpectationVersion struct {
	ProjectID int64
	Number    int
	Text      string
	Summary   string
	AuthorID  *int64
	Author    string
	CreatedAt time.Time
}

// File parses the version.
func (v *ExpectationVersion) File() (*expect.File, error) {
	return expect.Parse("expectations.json", []byte(v.Text))
}

// ExpectationConflict says that somebody else saved first, and that nothing was changed.
type ExpectationConflict struct {
	Latest *ExpectationVersion
	// Theirs is what now stands in place of the one declaration that was edited. It may be nil.
	Theirs *expect.Declaration
}

func (c *ExpectationConflict) Error() string {
	return fmt.Sprintf("%s saved version %d while you were editing.", c.Latest.Author, c.Latest.Number)
}

func latestExpectationVersion(tx *gorm.DB, projectID int64) (*ExpectationVersion, error) {
	version, err := take[ExpectationVersion](tx.Where("project_id = ?", projectID).Order("number DESC"))
	if errors.Is(err, ErrNotFound) {
		return &ExpectationVersion{ProjectID: projectID}, nil
	}
	return version, err
}

// ExpectationVersion finds one version. Number 0 is the empty file before the first.
func (s *Store) ExpectationVersion(ctx context.Context, projectID int64, number int) (*ExpectationVersion, error) {
	if number == 0 {
		return &ExpectationVersion{ProjectID: projectID}, nil
	}
	return take[ExpectationVersion](s.db.WithContext(ctx).Where("project_id = ? AND number = ?::bigint", projectID, number))
}

// ExpectationVersions lists versions from that number downwards, without their text.
func (s *Store) ExpectationVersions(ctx context.Context, projectID int64, from, limit int) (versions []ExpectationVersion, err error) {
	err = s.db.WithContext(ctx).Omit("text").Where("project_id = ? AND number <= ?::bigint", projectID, from).Order("number DESC").Limit(limit).Find(&versions).Error
	return versions, err
}

// SaveExpectations makes file the next version after base, or gives an
// *ExpectationConflict. An empty summary is worked out from what changed.
func (s *Store) SaveExpectations(ctx context.Context, projectID int64, by *User, base int, file *expect.File, summary string) error {
	return s.changeExpectations(ctx, projectID, by, func(_ *gorm.DB, e *Expectations) (*expect.File, string, error) {
		if e.Version.Number != base && e.Version.Text != file.Text {
			return nil, "", &ExpectationConflict{Latest: e.Version}
		}
		return file, summary, nil
	})
}

// RemoveExpectation takes one declaration out of the file, if it is still there as it was.
func (s *Store) RemoveExpectation(ctx context.Context, projectID int64, by *User, fingerprint string) error {
	return s.changeExpectations(ctx, projectID, by, func(_ *gorm.DB, e *Expectations) (*expect.File, string, error) {
		old := e.Approved.Find(fingerprint)
		if old == nil {
			return nil, "", &ExpectationConflict{Latest: e.Version}
		}
		file, err := e.Approved.Edit(old)
		return file, "", err
	})
}

// changeExpectations is the only place where a version is made. The project's lock puts saves in order.
func (s *Store) changeExpectations(ctx context.Context, projectID int64, by *User, change func(*gorm.DB, *Expectations) (file *expect.File, summary string, err error)) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		if _, err := lockProject(tx, projectID); err != nil {
			return err
		}
		e, err := loadExpectations(tx, projectID)
		if err != nil {
			return err
		}
		file, summary, err := change(tx, e)
		switch {
		case err != nil || file.Text == e.Version.Text:
			return err
		case len(file.Text) > MaxExpectationBytes:
			return invalid("text", "The file would be larger than %d MB.", MaxExpectationBytes>>20)
		case summary == "":
			summary = describeChange(e.Approved, file)
		}
		return tx.Create(&ExpectationVersion{
			ProjectID: projectID, Number: e.Version.Number + 1, Text: storable(file.Text), Summary: storable(summary),
			AuthorID: by.Ref(), Author: by.Name, CreatedAt: s.Now(),
		}).Error
	})
}

// describeChange reads like "Added /tax?amount=100; removed 2 declarations".
func describeChange(before, after *expect.File) string {
	added, removed := after.Beyond(before), before.Beyond(after)
	var changed []*expect.Declaration
	added = slices.DeleteFunc(added, func(d *expect.Declaration) bool {
		i := slices.IndexFunc(removed, d.Overlaps)
		if i >= 0 {
			changed, removed = append(changed, d), slices.Delete(removed, i, i+1)
		}
		return i >= 0
	})
	parts := slices.Concat(didTo("added", added), didTo("changed", changed), didTo("removed", removed))
	if parts == nil {
		return "Changed only comments or layout"
	}
	sentence := strings.Join(parts, "; ")
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

func didTo(verb string, declarations []*expect.Declaration) []string {
	switch len(declarations) {
	case 0:
		return nil
	case 1:
		return []string{verb + " " + declarations[0].Label()}
	default:
		return []string{verb + " " + report.Count(len(declarations), "declaration")}
	}
}

func loadApprovedExpectations(tx *gorm.DB, job *Job) error {
	version, err := latestExpectationVersion(tx, job.Project.ID)
	if err == nil && version.Text != "" {
		job.Expectations = []byte(version.Text)
	}
	return err
}
