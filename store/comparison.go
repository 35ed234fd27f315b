package store

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"reprobe/engine/report/comparison"
)

// Waiting is the state of a fork's comparison until an owner allows it.
const Waiting RunState = "waiting"

const maxReason = 500

// Comparison is work on two commits of a project. It has no part in the project's incidents.
type Comparison struct {
	ID        int64
	ProjectID int64
	// IncidentID makes it the search from Base to Head for that incident's first bad commit.
	IncidentID *int64
	State      RunState
	// Base and Head are refs. An empty Head is the project's folder as it stands.
	Base, Head string
	// Pull is the number of its pull request, if it has one, and PullRef where the git host keeps that.
	Pull           int
	PullRef, Title string
	// Fork says that Head is a stranger's code.
	Fork bool
	// StartedBy names who asked for it, or allowed it.
	StartedBy string
	// Outcome and Scope are set once it is done. Cause also says why it is not.
	Outcome, Scope, Cause string

	// Lists leave these out. Accepted holds the reasons that owners gave here, by the change's id.
	Progress  []string              `gorm:"serializer:json"`
	Report    *comparison.Report    `gorm:"serializer:json"`
	Bisection *comparison.Bisection `gorm:"serializer:json"`
	Accepted  map[string]string     `gorm:"serializer:json"`

	Attempt    int
	CreatedAt  time.Time
	FinishedAt *time.Time
}

// Path is the comparison's page in the dashboard.
func (c *Comparison) Path() string {
	return fmt.Sprintf("/projects/%d/comparisons/%d", c.ProjectID, c.ID)
}

// Ended says that nothing more will come of it.
func (c *Comparison) Ended() bool { return c.State != Waiting && c.State.Ended() }

func comparisonsOf(db *gorm.DB, projectID int64) *gorm.DB {
	return db.Where("project_id = ? AND incident_id IS NULL", projectID)
}

// Comparison finds one comparison of a project.
func (s *Store) Comparison(ctx context.Context, projectID, id int64) (*Comparison, error) {
	return take[Comparison](comparisonsOf(s.db.WithContext(ctx), projectID).Where("id = ?", id))
}

// ProjectOfComparison gives the id of the project that a comparison belongs to.
func (s *Store) ProjectOfComparison(ctx context.Context, id int64) (int64, error) {
	c, err := take[Comparison](s.db.WithContext(ctx).Select("project_id").Where("id = ?", id))
	if err != nil {
		return 0, err
	}
	return c.ProjectID, nil
}

// Comparisons lists a project's, the newest first. A belowID of 0 begins at the newest.
func (s *Store) Comparisons(ctx context.Context, projectID, belowID int64, limit int) (list []Comparison, err error) {
	query := comparisonsOf(s.db.WithContext(ctx), projectID).Omit("progress", "report", "bisection", "accepted")
	if belowID > 0 {
		query = query.Where("id < ?", belowID)
	}
	err = query.Order("id DESC").Limit(limit).Find(&list).Error
	return list, err
}

// changeComparison saves what change does to a comparison, which is locked meanwhile.
func (s *Store) changeComparison(ctx context.Context, id int64, change func(tx *gorm.DB, c *Comparison) error) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		c, err := take[Comparison](tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Where("id = ?", id))
		if err != nil {
			return err
		}
		if err := change(tx, c); err != nil {
			return err
		}
		return tx.Save(c).Error
	})
}

func (s *Store) endComparison(c *Comparison, state RunState, cause string) {
	c.State, c.Cause, c.FinishedAt = state, storable(cause), new(s.Now())
}

// CancelComparison ends one now, unless it has ended. Its worker stops at its next heartbeat.
func (s *Store) CancelComparison(ctx context.Context, id int64, by *User) error {
	return s.changeComparison(ctx, id, func(_ *gorm.DB, c *Comparison) error {
		if !c.Ended() {
			s.endComparison(c, Cancelled, by.Name+" cancelled the comparison.")
		}
		return nil
	})
}

// AcceptChange records why a change is intended, and works the outcome out again. An empty reason is refused.
func (s *Store) AcceptChange(ctx context.Context, id int64, change, reason string, by *User) error {
	field := "reason-" + change
	reason, err := oneLine(field, reason, maxReason)
	if err != nil {
		return err
	}
	if reason == "" {
		return invalid(field, "Say why this change is intended.")
	}
	reason += " (" + by.Name + ")"
	return s.changeComparison(ctx, id, func(_ *gorm.DB, c *Comparison) error {
		if c.Report == nil || !c.Report.Accept(change, reason) {
			return invalid("", "The comparison has no such change that can be accepted. A new crash never can.")
		}
		if c.Accepted == nil {
			c.Accepted = map[string]string{}
		}
		c.Accepted[change] = reason
		c.conclude()
		return nil
	})
}

func (c *Comparison) conclude() {
	c.Report.Conclude()
	c.Outcome, c.Scope, c.Cause = string(c.Report.Outcome), c.Report.Scope.String(), c.Report.Cause
}
