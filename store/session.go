package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"time"

	"gorm.io/gorm"
)

// SessionLifetime is how long a sign-in with a password lasts.
const SessionLifetime = 30 * 24 * time.Hour

type session struct {
	TokenHash []byte
	UserID    int64
	ExpiresAt time.Time
}

// StartSession signs a user in, and gives the secret for their cookie.
func (s *Store) StartSession(ctx context.Context, userID int64) (token string, err error) {
	user, err := s.User(ctx, userID)
	if err != nil {
		return "", err
	}
	lifetime := SessionLifetime
	if user.SignsOn() {
		lifetime = SignOnLifetime
	}
	token = rand.Text()
	return token, s.db.WithContext(ctx).Create(&session{hashToken(token), userID, s.Now().Add(lifetime)}).Error
}

// SessionUser gives the user whose session this is, or ErrNotFound.
func (s *Store) SessionUser(ctx context.Context, token string) (*User, error) {
	return take[User](s.db.WithContext(ctx).Where(
		"NOT disabled AND id = (SELECT user_id FROM sessions WHERE token_hash = ? AND expires_at > ?)", hashToken(token), s.Now()))
}

// EndSession signs one browser out.
func (s *Store) EndSession(ctx context.Context, token string) error {
	return s.db.WithContext(ctx).Where("token_hash = ?", hashToken(token)).Delete(&session{}).Error
}

// endSessions also withdraws the user's password link, with which its holder could start another.
func endSessions(tx *gorm.DB, userID int64) error {
	if err := tx.Where("email = (SELECT email FROM users WHERE id = ?)", userID).Delete(&Link{}).Error; err != nil {
		return err
	}
	return tx.Where("user_id = ?", userID).Delete(&session{}).Error
}

// hashToken needs no salt and no cost, since a token is 128 random bits.
func hashToken(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
