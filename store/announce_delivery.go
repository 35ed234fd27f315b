package store

import (
	"context"
	"time"

	"gorm.io/gorm"
)

// Delivery is how a project's recent announcements have fared. The queue forgets each after some days.
type Delivery struct {
	// Waiting counts those that are yet to be delivered, and Lost those that were given up.
	Waiting, Lost int
	// CreatedAt is of the oldest one that waits, or else of the newest.
	CreatedAt time.Time
	// Delivered says that this one arrived, and so that none waits. If not, Failure is why its last try failed, if one has.
	Delivered bool
	Failure   string
}

func announcements(tx *gorm.DB, projectID int64) *gorm.DB {
	return tx.Table("river_job").Where("kind = ? AND args @> jsonb_build_object('project', ?::bigint)", AnnounceArgs{}.Kind(), projectID)
}

// LastDelivery gives ErrNotFound when no announcement of the project is known.
func (s *Store) LastDelivery(ctx context.Context, projectID int64) (*Delivery, error) {
	return take[Delivery](announcements(s.db.WithContext(ctx), projectID).Select(`
		count(*) FILTER (WHERE finalized_at IS NULL) OVER () AS waiting,
		count(*) FILTER (WHERE state IN ('discarded', 'cancelled')) OVER () AS lost,
		created_at, state = 'completed' AS delivered,
		CASE WHEN state <> 'completed' THEN coalesce(errors[cardinality(errors)]->>'error', '') ELSE '' END AS failure`).
		Order("CASE WHEN finalized_at IS NULL THEN id END, id DESC"))
}

// EarlierAnnouncement says when the project's oldest undelivered announcement before a job is tried next, or gives ErrNotFound.
func (s *Store) EarlierAnnouncement(ctx context.Context, projectID, jobID int64) (time.Time, error) {
	job, err := take[struct{ ScheduledAt time.Time }](announcements(s.db.WithContext(ctx), projectID).
		Select("scheduled_at").Where("id < ? AND finalized_at IS NULL", jobID).Order("id"))
	if err != nil {
		return time.Time{}, err
	}
	return job.ScheduledAt, nil
}
