package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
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
	// ProjectID selects one project. When it is 0, Within selects them.
	ProjectID   int64
	Within      Visible
	Days        int
	AllBranches bool
}

func (f TrendFilter) projects() Visible { return f.Within.orOne(f.ProjectID) }

// Period is a row of days. One without a run has zero Totals.
type Period struct {
	From time.Time
	Days []Totals
	Sum  Totals
}

// Date gives the date of one of the period's days.
func (p Period) Date(index int) time.Time { return p.From.AddDate(0, 0, index) }

// Trend is a period beside the one before it.
type Trend struct {
	Current, Previous Period
	// Lapsed counts the projects that ran in the period before, and not since. It is 0 for one project's trend.
	Lapsed int
}

// Trend reads roll-ups and comparisons, so its cost does not grow with the number of runs.
func (s *Store) Trend(ctx context.Context, f TrendFilter) (Trend, error) {
	from, query := s.bothPeriods(ctx, f)
	periods := [2]Period{{From: from, Days: make([]Totals, f.Days)}, {From: from.AddDate(0, 0, f.Days), Days: make([]Totals, f.Days)}}
	var row DayTotals
	rollUps, sign := f.projects().rollUps()
	names, into, columns := []string{"day"}, []any{&row.Day}, row.columns()
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		names, into = append(names, "sum("+sign+name+")::bigint"), append(into, columns[name])
	}
	add := func(row DayTotals) {
		index := int(row.Day.Sub(from) / oneDay)
		period, day := &periods[index/f.Days], index%f.Days
		period.Days[day], period.Sum = period.Days[day].Plus(row.Totals), period.Sum.Plus(row.Totals)
	}
	compared, err := s.comparedByDay(ctx, f, from)
	if err != nil {
		return Trend{}, err
	}
	for _, day := range compared {
		add(day)
	}
	err = eachRow(query.Table(row.TableName()).Select(strings.Join(names, ", ")).Where(rollUps).Group("day"), into, func() { add(row) })
	trend := Trend{Previous: periods[0], Current: periods[1]}
	if err != nil || f.ProjectID != 0 {
		return trend, err
	}
	_, query = s.bothPeriods(ctx, f)
	lastDay := query.Table(row.TableName()).Select("max(day)").Where("project_id = projects.id")
	err = s.db.WithContext(ctx).Raw("SELECT count(*) FROM projects WHERE ? AND (?) < ?", f.Within.has("id"), lastDay, trend.Current.From).
		Scan(&trend.Lapsed).Error
	return trend, err
}

// rollUps selects the fewest rows that add up to the projects' totals, with what to put before each figure.
// For somebody who sees most projects, that is the row of all projects less those of the others.
func (v Visible) rollUps() (rows clause.Expr, sign string) {
	switch {
	case v.all:
		return OneProject(allProjects).has("project_id"), ""
	case v.most:
		return gorm.Expr("project_id = ANY(ARRAY(SELECT id FROM projects WHERE NOT (?)) || 0::bigint)", v.has("id")),
			"CASE project_id WHEN 0 THEN 1 ELSE -1 END * "
	}
	return v.has("project_id"), ""
}

// ProjectTrend is one project's part of a Trend, as sums without days.
type ProjectTrend struct {
	ID                int64
	Name              string
	Current, Previous Totals
}

// ProjectTrends lists the filter's projects by name, also one with no run.
func (s *Store) ProjectTrends(ctx context.Context, f TrendFilter) ([]*ProjectTrend, error) {
	from, days := s.bothPeriods(ctx, f)
	var project ProjectTrend
	var current bool
	var sum Totals
	selected, into := "p.id, p.name, coalesce(d.day >= ?, false)", []any{&project.ID, &project.Name, &current}
	for name, field := range sum.columns() {
		selected, into = selected+", coalesce(sum(d."+name+"), 0)::bigint", append(into, field)
	}
	query := s.db.WithContext(ctx).Raw(
		"SELECT "+selected+" FROM projects AS p LEFT JOIN (?) AS d ON d.project_id = p.id WHERE ? GROUP BY 1, 3 ORDER BY lower(p.name)",
		from.AddDate(0, 0, f.Days), days.Model(&DayTotals{}), f.projects().has("p.id"))
	var trends []*ProjectTrend
	byID := map[int64]*ProjectTrend{}
	err := eachRow(query, into, func() {
		if len(trends) == 0 || trends[len(trends)-1].ID != project.ID {
			trends = append(trends, new(project))
			byID[project.ID] = trends[len(trends)-1]
		}
		if last := trends[len(trends)-1]; current {
			last.Current = sum
		} else {
			last.Previous = sum
		}
	})
	if err != nil {
		return nil, err
	}
	compared, err := s.comparedByDay(ctx, f, from)
	for _, day := range compared {
		switch trend := byID[day.ProjectID]; {
		case trend == nil: // It was added meanwhile.
		case day.Day.Before(from.AddDate(0, 0, f.Days)):
			trend.Previous = trend.Previous.Plus(day.Totals)
		default:
			trend.Current = trend.Current.Plus(day.Totals)
		}
	}
	return trends, err
}

// TrendRow is one project's day in a Trend.
type TrendRow struct {
	DayTotals
	// Current is false for the period before.
	Current bool
}

// TrendRows lists what Trend adds up, project by project, for both periods.
func (s *Store) TrendRows(ctx context.Context, f TrendFilter) (rows []TrendRow, err error) {
	from, query := s.bothPeriods(ctx, f)
	err = query.Select("*, day >= ? AS current", from.AddDate(0, 0, f.Days)).Where(f.projects().has("project_id")).
		Where("project_id <> ?", allProjects).Order("day, project_id, main DESC").Find(&rows).Error
	if err != nil {
		return nil, err
	}
	compared, err := s.comparedByDay(ctx, f, from)
	return withCompared(rows, compared, from.AddDate(0, 0, f.Days)), err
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
