package store

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm/clause"
)

const (
	// submissionPatience is how long a form may take before its twin is handled after all.
	submissionPatience = time.Minute
	// submissionMemory is how long after its answer the same form counts as a double click.
	submissionMemory = 10 * time.Second
	submissionPoll   = 25 * time.Millisecond
)

type submission struct {
	Key       []byte
	Answer    []byte
	ExpiresAt time.Time
}

// BeginSubmission gives "" to the first caller with a key, on any server, who must then call EndSubmission.
// Another caller waits for the first one's answer, and gets that.
func (s *Store) BeginSubmission(ctx context.Context, key []byte) (answer string, err error) {
	db := s.db.WithContext(ctx)
	for {
		if err := db.Where("expires_at < ?", s.Now()).Delete(&submission{}).Error; err != nil {
			return "", err
		}
		claim := db.Clauses(clause.OnConflict{DoNothing: true}).Create(&submission{Key: key, ExpiresAt: s.Now().Add(submissionPatience)})
		if claim.Error != nil || claim.RowsAffected > 0 {
			return "", claim.Error
		}
		first, err := take[submission](db.Where("key = ? AND answer IS NOT NULL", key))
		if err == nil {
			return s.vault.open(&projectSecret{Name: string(key), Sealed: first.Answer})
		}
		if !errors.Is(err, ErrNotFound) {
			return "", err
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(submissionPoll):
		}
	}
}

// EndSubmission keeps the answer, encrypted since it may hold a new secret. With "", the form may be sent again.
func (s *Store) EndSubmission(ctx context.Context, key []byte, answer string) error {
	row := s.db.WithContext(ctx).Model(&submission{}).Where("key = ?", key)
	if answer == "" {
		return row.Delete(&submission{}).Error
	}
	return row.Updates(map[string]any{"answer": s.vault.seal(0, string(key), answer), "expires_at": s.Now().Add(submissionMemory)}).Error
}
