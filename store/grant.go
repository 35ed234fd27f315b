package store

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// Grantee is a user or a group: exactly one of its ids is set.
type Grantee struct{ UserID, GroupID int64 }

// Grant is a person or a group that a project names.
type Grant struct {
	Grantee
	ProjectID int64
	// Name is the user's or the group's. Email is empty for a group, and Provided false for a user.
	Name, Email    string
	Provided, Owns bool
}

// SetOpen opens a project to everybody who can sign in, or makes it private, which withdraws its badge.
func (s *Store) SetOpen(ctx context.Context, projectID int64, open bool) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := affected(tx.Model(&Project{ID: projectID}).Update("open", open)); err != nil || open {
			return err
		}
		return tx.Exec("DELETE FROM project_badges WHERE project_id = ?", projectID).Error
	})
}

// Grants lists whom the projects name: the groups, then the people.
func (s *Store) Grants(ctx context.Context, in Visible) (grants []Grant, err error) {
	err = s.db.WithContext(ctx).Raw(`
		SELECT project_id, coalesce(user_id, 0) AS user_id, coalesce(group_id, 0) AS group_id, owns,
			coalesce(users.name, groups.name) AS name, coalesce(email, '') AS email, coalesce(provided, false) AS provided
		FROM grants LEFT JOIN users ON users.id = user_id LEFT JOIN groups ON groups.id = group_id
		WHERE ? ORDER BY group_id IS NULL, lower(coalesce(users.name, groups.name))`, in.has("project_id")).Scan(&grants).Error
	return grants, err
}

// Grant names a person or a group in a project at a level, or takes them out for NoAccess.
func (s *Store) Grant(ctx context.Context, projectID int64, to Grantee, level Level) error {
	if level != NoAccess && level != MayView && level != MayManage {
		return invalid("level", "The access must be view, manage or none.")
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		// The lock keeps a grant from slipping past a demotion.
		if err := lockUsers(tx); err != nil {
			return err
		}
		err := tx.Exec("DELETE FROM grants WHERE project_id = ? AND (user_id = ? OR group_id = ?)", projectID, to.UserID, to.GroupID).Error
		if err != nil || level == NoAccess {
			return err
		}
		if err := to.check(tx, level); errors.Is(err, ErrNotFound) {
			return invalid("who", "Choose a group, or a person with an active account.")
		} else if err != nil {
			return err
		}
		return tx.Exec("INSERT INTO grants VALUES (?, nullif(?::bigint, 0), nullif(?::bigint, 0), ?)",
			projectID, to.UserID, to.GroupID, level == MayManage).Error
	})
}

func (g Grantee) check(tx *gorm.DB, level Level) error {
	if g.GroupID != 0 {
		_, err := take[Group](tx.Where("id = ?", g.GroupID))
		return err
	}
	user, err := take[User](tx.Where("id = ? AND NOT disabled", g.UserID))
	if err == nil && level == MayManage && user.Role != Owner {
		return invalid("", "%s has the role %s. Only somebody with the owner role can own a project.", user.Name, user.Role)
	}
	return err
}
