package store

import (
	"context"
	"reflect"
	"slices"
	"time"

	"reprobe/engine/prose"
	"reprobe/engine/report"
)

// AgentClaim is what a coding agent said of a fix, beside the outcome that the
// verifier on the sender's machine gave it.
type AgentClaim struct {
	ID        int64
	ProjectID int64
	Sender    string
	// RuleID is empty for a patch to a crash.
	RuleID    string
	Applied   bool
	Summary   string
	Outcome   report.Outcome
	Verdict   string
	Regressed []string `gorm:"serializer:json"`
	CreatedAt time.Time
}

// maxClaimText is where a claim's text is cut, so that a talkative agent's claim is still kept.
const maxClaimText = 10_000

// AddClaim records a claim and its outcome. It changes no audit, incident or verdict.
func (s *Store) AddClaim(ctx context.Context, projectID int64, sender *User, judged report.JudgedClaim) (*AgentClaim, error) {
	switch {
	case !slices.Contains([]report.Outcome{report.Resolved, report.Unresolved, report.Blocked}, judged.Outcome):
		return nil, invalid("outcome", "The outcome must be resolved, unresolved or blocked.")
	case judged.Outcome == report.Resolved && len(judged.Regressed) > 0:
		return nil, invalid("outcome", "A fix that broke something cannot be resolved.")
	case len(judged.RuleID) > len("SEC-001"):
		return nil, invalid("rule_id", "The rule's id must be like SEC-001.")
	}
	claim := &AgentClaim{
		ProjectID: projectID, Sender: sender.Name, RuleID: judged.RuleID, CreatedAt: s.Now(),
		Applied: judged.Claim.Applied, Summary: prose.Cut(judged.Claim.Summary, maxClaimText),
		Outcome: judged.Outcome, Verdict: prose.Cut(judged.Verdict, maxClaimText), Regressed: append([]string{}, judged.Regressed...),
	}
	makeStorable(reflect.ValueOf(claim))
	return claim, s.db.WithContext(ctx).Create(claim).Error
}

// Claims lists a project's claims, the newest first, beginning below the id before unless that is 0.
func (s *Store) Claims(ctx context.Context, projectID, before int64, limit int) (claims []AgentClaim, more bool, err error) {
	query := s.db.WithContext(ctx).Where("project_id = ?", projectID)
	if before > 0 {
		query = query.Where("id < ?", before)
	}
	err = query.Order("id DESC").Limit(limit + 1).Find(&claims).Error
	return claims[:min(len(claims), limit)], len(claims) > limit, err
}
