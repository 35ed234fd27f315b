package store

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

const maxGroupName = 250

// Group is a set of people whom a project can name at once.
type Group struct {
	ID   int64
	Name string
	// Provided says that the sign-on provider decides who is in it.
	Provided bool
	// Members are filled in by Groups.
	Members []User `gorm:"many2many:group_members"`
}

// Groups lists every group by name, with its members.
func (s *Store) Groups(ctx context.Context) (groups []Group, err error) {
	byName := func(query *gorm.DB) *gorm.DB { return query.Order("lower(name), id") }
	err = s.db.WithContext(ctx).Preload("Members", byName).Scopes(byName).Find(&groups).Error
	return groups, err
}

// CreateGroup adds an empty group.
func (s *Store) CreateGroup(ctx context.Context, name string, provided bool) (*Group, error) {
	name, err := oneLine("name", name, maxGroupName)
	if err != nil {
		return nil, err
	}
	group := &Group{Name: name, Provided: provided}
	if err = s.db.WithContext(ctx).Create(group).Error; errors.Is(err, gorm.ErrDuplicatedKey) {
		return nil, invalid("name", "There is already a group called %s.", name)
	}
	return group, err
}

// DeleteGroup also ends the access that its members had through it.
func (s *Store) DeleteGroup(ctx context.Context, id int64) error {
	return affected(s.db.WithContext(ctx).Delete(&Group{}, "id = ?", id))
}

// SetMember puts a user into one of Reprobe's own groups, or takes them out.
func (s *Store) SetMember(ctx context.Context, groupID, userID int64, member bool) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := lockUsers(tx); err != nil {
			return err
		}
		group, err := take[Group](tx.Where("id = ?", groupID))
		if err != nil {
			return err
		}
		if group.Provided {
			return invalid("", "The sign-on provider decides who is in %s.", group.Name)
		}
		if err := tx.Exec("DELETE FROM group_members WHERE group_id = ? AND user_id = ?", groupID, userID).Error; err != nil || !member {
			return err
		}
		err = affected(tx.Exec("INSERT INTO group_members SELECT ?, id FROM users WHERE id = ? AND NOT disabled", groupID, userID))
		if errors.Is(err, ErrNotFound) {
			return invalid("", "Choose a person with an active account.")
		}
		return err
	})
}
