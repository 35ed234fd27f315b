package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// Audit is the summary of a run's audit, which outlives its details. It has no
// part in the run's verdict.
type Audit struct {
	RunID                      int64 `gorm:"primaryKey;autoIncrement:false"`
	ProjectID                  int64
	Main                       bool
	Score                      *int
	Waived, Failing, Unchecked int
	Passed                     bool
	// Credential says that a rule found one in the source or its history.
	Credential bool
	// Finished is false when Reprobe could not make the audit, and Reason then says why.
	Finished  bool
	Reason    string
	CreatedAt time.Time
}

type auditReport struct {
	RunID  int64 `gorm:"primaryKey;autoIncrement:false"`
	Report string
	Patch  []byte
}

// AuditOutcome is what a run's audit leaves. The zero value is a project with neither stack.
type AuditOutcome struct {
	Audit *report.Audit
	// Patch is the audit's, as bytes that are stored unchanged.
	Patch []byte
	// Error says why there is no Audit of a project that may have one.
	Error string
}

var credentialRules = []string{"SCR-002", "SCR-004", "CON-001", "GIT-003", "GIT-007"}

// saveAudit works the score out afresh, as the audit may come from elsewhere.
func saveAudit(tx *gorm.DB, f *finished) error {
	row := &Audit{RunID: f.Run.ID, ProjectID: f.Project.ID, Main: f.Run.Main, Reason: f.Audit.Error, CreatedAt: f.Now}
	if f.Audit.Audit == nil || len(f.Audit.Audit.Apps) == 0 {
		if f.Audit.Error == "" {
			return nil
		}
		return tx.Create(row).Error
	}
	audit := *f.Audit.Audit
	audit.Rules, audit.Only, audit.Patch = slices.Clone(audit.Rules), "", ""
	audit.Conclude()
	row.Finished, row.Score, row.Waived, row.Passed, row.Reason = true, audit.Score, audit.Waived, audit.Passed, audit.Reason
	row.Failing, row.Unchecked = len(audit.With(report.RuleFail)), len(audit.With(report.RuleError))
	row.Credential = slices.ContainsFunc(
		audit.With(report.RuleFail),
		func(r report.RuleResult) bool { return slices.Contains(credentialRules, r.ID) },
	)
	encoded, err := json.Marshal(audit)
	if err != nil {
		return err
	}
	if err := tx.Create(row).Error; err != nil {
		return err
	}
	return tx.Create(&auditReport{RunID: row.RunID, Report: string(encoded), Patch: f.Audit.Patch}).Error
}

// Audit gives the summary of a run's audit, or ErrNotFound.
func (s *Store) Audit(ctx context.Context, runID int64) (*Audit, error) {
	return take[Audit](s.db.WithContext(ctx).Where("run_id = ?", runID))
}

// LatestAudit gives the summary of the last audit of a project's main branch, or ErrNotFound.
func (s *Store) LatestAudit(ctx context.Context, projectID int64) (*Audit, error) {
	return take[Audit](s.db.WithContext(ctx).Where("project_id = ? AND main", projectID).Order("run_id DESC"))
}

// LatestAudits is LatestAudit for each of the projects that has one, by the project's id.
func (s *Store) LatestAudits(ctx context.Context, in Visible) (map[int64]*Audit, error) {
	var audits []*Audit
	err := s.db.WithContext(ctx).Raw(`SELECT a.* FROM projects AS p,
		LATERAL (SELECT * FROM audits WHERE project_id = p.id AND main ORDER BY run_id DESC LIMIT 1) AS a WHERE ?`, in.has("p.id")).Scan(&audits).Error
	byProject := make(map[int64]*Audit, len(audits))
	for _, audit := range audits {
		byProject[audit.ProjectID] = audit
	}
	return byProject, err
}

// AuditReport gives a run's whole audit, or ErrNotFound once retention has taken it.
func (s *Store) AuditReport(ctx context.Context, runID int64) (*report.Audit, error) {
	row, err := take[auditReport](s.db.WithContext(ctx).Where("run_id = ?", runID))
	if err != nil {
		return nil, err
	}
	audit := &report.Audit{Patch: string(row.Patch)}
	return audit, json.Unmarshal([]byte(row.Report), audit)
}

// AuditReportFor leaves out a patch that quotes a credential, but for those who manage the project.
func (s *Store) AuditReportFor(ctx context.Context, runID int64, manages bool) (*report.Audit, error) {
	audit, err := s.AuditReport(ctx, runID)
	if err == nil && audit.QuotesCredential() && !manages {
		audit.Patch = ""
	}
	return audit, err
}

// Audits lists the latest audits of a project's main branch, the newest first.
func (s *Store) Audits(ctx context.Context, projectID int64, limit int) (audits []Audit, err error) {
	err = s.db.WithContext(ctx).Where("project_id = ? AND main", projectID).Order("run_id DESC").Limit(limit).Find(&audits).Error
	return audits, err
}
