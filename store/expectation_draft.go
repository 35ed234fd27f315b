package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

// ExpectationDraft is the latest draft for one route of a project.
type ExpectationDraft struct {
	ID, ProjectID int64
	Route, Target string
	// Declaration is JSON.
	Declaration string
	// Answer is left out of lists.
	Answer     expect.Recorded `gorm:"serializer:json"`
	RunID      int64
	DraftedAt  time.Time
	SkippedAt  *time.Time
	RejectedAt *time.Time
	RejectedBy string
}

// Parsed gives the drafted declaration.
func (d *ExpectationDraft) Parsed() (*expect.Declaration, error) {
	file, err := expect.Parse(d.Route, []byte(d.Declaration))
	if err != nil {
		return nil, err
	}
	if len(file.Declarations) != 1 {
		return nil, fmt.Errorf("the draft for %s is not one declaration", d.Route)
	}
	return file.Declarations[0], nil
}

// Handle names the draft as it now reads, so that nobody approves what a later run drafted in its place.
func (d *ExpectationDraft) Handle() string {
	return fmt.Sprintf("%d:%x", d.ID, crc32.ChecksumIEEE([]byte(d.Declaration)))
}

func (d *ExpectationDraft) request() expect.Recorded {
	return expect.Recorded{Target: d.Target, Route: d.Route}
}

// DeclaredIn gives the first declaration in force for the draft's route, or nil.
func (d *ExpectationDraft) DeclaredIn(file *expect.File) *expect.Declaration {
	for _, declaration := range file.Declarations {
		if declaration.Concerns(d.request()) {
			return declaration
		}
	}
	return nil
}

// ExpectationDraft finds one draft, with its answer.
func (s *Store) ExpectationDraft(ctx context.Context, projectID, id int64) (*ExpectationDraft, error) {
	return take[ExpectationDraft](s.db.WithContext(ctx).Where("project_id = ? AND id = ?", projectID, id))
}

// saveDrafts keeps what a run of the main branch drafted. A rejected draft stays rejected.
func saveDrafts(tx *gorm.DB, f *finished) error {
	if f.Report == nil || !f.Run.Main || f.Declared == nil {
		return nil
	}
	err := tx.Exec(`INSERT INTO expectation_sources VALUES (?, ?, ?)
		ON CONFLICT (project_id) DO UPDATE SET path = excluded.path, content = excluded.content`,
		f.Project.ID, f.Declared.Path, sql.Null[[]byte]{V: f.Declared.Content, Valid: true}).Error
	if err != nil || !f.Report.Served {
		return err
	}
	for _, draft := range f.Drafts {
		answer, err := json.Marshal(draft.Answer)
		if err != nil {
			return err
		}
		err = tx.Exec(`INSERT INTO expectation_drafts (project_id, route, target, declaration, answer, run_id, drafted_at) VALUES (?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (project_id, md5(route)) DO UPDATE SET target = excluded.target, declaration = excluded.declaration,
				answer = excluded.answer, run_id = excluded.run_id, drafted_at = excluded.drafted_at`,
			f.Project.ID, draft.Route, draft.Answer.Target, draft.Declaration, string(answer), f.Run.ID, f.Now).Error
		if err != nil {
			return err
		}
	}
	return dropDraftsOfLostRoutes(tx, f)
}

func dropDraftsOfLostRoutes(tx *gorm.DB, f *finished) error {
	var older []ExpectationDraft
	err := tx.Select("id", "route").Where("project_id = ? AND run_id <> ? AND rejected_at IS NULL", f.Project.ID, f.Run.ID).Find(&older).Error
	lost := slices.DeleteFunc(older, func(d ExpectationDraft) bool {
		return slices.ContainsFunc(f.Report.Routes, func(r report.Route) bool { return r.Name() == d.Route })
	})
	if err != nil || len(lost) == 0 {
		return err
	}
	return tx.Delete(&lost).Error
}
