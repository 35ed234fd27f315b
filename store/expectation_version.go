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
	// Identities has the ID of each declaration. Versions from before there were any have none.
	Identities []string `gorm:"serializer:json"`
	Summary    string
	AuthorID   *int64
	Author     string
	CreatedAt  time.Time
}

// File parses the version.
func (v *ExpectationVersion) File() (*expect.File, error) {
	return expect.Parse("expectations.json", []byte(v.Text))
}

// ExpectationConflict says that somebody else saved first, and that nothing was changed.
type ExpectationConflict struct {
	// Message says who did what.
	Message string
	Latest  *ExpectationVersion
	// Theirs is what now stands in place of the one declaration that was edited. It may be nil.
	Theirs *expect.Declaration
	// Replaces is what an ExpectationEdit must have in order to be saved all the same.
	Replaces string
}

func (c *ExpectationConflict) Error() string { return c.Message }

// fileConflict names everybody who saved since base.
func fileConflict(tx *gorm.DB, latest *ExpectationVersion, base int) error {
	var since []ExpectationVersion
	err := tx.Select("number", "author").
		Where("project_id = ? AND number > ?::bigint", latest.ProjectID, min(base, latest.Number-1)).
		Order("number").
		Find(&since).
		Error
	if err != nil {
		return err
	}
	var authors []string
	for _, version := range since {
		if !slices.Contains(authors, version.Author) {
			authors = append(authors, version.Author)
		}
	}
	versions := fmt.Sprint("version ", latest.Number)
	if len(since) > 1 {
		versions = fmt.Sprintf("versions %d to %d", since[0].Number, latest.Number)
	}
	return &ExpectationConflict{Message: fmt.Sprintf("%s saved %s while you were editing.", strings.Join(authors, " and "), versions), Latest: latest}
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
	err = s.db.WithContext(ctx).
		Omit("text").
		Where("project_id = ? AND number <= ?::bigint", projectID, from).
		Order("number DESC").
		Limit(limit).
		Find(&versions).
		Error
	return versions, err
}

// SaveExpectations makes file the next version after base, or gives an
// *ExpectationConflict. An empty summary is worked out from what changed.
func (s *Store) SaveExpectations(ctx context.Context, projectID int64, by *User, base int, file *expect.File, summary string) error {
	return s.changeExpectations(ctx, projectID, by, func(tx *gorm.DB, e *Expectations) (*expect.File, string, error) {
		if e.Version.Number != base && e.Version.Text != file.Text {
			return nil, "", fileConflict(tx, e.Version, base)
		}
		return file, summary, nil
	})
}

// changeExpectations is the only place where a version is made. The project's lock puts saves in order.
func (s *Store) changeExpectations(
	ctx context.Context,
	projectID int64,
	by *User,
	change func(*gorm.DB, *Expectations) (file *expect.File, summary string, err error),
) error {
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
			Identities: e.handOn(file), AuthorID: by.Ref(), Author: by.Name, CreatedAt: s.Now(),
		}).Error
	})
}

// describeChange reads like "Added /tax?amount=100; removed 2 declarations".
func describeChange(before, after *expect.File) string {
	var changed, removed []*expect.Declaration
	added := slices.Clone(after.Declarations)
	for i, successor := range before.Successors(after) {
		if old := before.Declarations[i]; successor < 0 {
			removed = append(removed, old)
		} else if added[successor] = nil; after.Declarations[successor].Fingerprint() != old.Fingerprint() {
			changed = append(changed, after.Declarations[successor])
		}
	}
	added = slices.DeleteFunc(added, func(d *expect.Declaration) bool { return d == nil })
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
