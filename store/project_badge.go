package store

import "context"

// BadgeIsPublic says whether anybody may see the project's badge. A private project's never is.
func (s *Store) BadgeIsPublic(ctx context.Context, projectID int64) (public bool, err error) {
	err = s.db.WithContext(ctx).Raw("SELECT EXISTS (SELECT FROM project_badges JOIN projects ON id = project_id WHERE open AND id = ?)", projectID).
		Scan(&public).Error
	return public, err
}

// SetBadgePublic publishes the project's badge, or withdraws it.
func (s *Store) SetBadgePublic(ctx context.Context, projectID int64, public bool) error {
	if public {
		return s.db.WithContext(ctx).Exec("INSERT INTO project_badges VALUES (?) ON CONFLICT DO NOTHING", projectID).Error
	}
	return s.db.WithContext(ctx).Exec("DELETE FROM project_badges WHERE project_id = ?", projectID).Error
}
