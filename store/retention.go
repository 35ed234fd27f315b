package store

import (
	"context"
	"errors"
)

const pruneBatch = 500

// Prune deletes what has expired: sessions, links, and the reports, logs and
// progress of runs and comparisons older than that many days (0 keeps them all). Summaries, trends
// and incidents stay, as does each project's latest report of its main branch.
func (s *Store) Prune(ctx context.Context, days int) error {
	db, now := s.db.WithContext(ctx), s.Now()
	err := errors.Join(
		db.Exec("DELETE FROM sessions WHERE expires_at < ?", now).Error,
		db.Exec("DELETE FROM submissions WHERE expires_at < ?", now).Error,
		db.Exec("DELETE FROM links WHERE expires_at < ?", now).Error,
		db.Exec("DELETE FROM sign_in_attempts WHERE at < ?", now.Add(-attemptWindow)).Error,
	)
	if days > 0 {
		err = errors.Join(
			err,
			db.Exec("UPDATE comparisons SET report = NULL WHERE report IS NOT NULL AND finished_at < ?", now.AddDate(0, 0, -days)).Error,
		)
	}
	for pruned := pruneBatch; days > 0 && err == nil && pruned == pruneBatch; {
		err = db.Raw(`
			WITH reports AS (
				DELETE FROM run_reports WHERE run_id IN (
					SELECT run_id FROM run_reports JOIN runs old ON old.id = run_id
					WHERE run_reports.created_at < ? AND run_id IS DISTINCT FROM (
						SELECT max(id) FROM runs WHERE project_id = old.project_id AND main AND mobile = old.mobile AND state = 'done')
					LIMIT ?)
				RETURNING run_id
			), events AS (DELETE FROM run_events WHERE run_id IN (SELECT run_id FROM reports))
			SELECT count(*) FROM reports`, now.AddDate(0, 0, -days), pruneBatch).Scan(&pruned).Error
	}
	return err
}
