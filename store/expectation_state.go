package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// Expectations is all that a project declares, and all that is drafted for it.
type Expectations struct {
	// Version is the one in force. Its Number is 0 before the first save.
	Version  *ExpectationVersion
	Approved *expect.File
	// Source is the app's own file as the latest run found it, and Own its declarations.
	Source expect.Source
	Own    *expect.File

	drafts    []*ExpectationDraft
	unchanged []string
}

// Expectations gives the project's expectations as they now stand.
func (s *Store) Expectations(ctx context.Context, projectID int64) (*Expectations, error) {
	return loadExpectations(s.db.WithContext(ctx), projectID)
}

func loadExpectations(tx *gorm.DB, projectID int64) (e *Expectations, err error) {
	e = &Expectations{}
	if e.Version, err = latestExpectationVersion(tx, projectID); err != nil {
		return nil, err
	}
	if e.Approved, err = e.Version.File(); err != nil {
		return nil, err
	}
	if err := tx.Raw("SELECT path, content FROM expectation_sources WHERE project_id = ?", projectID).Scan(&e.Source).Error; err != nil {
		return nil, err
	}
	if e.Own, err = expect.Parse(e.Source.Path, e.Source.Content); err != nil {
		return nil, err
	}
	if err := tx.Raw("SELECT fingerprint FROM expectations_unchanged WHERE project_id = ?", projectID).Scan(&e.unchanged).Error; err != nil {
		return nil, err
	}
	return e, tx.Omit("answer", "steps").Where("project_id = ?", projectID).Order("skipped_at NULLS FIRST, flow, route").Find(&e.drafts).Error
}

// Queue lists the drafts that wait for review, the skipped ones last.
func (e *Expectations) Queue() []*ExpectationDraft {
	return slices.DeleteFunc(slices.Clone(e.drafts), func(d *ExpectationDraft) bool {
		return d.RejectedAt != nil || d.DeclaredIn(e.Approved) != nil || d.DeclaredIn(e.Own) != nil
	})
}

// Rejected lists the drafts that will not come back.
func (e *Expectations) Rejected() []*ExpectationDraft {
	return slices.DeleteFunc(slices.Clone(e.drafts), func(d *ExpectationDraft) bool { return d.RejectedAt == nil })
}

// Unchanged says that d was approved just as it was drafted, so that it pins
// what the app did, which need not be right.
func (e *Expectations) Unchanged(d *expect.Declaration) bool {
	return slices.Contains(e.unchanged, d.Fingerprint())
}

func (e *Expectations) draft(id int64) *ExpectationDraft {
	if i := slices.IndexFunc(e.drafts, func(d *ExpectationDraft) bool { return d.ID == id }); i >= 0 {
		return e.drafts[i]
	}
	return nil
}

// Overridden lists what was approved, and is set aside by something else in the app's own file.
func (e *Expectations) Overridden() []*expect.Declaration {
	return slices.DeleteFunc(e.Approved.Beyond(e.Own), func(d *expect.Declaration) bool { return !e.Own.Overrides(d) })
}

// LatestChecks gives the checks of the latest finished run of the main branch. Its run is 0 when there is none.
func (s *Store) LatestChecks(ctx context.Context, projectID int64) (runID int64, checks []report.Check, err error) {
	var latest struct {
		ID     int64
		Checks []report.Check `gorm:"serializer:json"`
	}
	err = s.db.WithContext(ctx).Raw(`
		SELECT runs.id, report->'answers'->'checks' AS checks
		FROM (SELECT id FROM runs WHERE project_id = ? AND main AND state = 'done' AND NOT mobile ORDER BY id DESC LIMIT 1) runs
		LEFT JOIN run_reports ON run_id = runs.id`, projectID).Scan(&latest).Error
	return latest.ID, latest.Checks, err
}
