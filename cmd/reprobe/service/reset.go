package service

import (
	"context"
	"errors"
	"log/slog"

	"reprobe/web"
)

// ResetLink gives the address at which a user sets a new password.
func ResetLink(ctx context.Context, data Data, site Site, email string) (string, error) {
	address, err := site.address(site.Addr)
	if err := errors.Join(err, data.mustExist()); err != nil {
		return "", err
	}
	s, closeStore, err := data.openStore(ctx, joinOrStart, slog.New(slog.DiscardHandler))
	if err != nil {
		return "", err
	}
	defer closeStore()
	token, err := s.ResetToken(ctx, email)
	return address + web.WelcomePath(token), asInputError(err)
}
