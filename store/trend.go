package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
)

const oneDay = 24 * time.Hour

// DayTotals is one project's Totals on one UTC day, on its main branch or off it.
type DayTotals struct {
	ProjectID int64
	Day       time.Time
	Main      bool
	Totals
}

// TableName names the table for gorm.
func (DayTotals) TableName() string { return "daily_totals" }

// TrendFilter chooses the last Days days, up to and including today.
type TrendFilter struct {
	// ProjectID is 0 for all projects.
	ProjectID   int64
	Days        int
	AllBranches bool
}

// Period is a row of days. One without a run has zero Totals.
type Period struct {
	From time.Time
	Days []Totals
	Sum  Totals
}

// Date gives the date of one of the period's days.
func (p Period) Date(index int) time.Time { return p.From.AddDate(0, 0, index) }

// Trend is a period beside the one before it.
type Trend struct{ Current, Previous Period }

// Trend reads roll-ups alone, so its cost does not grow with the number of runs.
func (s *Store) Trend(ctx context.Context, f TrendFilter) (Trend, error) {
	from, query := s.bothPeriods(ctx, f)
	periods := [2]Period{{From: from, Days: make([]Totals, f.Days)}, {From: from.AddDate(0, 0, f.Days), Days: make([]Totals, f.Days)}}
	var row DayTotals
	names, into, columns := []string{"day"}, []any{&row.Day}, row.columns()
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		names, into = append(names, name), append(into, columns[name])
	}
	err := eachRow(query.Table(row.TableName()).Select(names).Where("project_id = ?", f.ProjectID), into, func() {
		index := int(row.Day.Sub(from) / oneDay)
		period, day := &periods[index/f.Days], index%f.Days
		period.Days[day], period.Sum = period.Days[day].Plus(row.Totals), period.Sum.Plus(row.Totals)
	})
	return Trend{Previous: periods[0], Current: periods[1]}, err
}

// TrendRows lists what Trend adds up, project by project, for both periods.
func (s *Store) TrendRows(ctx context.Context, f TrendFilter) (rows []DayTotals, err error) {
	_, query := s.bothPeriods(ctx, f)
	if f.ProjectID != allProjects {
		query = query.Where("project_id = ?", f.ProjectID)
	}
	err = query.Where("project_id <> ?", allProjects).Order("day, project_id, main DESC").Find(&rows).Error
	return rows, err
}

func (s *Store) bothPeriods(ctx context.Context, f TrendFilter) (from time.Time, query *gorm.DB) {
	today := startOfDay(s.Now())
	from = today.AddDate(0, 0, 1-2*f.Days)
	query = s.db.WithContext(ctx).Where("day BETWEEN ? AND ?", from, today)
	if !f.AllBranches {
		query = query.Where("main")
	}
	return from, query
}

func startOfDay(t time.Time) time.Time { return t.UTC().Truncate(oneDay) }
