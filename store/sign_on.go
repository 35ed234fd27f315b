package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// SignOnLifetime is how long a single sign-on lasts, and so how long a change at the provider may go unheard.
const SignOnLifetime = 12 * time.Hour

// Identity is what the sign-on provider says of a person.
type Identity struct {
	Issuer, Subject string
	Email, Name     string
	// EmailVerified is needed to take over an account that has the same email.
	EmailVerified bool
	Groups        []string
	// Role is empty when none of the groups gives one.
	Role Role
}

// SignOn gives the user that the provider vouches for, with the role and the groups that it gives them now.
// A refusal is an *Invalid.
func (s *Store) SignOn(ctx context.Context, who Identity) (user *User, err error) {
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if err := lockUsers(tx); err != nil {
			return err
		}
		user, err = take[User](tx.Where("issuer = ? AND subject = ? AND subject <> ''", who.Issuer, who.Subject))
		if errors.Is(err, ErrNotFound) {
			if who.Role == "" {
				return nil
			}
			user, err = enrol(tx, who)
		}
		switch {
		case err != nil:
			return err
		case user.Disabled:
			return invalid("", "Your account is disabled. An admin can enable it.")
		case who.Role == "":
			return errors.Join(changeAccess(tx, user, Viewer, false), syncGroups(tx, user.ID, nil), shutOut(tx, user.ID))
		}
		if err := errors.Join(changeAccess(tx, user, who.Role, false), syncGroups(tx, user.ID, who.Groups), followEmail(tx, user, who)); err != nil {
			return err
		}
		if err := tx.Model(user).Update("password_hash", "").Error; err != nil {
			return err
		}
		return keepAnAdmin(tx, "Signing you in would leave this server with no admin. Somebody in one of --oidc-admin-groups must sign in first.")
	})
	if err == nil && who.Role == "" {
		return nil, invalid("", "None of your groups may use Reprobe. Ask an admin which group you need.")
	}
	return user, err
}

// enrol makes an account for a new identity, or hands it the one that has its email.
func enrol(tx *gorm.DB, who Identity) (*User, error) {
	email, err := cleanEmail(who.Email)
	if err != nil {
		return nil, invalid("", "The provider gave no email address for you. An admin must let it send the email claim.")
	}
	user, err := userByEmail(tx, email)
	if errors.Is(err, ErrNotFound) {
		name, err := oneLine("name", who.Name, 100)
		if err != nil {
			name = email
		}
		user = &User{Email: email, Name: name, Role: who.Role, Issuer: who.Issuer, Subject: who.Subject}
		return user, tx.Create(user).Error
	}
	switch {
	case err != nil:
		return nil, err
	case user.Issuer == who.Issuer:
		return nil, invalid("", "%s belongs to somebody else at the provider.", email)
	case !who.EmailVerified:
		return nil, invalid("", "%s already has an account, and the provider does not say that it has verified the address as yours.", email)
	}
	if err := endSessions(tx, user.ID); err != nil {
		return nil, err
	}
	return user, tx.Model(user).Updates(map[string]any{"issuer": who.Issuer, "subject": who.Subject}).Error
}

// followEmail takes over a new address, unless another account has it.
func followEmail(tx *gorm.DB, user *User, who Identity) error {
	email, unusable := cleanEmail(who.Email)
	if unusable != nil || !who.EmailVerified {
		return nil //nolint:nilerr // The old address still serves.
	}
	return tx.Exec("UPDATE users SET email = ? WHERE id = ? AND NOT EXISTS (SELECT FROM users WHERE email = ?)", email, user.ID, email).Error
}

// syncGroups replaces the user's places in the provider's groups, and leaves those in Reprobe's own.
func syncGroups(tx *gorm.DB, userID int64, names []string) error {
	err := tx.Exec("DELETE FROM group_members WHERE user_id = ? AND group_id IN (SELECT id FROM groups WHERE provided)", userID).Error
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		clean, err := oneLine("group", name, maxGroupName)
		return err != nil || clean != name
	})
	if err != nil || len(names) == 0 {
		return err
	}
	groups := make([]Group, len(names))
	for i, name := range names {
		groups[i] = Group{Name: name, Provided: true}
	}
	if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&groups).Error; err != nil {
		return err
	}
	return tx.Exec("INSERT INTO group_members SELECT id, ? FROM groups WHERE provided AND name IN ?", userID, names).Error
}
