package store

import (
	"context"

	"reprobe/store/incident"
)

// IncidentsOfRun lists the incidents that a run saw.
func (s *Store) IncidentsOfRun(ctx context.Context, runID int64) (incidents []incident.Incident, err error) {
	err = s.db.WithContext(ctx).Scopes(withoutEvidence).
		Where("id IN (SELECT incident_id FROM incident_occurrences WHERE run_id = ?)", runID).Order("id").Find(&incidents).Error
	return incidents, err
}

// RegressedByRun lists the incidents that had ended, and that a run saw again.
func (s *Store) RegressedByRun(ctx context.Context, runID int64) (incidents []incident.Incident, err error) {
	err = s.db.WithContext(ctx).Scopes(withoutEvidence).Where(`id IN (
		SELECT incident_id FROM incident_occurrences JOIN incident_events USING (incident_id, run_id) WHERE run_id = ? AND kind = ?)`,
		runID, incident.EventRegressed).Order("id").Find(&incidents).Error
	return incidents, err
}

// UnseenIncident is one that stood open when a run began, and that the run did not see.
type UnseenIncident struct {
	// Incident holds only what names it.
	incident.Incident
	// Resolved says that this run proved it gone. If not, Why says what kept it from telling.
	Resolved bool
	Why      string
}

// UnseenByRun lists what an ended run made of the incidents that it was to re-check.
// It reads their timelines, so the answer stays the same whatever happened to them later.
func (s *Store) UnseenByRun(ctx context.Context, run *Run) (unseen []UnseenIncident, err error) {
	if !run.Main || run.State == Cancelled {
		return nil, nil
	}
	// A run that repeats the last reason adds no event, so the last one up to the run speaks for it.
	err = s.db.WithContext(ctx).Raw(`
		SELECT i.id, i.project_id, i.kind, i.title, i.route, last.kind = 'resolved' AS resolved,
			CASE WHEN last.kind IN ('resolved', 'not-rechecked') THEN last.text
				ELSE 'The incident changed while this run went on.' END AS why
		FROM incidents i, LATERAL (
			SELECT kind, text, run_id FROM incident_events
			WHERE incident_id = i.id AND (at, coalesce(run_id, 0)) <= (@began, @run)
				AND kind IN ('opened', 'regressed', 'reopened', 'not-rechecked', 'resolved', 'closed')
			ORDER BY at DESC, id DESC LIMIT 1) last
		WHERE i.project_id = @project AND (i.kind = 'mobile') = @mobile
			AND i.first_seen <= @began AND (i.ended_at IS NULL OR i.ended_at >= @began)
			AND last.kind <> 'closed' AND (last.kind <> 'resolved' OR last.run_id = @run)
			AND NOT EXISTS (SELECT FROM incident_occurrences WHERE incident_id = i.id AND run_id = @run)
		ORDER BY i.id`,
		map[string]any{"project": run.ProjectID, "run": run.ID, "began": run.Began(), "mobile": run.Mobile}).Scan(&unseen).Error
	return unseen, err
}
