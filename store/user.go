package store

import (
	"context"
	"errors"
	"net/mail"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Role is what a user may do. Viewers and owners see the open projects, and those that name them.
type Role string

// The roles, from the least to the most trusted.
const (
	Viewer Role = "viewer"
	// Owner may start the runs and edit the expectations of the projects that name them.
	Owner Role = "owner"
	// Admin manages users, and the sources and commands of every project.
	Admin Role = "admin"
)

func (r Role) check() error {
	if r != Viewer && r != Owner && r != Admin {
		return invalid("role", "The role must be viewer, owner or admin.")
	}
	return nil
}

// User is a person with an account.
type User struct {
	ID           int64
	Email        string
	Name         string
	Role         Role
	PasswordHash string `json:"-"`
	// Issuer and Subject say who they are at the sign-on provider, and are empty until they first sign on.
	Issuer, Subject string
	Disabled        bool
	CreatedAt       time.Time
}

// Ref is the value for a column that refers to the user. It is nil for nobody,
// and for the admin token of the environment, which has no row.
func (u *User) Ref() *int64 {
	if u == nil || u.ID == 0 {
		return nil
	}
	return &u.ID
}

// SignsOn says that the user comes in through the sign-on provider, and has no password.
func (u *User) SignsOn() bool { return u.Subject != "" && u.PasswordHash == "" }

// Account is what a new user fills in.
type Account struct {
	Email, Name, Password string
}

// CreateUser adds a user with a role.
func (s *Store) CreateUser(ctx context.Context, account Account, role Role) (*User, error) {
	return s.createUser(s.db.WithContext(ctx), account, role)
}

func (s *Store) createUser(tx *gorm.DB, account Account, role Role) (_ *User, err error) {
	user := &User{Role: role}
	if err := role.check(); err != nil {
		return nil, err
	}
	if user.Name, err = oneLine("name", account.Name, 100); err != nil {
		return nil, err
	}
	if user.Email, err = cleanEmail(account.Email); err != nil {
		return nil, err
	}
	if user.PasswordHash, err = s.hashPassword(account.Password); err != nil {
		return nil, err
	}
	err = tx.Create(user).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return nil, invalid("email", "%s already has an account.", user.Email)
	}
	return user, err
}

// User finds one user, disabled or not.
func (s *Store) User(ctx context.Context, id int64) (*User, error) {
	return take[User](s.db.WithContext(ctx).Where("id = ?", id))
}

// Users lists every user by name.
func (s *Store) Users(ctx context.Context) (users []User, err error) {
	err = s.db.WithContext(ctx).Order("lower(name), id").Find(&users).Error
	return users, err
}

// HasUsers is false until the first admin has been created.
func (s *Store) HasUsers(ctx context.Context) (bool, error) { return hasUsers(s.db.WithContext(ctx)) }

func hasUsers(tx *gorm.DB) (found bool, err error) {
	err = tx.Raw("SELECT EXISTS (SELECT FROM users)").Scan(&found).Error
	return found, err
}

// RenameUser changes the name that others see.
func (s *Store) RenameUser(ctx context.Context, id int64, name string) error {
	name, err := oneLine("name", name, 100)
	if err != nil {
		return err
	}
	return affected(s.db.WithContext(ctx).Model(&User{ID: id}).Update("name", name))
}

// SetAccess changes a user's role, or shuts them out. It never leaves the server without an admin.
func (s *Store) SetAccess(ctx context.Context, id int64, role Role, disabled bool) error {
	if err := role.check(); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := lockUsers(tx); err != nil {
			return err
		}
		user, err := take[User](tx.Where("id = ?", id))
		if err != nil {
			return err
		}
		if err := changeAccess(tx, user, role, disabled); err != nil {
			return err
		}
		return keepAnAdmin(tx, "That would leave no admin. Make somebody else an admin first.")
	})
}

// changeAccess deletes whatever the user may no longer have, so that giving a role back revives nothing.
func changeAccess(tx *gorm.DB, user *User, role Role, disabled bool) (err error) {
	run := func(applies bool, statement string) {
		if applies && err == nil {
			err = tx.Exec(statement, user.ID).Error
		}
	}
	// A link that does not say who made it may be theirs.
	run(user.Role == Admin && (role != Admin || disabled), "DELETE FROM links WHERE created_by = ? OR created_by IS NULL")
	run(role != Owner, "UPDATE grants SET owns = false WHERE user_id = ?")
	run(disabled, "DELETE FROM grants WHERE user_id = ?")
	run(disabled, "DELETE FROM group_members WHERE user_id = ?")
	if disabled && err == nil {
		err = shutOut(tx, user.ID)
	}
	if err != nil {
		return err
	}
	return tx.Model(user).Updates(map[string]any{"role": role, "disabled": disabled}).Error
}

// shutOut ends every way in that a user holds, but for their password.
func shutOut(tx *gorm.DB, userID int64) error {
	if err := tx.Where("user_id = ?", userID).Delete(&APIToken{}).Error; err != nil {
		return err
	}
	return endSessions(tx, userID)
}

func keepAnAdmin(tx *gorm.DB, refusal string) error {
	var admins int64
	if err := tx.Model(&User{}).Where("role = ? AND NOT disabled", Admin).Count(&admins).Error; err != nil || admins > 0 {
		return err
	}
	return &Invalid{Message: refusal}
}

// lockUsers serialises the changes that depend on who else exists.
func lockUsers(tx *gorm.DB) error {
	return tx.Exec("LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE").Error
}

func cleanEmail(email string) (string, error) {
	email, err := oneLine("email", email, 254)
	if err != nil {
		return "", err
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", invalid("email", "%q is not an email address.", email)
	}
	return strings.ToLower(email), nil
}
