package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"gorm.io/gorm"
)

// Purpose is what a Link is for.
type Purpose string

// The purposes of a Link.
const (
	ForSetUp      Purpose = "set-up"
	ForInvitation Purpose = "invitation"
	ForReset      Purpose = "reset"
)

var linkLifetimes = map[Purpose]time.Duration{
	ForSetUp:      24 * time.Hour,
	ForInvitation: 7 * 24 * time.Hour,
	ForReset:      24 * time.Hour,
}

// Link lets whoever holds its token create an account, or set a password, once.
type Link struct {
	ID        int64
	TokenHash []byte `json:"-"`
	Purpose   Purpose
	// Email is empty for the set-up, where the first admin gives their own.
	Email string
	Role  Role
	// CreatedBy is the admin with whose role the link dies. It is nil for one that the server printed.
	CreatedBy *int64
	ExpiresAt time.Time
}

// SetUpToken gives the token that creates the first admin, or "" when there is one.
func (s *Store) SetUpToken(ctx context.Context) (string, error) {
	if done, err := s.HasUsers(ctx); done || err != nil {
		return "", err
	}
	return s.createLink(ctx, Link{Purpose: ForSetUp, Role: Admin})
}

// Invite gives the token of an invitation, which replaces any earlier one to that email.
func (s *Store) Invite(ctx context.Context, by *User, email string, role Role) (string, error) {
	email, err := cleanEmail(email)
	if err != nil {
		return "", err
	}
	if err := role.check(); err != nil {
		return "", err
	}
	_, err = userByEmail(s.db.WithContext(ctx), email)
	if err == nil {
		return "", invalid("email", "%s already has an account.", email)
	}
	if !errors.Is(err, ErrNotFound) {
		return "", err
	}
	return s.createLink(ctx, Link{Purpose: ForInvitation, Email: email, Role: role, CreatedBy: by.Ref()})
}

// ResetToken gives the token with which a user sets a new password. by is nil on the command line.
func (s *Store) ResetToken(ctx context.Context, by *User, email string) (string, error) {
	email, err := cleanEmail(email)
	if err != nil {
		return "", err
	}
	user, err := userByEmail(s.db.WithContext(ctx), email)
	switch {
	case errors.Is(err, ErrNotFound):
		return "", invalid("email", "No account has the email %s.", email)
	case err != nil:
		return "", err
	case user.Disabled:
		return "", invalid("email", "The account of %s is disabled. An admin must enable it first.", email)
	}
	return s.createLink(ctx, Link{Purpose: ForReset, Email: email, Role: user.Role, CreatedBy: by.Ref()})
}

func userByEmail(tx *gorm.DB, email string) (*User, error) {
	return take[User](tx.Where("email = ?", email))
}

func (s *Store) createLink(ctx context.Context, link Link) (string, error) {
	token := rand.Text()
	link.TokenHash, link.ExpiresAt = hashToken(token), s.Now().Add(linkLifetimes[link.Purpose])
	return token, s.transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Where("email = ? AND email <> ''", link.Email).Delete(&Link{}).Error; err != nil {
			return err
		}
		return tx.Create(&link).Error
	})
}

// Link gives what a token is for, or ErrNotFound when it is used up or expired.
func (s *Store) Link(ctx context.Context, token string) (*Link, error) {
	return s.link(s.db.WithContext(ctx), token)
}

func (s *Store) link(tx *gorm.DB, token string) (*Link, error) {
	return take[Link](tx.Where("token_hash = ? AND expires_at > ?", hashToken(token), s.Now()).
		Where("purpose <> ? OR NOT EXISTS (SELECT FROM users)", ForSetUp))
}

// UseLink creates the account, or sets the password, and uses the token up.
func (s *Store) UseLink(ctx context.Context, token string, account Account) (user *User, err error) {
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if err := lockUsers(tx); err != nil {
			return err
		}
		link, err := s.link(tx, token)
		if err != nil {
			return err
		}
		if err := tx.Delete(link).Error; err != nil {
			return err
		}
		switch link.Purpose {
		case ForReset:
			if user, err = take[User](tx.Where("email = ? AND NOT disabled", link.Email)); err != nil {
				return err
			}
			return s.setPassword(tx, user, account.Password)
		case ForInvitation:
			account.Email = link.Email
		}
		user, err = s.createUser(tx, account, link.Role)
		return err
	})
	return user, err
}

// Invitations lists those that can still be accepted.
func (s *Store) Invitations(ctx context.Context) (links []Link, err error) {
	err = s.db.WithContext(ctx).Where("purpose = ? AND expires_at > ?", ForInvitation, s.Now()).Order("email").Find(&links).Error
	return links, err
}

// WithdrawInvitation makes an invitation's link stop working.
func (s *Store) WithdrawInvitation(ctx context.Context, id int64) error {
	return affected(s.db.WithContext(ctx).Where("id = ? AND purpose = ?", id, ForInvitation).Delete(&Link{}))
}
