package store

import (
	"context"
	"crypto/rand"
	"time"
)

// APIToken lets a program act as the user who made it. Only its hash is kept.
type APIToken struct {
	ID         int64
	UserID     int64
	Name       string
	TokenHash  []byte `json:"-"`
	CreatedAt  time.Time
	LastUsedAt *time.Time
}

// CreateToken gives a new token's secret, which cannot be had again.
func (s *Store) CreateToken(ctx context.Context, userID int64, name string) (string, error) {
	name, err := oneLine("label", name, 100)
	if err != nil {
		return "", err
	}
	secret := "reprobe_" + rand.Text()
	return secret, s.db.WithContext(ctx).Create(&APIToken{UserID: userID, Name: name, TokenHash: hashToken(secret)}).Error
}

// Tokens lists a user's tokens, the newest first.
func (s *Store) Tokens(ctx context.Context, userID int64) (tokens []APIToken, err error) {
	err = s.db.WithContext(ctx).Where("user_id = ?", userID).Order("id DESC").Find(&tokens).Error
	return tokens, err
}

// RevokeToken deletes one of a user's own tokens.
func (s *Store) RevokeToken(ctx context.Context, userID, id int64) error {
	return affected(s.db.WithContext(ctx).Where("id = ? AND user_id = ?", id, userID).Delete(&APIToken{}))
}

// TokenUser gives the user whose token this is, or ErrNotFound.
func (s *Store) TokenUser(ctx context.Context, secret string) (*User, error) {
	db, hash := s.db.WithContext(ctx), hashToken(secret)
	user, err := take[User](db.Where("NOT disabled AND id = (SELECT user_id FROM api_tokens WHERE token_hash = ?)", hash))
	if err != nil {
		return nil, err
	}
	return user, db.Model(&APIToken{}).
		Where("token_hash = ? AND (last_used_at IS NULL OR last_used_at < ?)", hash, s.Now().Add(-time.Minute)).
		Update("last_used_at", s.Now()).Error
}
