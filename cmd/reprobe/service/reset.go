package service

import (
	"context"
	"log/slog"

	"reprobe/web"
)

// ResetLink gives the address at which a user sets a new password.
func ResetLink(ctx context.Context, data Data, email string) (string, error) {
	if err := data.mustExist(); err != nil {
		return "", err
	}
	s, closeStore, err := data.openStore(ctx, joinOrStart, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	defer closeStore()
	token, err := s.ResetToken(ctx, nil, email)
	return data.lastAddress() + web.WelcomePath(token), asInputError(err)
}
