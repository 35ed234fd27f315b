package store

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// ErrNotFound says that no row matched.
var ErrNotFound = errors.New("not found")

// Invalid is a value that was refused. Its message is written for the person who gave it.
type Invalid struct {
	Field   string
	Message string
}

func (e *Invalid) Error() string { return e.Message }

func invalid(field, format string, args ...any) error {
	return &Invalid{Field: field, Message: fmt.Sprintf(format, args...)}
}

func notFound(err error) error {
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return ErrNotFound
	}
	return err
}

// affected turns a statement that changed nothing into ErrNotFound.
func affected(result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrNotFound
	}
	return result.Error
}
