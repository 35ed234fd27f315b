package store

import (
	"context"
	"time"
)

// Census is the state of some projects, for monitoring.
type Census struct {
	Queued, Running int
	// LongestWait is the age of the oldest queued run.
	LongestWait time.Duration
	// Projects counts projects by how their last run of the main branch ended:
	// a verdict, "error", or "none".
	Projects map[string]int
}

// Census counts runs and projects.
func (s *Store) Census(ctx context.Context, in Visible) (Census, error) {
	db, census := s.db.WithContext(ctx), Census{Projects: map[string]int{}}
	var oldest *time.Time
	err := db.Raw(`
		SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),
		       min(created_at) FILTER (WHERE state = 'queued')
		FROM runs WHERE state IN ('queued', 'running') AND ?`, in.has("project_id")).
		Row().Scan(&census.Queued, &census.Running, &oldest)
	if err != nil {
		return census, err
	}
	if oldest != nil {
		census.LongestWait = s.Now().Sub(*oldest)
	}
	var results []string
	err = db.Raw(`
		SELECT coalesce((SELECT coalesce(nullif(verdict, ''), state) FROM runs
			WHERE `+ofProject+` AND `+endedOnMain+` ORDER BY `+newestBegins+` LIMIT 1), 'none')
		FROM projects AS p WHERE ?`, in.has("p.id")).Scan(&results).Error
	for _, result := range results {
		census.Projects[result]++
	}
	return census, err
}
