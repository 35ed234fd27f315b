package store

import (
	"context"

	"gorm.io/gorm"
)

// MayManage says whether the user may start the project's runs and edit its expectations.
func (s *Store) MayManage(ctx context.Context, user *User, projectID int64) (may bool, err error) {
	if user == nil || user.Role != Owner {
		return user != nil && user.Role == Admin, nil
	}
	err = s.db.WithContext(ctx).
		Raw("SELECT EXISTS (SELECT FROM project_owners WHERE project_id = ? AND user_id = ?)", projectID, user.ID).Scan(&may).Error
	return may, err
}

// OwnerIDs lists the users whom the project names as its owners.
func (s *Store) OwnerIDs(ctx context.Context, projectID int64) (ids []int64, err error) {
	err = s.db.WithContext(ctx).Table("project_owners").Where("project_id = ?", projectID).Pluck("user_id", &ids).Error
	return ids, err
}

// SetOwners replaces the project's owners. Users without the owner role are left out.
func (s *Store) SetOwners(ctx context.Context, projectID int64, userIDs []int64) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		if _, err := lockProject(tx, projectID); err != nil {
			return err
		}
		if err := tx.Exec("DELETE FROM project_owners WHERE project_id = ?", projectID).Error; err != nil {
			return err
		}
		return tx.Exec("INSERT INTO project_owners SELECT ?, id FROM users WHERE role = ? AND id IN ?", projectID, Owner, userIDs).Error
	})
}
