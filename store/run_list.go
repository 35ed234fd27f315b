package store

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"reprobe/engine/report"
)

// These match the partial indexes of the migration word for word.
const (
	runBegan     = "coalesce(started_at, created_at)"
	endedOnMain  = "main AND state IN ('done', 'error')"
	toldOnMain   = "main AND verdict NOT IN ('', 'no-run', 'inconclusive')"
	newestBegins = runBegan + " DESC, id DESC"
)

// CouldNotTell is the RunFilter.Result that selects inconclusive, no-run and error.
const CouldNotTell = "could-not-tell"

// Began is when the run took its code, or was asked for if it never did.
func (r *Run) Began() time.Time {
	if r.StartedAt != nil {
		return *r.StartedAt
	}
	return r.CreatedAt
}

// Told says that the run ended with an answer about the app, good or bad.
func (r *Run) Told() bool {
	return r.State == Done && r.Verdict != report.NoRun && r.Verdict != report.Inconclusive
}

// RunFilter selects runs. But for the projects, a zero field selects them all.
type RunFilter struct {
	// ProjectID selects one project. When it is 0, Within selects them.
	ProjectID int64
	Within    Visible
	// Result is a verdict, the state of a run that has none, or CouldNotTell.
	Result   string
	MainOnly bool
	// From and To are the first and the last UTC day.
	From, To time.Time
	// OlderThan or NewerThan is the id of the run next to the page.
	OlderThan, NewerThan int64
	Limit                int
}

// RunPage is some runs, newest first.
type RunPage struct {
	Runs         []Run
	Newer, Older bool
}

func (f RunFilter) narrow(query *gorm.DB) *gorm.DB {
	where := func(applies bool, condition string, args ...any) {
		if applies {
			query = query.Where(condition, args...)
		}
	}
	isVerdict := slices.Contains(report.Verdicts(), report.Verdict(f.Result))
	query = query.Where(f.Within.orOne(f.ProjectID).has("project_id"))
	where(f.MainOnly, "main")
	where(isVerdict, "verdict = ?", f.Result)
	where(f.Result == CouldNotTell, "(verdict IN ('no-run', 'inconclusive') OR state = 'error')")
	where(!isVerdict && f.Result != CouldNotTell && f.Result != "", "verdict = '' AND state = ?", f.Result)
	where(!f.From.IsZero(), "created_at >= ?", f.From)
	where(!f.To.IsZero(), "created_at < ?", f.To.Add(oneDay))
	where(f.OlderThan != 0, "(created_at, id) < ((SELECT created_at FROM runs WHERE id = ?), ?)", f.OlderThan, f.OlderThan)
	where(f.NewerThan != 0, "(created_at, id) > ((SELECT created_at FROM runs WHERE id = ?), ?)", f.NewerThan, f.NewerThan)
	return query
}

// Runs gives one page of runs.
func (s *Store) Runs(ctx context.Context, f RunFilter) (RunPage, error) {
	order := "created_at DESC, id DESC"
	if f.NewerThan != 0 {
		order = "created_at, id"
	}
	var runs []Run
	err := s.db.WithContext(ctx).Scopes(f.narrow).Order(order).Limit(f.Limit + 1).Find(&runs).Error
	more := len(runs) > f.Limit
	runs = runs[:min(len(runs), f.Limit)]
	if f.NewerThan != 0 {
		slices.Reverse(runs)
		return RunPage{Runs: runs, Newer: more, Older: true}, err
	}
	return RunPage{Runs: runs, Newer: f.OlderThan != 0, Older: more}, err
}

// LastConclusiveRun finds the last run of the main branch that began before this one and could tell.
func (s *Store) LastConclusiveRun(ctx context.Context, run *Run) (*Run, error) {
	return toldBefore(s.db.WithContext(ctx), run)
}

func toldBefore(tx *gorm.DB, run *Run) (*Run, error) {
	return take[Run](tx.Where("project_id = ? AND mobile = ? AND "+toldOnMain, run.ProjectID, run.Mobile).
		Where("("+runBegan+", id) < (?, ?)", run.Began(), run.ID).Order(newestBegins))
}
