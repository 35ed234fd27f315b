package store

import (
	"context"
	"slices"
	"time"
)

// comparedByDay counts the pull requests and branches whose comparison could tell, and those of them that regressed.
// Each counts once, however often it was compared, on the day of its first comparison in the two periods.
// It is not rolled up, since accepting a change alters an outcome later.
func (s *Store) comparedByDay(ctx context.Context, f TrendFilter, from time.Time) (days []DayTotals, err error) {
	// A bare commit may have been merged long ago.
	const namesACommit = `^[0-9a-f]{7,64}$|^HEAD|[~^]`
	query := s.db.WithContext(ctx).Raw(`
		SELECT project_id, day, count(*), count(*) FILTER (WHERE regressed) FROM (
			SELECT project_id, (min(c.created_at) AT TIME ZONE 'UTC')::date AS day, bool_or(outcome = 'regressed') AS regressed
			FROM comparisons AS c JOIN projects AS p ON p.id = project_id
			WHERE ? AND c.created_at >= ? AND c.created_at < ? AND incident_id IS NULL AND outcome NOT IN ('', 'inconclusive')
				AND (pull <> 0 OR head NOT IN ('', 'main', 'master', p.branch, p.default_branch) AND head !~ ?)
			GROUP BY project_id, pull, CASE pull WHEN 0 THEN head END
		) AS changes GROUP BY 1, 2`, f.projects().has("project_id"), from, from.AddDate(0, 0, 2*f.Days), namesACommit)
	row := DayTotals{Main: true}
	err = eachRow(query, []any{&row.ProjectID, &row.Day, &row.Compared, &row.Caught}, func() { days = append(days, row) })
	return days, err
}

// withCompared adds the comparisons to the main branch's rows, and a row for a day that had no run.
func withCompared(rows []TrendRow, compared []DayTotals, currentFrom time.Time) []TrendRow {
	type key struct{ project, day int64 }
	index := map[key]int{}
	for i, row := range rows {
		if row.Main {
			index[key{row.ProjectID, row.Day.Unix()}] = i
		}
	}
	for _, day := range compared {
		if i, found := index[key{day.ProjectID, day.Day.Unix()}]; found {
			rows[i].Totals = rows[i].Plus(day.Totals)
		} else {
			rows = append(rows, TrendRow{day, !day.Day.Before(currentFrom)})
		}
	}
	slices.SortStableFunc(rows, func(a, b TrendRow) int { return a.Day.Compare(b.Day) })
	return rows
}
