package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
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
	// Flow names a drafted flow, which has Steps in place of an Answer. Lists leave out both.
	Flow       string
	Answer     expect.Recorded   `gorm:"serializer:json"`
	Steps      []expect.Recorded `gorm:"serializer:json"`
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

// Name is the flow's, or else the route's path.
func (d *ExpectationDraft) Name() string { return cmp.Or(d.Flow, strings.TrimPrefix(d.Route, "GET ")) }

// Answers gives what the draft was made from.
func (d *ExpectationDraft) Answers() []expect.Recorded {
	if d.Flow != "" {
		return d.Steps
	}
	return []expect.Recorded{d.Answer}
}

// Concerns says whether a declaration in force makes the draft needless.
func (d *ExpectationDraft) Concerns(declaration *expect.Declaration) bool {
	if d.Flow == "" || declaration.Flow() == "" {
		return d.Flow == "" && declaration.Concerns(d.request())
	}
	drafted, err := d.Parsed()
	return err == nil && !declaration.Draft && declaration.SameFlow(drafted)
}

// DeclaredIn gives the first declaration in force for the draft's route, or nil.
func (d *ExpectationDraft) DeclaredIn(file *expect.File) *expect.Declaration {
	for _, declaration := range file.Declarations {
		if d.Concerns(declaration) {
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
		steps, err := json.Marshal(draft.Steps)
		if err != nil {
			return err
		}
		err = tx.Exec(`INSERT INTO expectation_drafts (project_id, route, target, declaration, answer, flow, steps, run_id, drafted_at)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT (project_id, md5(route)) DO UPDATE SET target = excluded.target, declaration = excluded.declaration,
				answer = excluded.answer, flow = excluded.flow, steps = excluded.steps, run_id = excluded.run_id, drafted_at = excluded.drafted_at`,
			f.Project.ID, draft.Route, draft.Answer.Target, draft.Declaration, string(answer), draft.Flow, string(steps), f.Run.ID, f.Now).Error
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
