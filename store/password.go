package store

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"gorm.io/gorm"
)

// MinPasswordLength is in characters.
const MinPasswordLength = 10

// The limits on wrong passwords. The first is tight, and the others are loose,
// so that a stranger's guesses do not readily lock the account's owner out.
const (
	attemptWindow         = 15 * time.Minute
	maxAttemptsForPair    = 10
	maxAttemptsForEmail   = 100
	maxAttemptsForAddress = 100
)

// The ways in which CheckPassword refuses.
var (
	ErrWrongPassword   = errors.New("wrong email or password")
	ErrTooManyAttempts = errors.New("too many sign-in attempts")
)

// CheckPassword gives the user whose email and password these are. The limit
// on attempts from a network address holds across all servers.
func (s *Store) CheckPassword(ctx context.Context, email, password, address string) (*User, error) {
	email, err := cleanEmail(email)
	if err != nil {
		return nil, ErrWrongPassword
	}
	if err := s.countAttempt(ctx, email, address); err != nil {
		return nil, err
	}
	db := s.db.WithContext(ctx)
	user, err := take[User](db.Where("email = ? AND NOT disabled AND password_hash <> ''", email))
	if errors.Is(err, ErrNotFound) {
		// The same work as for a known email, so that the time taken gives nothing away.
		_, _ = bcrypt.GenerateFromPassword(digest(password), s.passwordCost)
		return nil, ErrWrongPassword
	}
	if err != nil {
		return nil, err
	}
	if bcrypt.CompareHashAndPassword([]byte(user.PasswordHash), digest(password)) != nil {
		return nil, ErrWrongPassword
	}
	return user, db.Exec("DELETE FROM sign_in_attempts WHERE email = ? AND address = ?", email, address).Error
}

// countAttempt records an attempt before it is checked, so that parallel guesses count too.
func (s *Store) countAttempt(ctx context.Context, email, address string) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Exec("LOCK TABLE sign_in_attempts IN SHARE ROW EXCLUSIVE MODE").Error; err != nil {
			return err
		}
		var pair, byEmail, byAddress int
		err := tx.Raw(`
			SELECT count(*) FILTER (WHERE email = @email AND address = @address),
			       count(*) FILTER (WHERE email = @email), count(*) FILTER (WHERE address = @address)
			FROM sign_in_attempts WHERE (email = @email OR address = @address) AND at > @since`,
			map[string]any{"email": email, "address": address, "since": s.Now().Add(-attemptWindow)},
		).Row().Scan(&pair, &byEmail, &byAddress)
		if err != nil {
			return err
		}
		if pair >= maxAttemptsForPair || byEmail >= maxAttemptsForEmail || byAddress >= maxAttemptsForAddress {
			return ErrTooManyAttempts
		}
		return tx.Exec("INSERT INTO sign_in_attempts VALUES (?, ?, ?)", email, address, s.Now()).Error
	})
}

// SetPassword changes a user's password and signs them out everywhere.
func (s *Store) SetPassword(ctx context.Context, user *User, password string) error {
	return s.transact(ctx, func(tx *gorm.DB) error { return s.setPassword(tx, user, password) })
}

func (s *Store) setPassword(tx *gorm.DB, user *User, password string) error {
	hash, err := s.hashPassword(password)
	if err != nil {
		return err
	}
	if err := affected(tx.Model(&User{ID: user.ID}).Update("password_hash", hash)); err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM sign_in_attempts WHERE email = ?", user.Email).Error; err != nil {
		return err
	}
	return endSessions(tx, user.ID)
}

func (s *Store) hashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPasswordLength {
		return "", invalid("password", "The password needs at least %d characters.", MinPasswordLength)
	}
	hash, err := bcrypt.GenerateFromPassword(digest(password), s.passwordCost)
	return string(hash), err
}

// digest lets a password be longer than the 72 bytes that bcrypt takes.
func digest(password string) []byte {
	sum := sha256.Sum256([]byte(password))
	return base64.StdEncoding.AppendEncode(nil, sum[:])
}
