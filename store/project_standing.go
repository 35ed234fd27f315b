package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// VerifiedLately is how long a run speaks for its project.
const VerifiedLately = 7 * oneDay

// Standing is how a project's main branch is doing.
type Standing struct {
	ID   int64
	Name string
	// ToldAt is when the last run that could tell began.
	ToldAt *time.Time
	// Unresolved counts open and regressed incidents.
	Unresolved int
	// RunningID and QueuedID are the newest run in each of those states, on any branch.
	RunningID, QueuedID *int64
	// Recent holds the latest runs that were not cancelled, newest first, with only their result and start.
	Recent []Run `gorm:"-"`
}

// Verified says that the latest run could tell, and is recent.
func (s *Standing) Verified(now time.Time) bool {
	return len(s.Recent) > 0 && s.Recent[0].Told() && now.Sub(s.Recent[0].Began()) <= VerifiedLately
}

// ofProject selects the runs that speak for project p. A phone app's do so only where no backend
// was ever checked, so that a healthy one cannot cover for a backend that no longer starts.
const ofProject = `project_id = p.id AND (NOT mobile OR NOT EXISTS (SELECT FROM runs WHERE project_id = p.id AND NOT mobile AND ` + toldOnMain + `))`

var standingsQuery = fmt.Sprintf(`
	SELECT p.id, p.name,
		(SELECT %s FROM runs WHERE %s AND %s ORDER BY %s LIMIT 1) AS told_at,
		(SELECT coalesce(sum(incidents), 0) FROM incident_counts WHERE project_id = p.id AND state IN ('open', 'regressed')) AS unresolved,
		active.*
	FROM projects AS p, LATERAL (
		SELECT max(id) FILTER (WHERE state = 'running') AS running_id, max(id) FILTER (WHERE state = 'queued') AS queued_id
		FROM runs WHERE project_id = p.id AND state IN ('queued', 'running')
	) AS active WHERE ? ORDER BY lower(p.name)`, runBegan, ofProject, toldOnMain, newestBegins)

// recentRunsQuery promises no order, so that its rows are read while Postgres still looks for more.
var recentRunsQuery = fmt.Sprintf(`
	SELECT r.* FROM projects AS p, LATERAL (
		SELECT id, project_id, state, verdict, cause, discovered, probed, status_only, mobile, %s AS began
		FROM runs WHERE %s AND %s ORDER BY %s LIMIT ?
	) AS r WHERE ?`, runBegan, ofProject, endedOnMain, newestBegins)

// Standing gives one project's standing, with only its latest run, or ErrNotFound.
func (s *Store) Standing(ctx context.Context, projectID int64) (*Standing, error) {
	standings, err := s.Standings(ctx, OneProject(projectID), 1)
	if err != nil {
		return nil, err
	}
	if len(standings) == 0 {
		return nil, ErrNotFound
	}
	return standings[0], nil
}

// Standings lists the projects' standings by name, each with that many recent runs.
func (s *Store) Standings(ctx context.Context, in Visible, runs int) (standings []*Standing, err error) {
	var queries errgroup.Group
	queries.Go(func() error {
		return s.db.WithContext(ctx).Raw(standingsQuery, in.has("p.id")).Scan(&standings).Error
	})
	recent, err := s.recentRuns(ctx, in, runs)
	if err := cmp.Or(queries.Wait(), err); err != nil {
		return nil, err
	}
	for _, standing := range standings {
		standing.Recent = recent[standing.ID]
	}
	return standings, nil
}

// recentRuns gives each project's latest runs, newest first.
func (s *Store) recentRuns(ctx context.Context, in Visible, runs int) (map[int64][]Run, error) {
	byProject := map[int64][]Run{}
	var r Run
	into := []any{&r.ID, &r.ProjectID, &r.State, &r.Verdict, &r.Cause, &r.Discovered, &r.Probed, &r.StatusOnly, &r.Mobile, &r.StartedAt}
	err := eachRow(s.db.WithContext(ctx).Raw(recentRunsQuery, runs, in.has("p.id")), into, func() {
		known := byProject[r.ProjectID]
		byProject[r.ProjectID] = append(slices.Grow(known, runs-len(known)), r)
	})
	for _, recent := range byProject {
		slices.SortFunc(recent, func(a, b Run) int { return cmp.Or(b.StartedAt.Compare(*a.StartedAt), cmp.Compare(b.ID, a.ID)) })
	}
	return byProject, err
}

// ProjectNames gives the name of each of the projects by its id.
func (s *Store) ProjectNames(ctx context.Context, in Visible) (map[int64]string, error) {
	var projects []Project
	err := s.db.WithContext(ctx).Select("id", "name").Where(in.has("id")).Find(&projects).Error
	names := make(map[int64]string, len(projects))
	for _, project := range projects {
		names[project.ID] = project.Name
	}
	return names, err
}
