package store_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
)

func requireInvalid(t *testing.T, err error, field string) {
	t.Helper()
	var refused *store.Invalid
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, field, refused.Field)
}

// successes counts how many of n calls at once succeed.
func successes(n int, call func(i int) error) int {
	var count atomic.Int64
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() {
			if call(i) == nil {
				count.Add(1)
			}
		})
	}
	calls.Wait()
	return int(count.Load())
}

func TestLinksWorkOnce(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	var setUps [2]string
	for i := range setUps {
		var err error
		setUps[i], err = db.SetUpToken(ctx)
		require.NoError(t, err)
	}
	_, err := db.UseLink(ctx, setUps[0], store.Account{Email: "first@example.com", Name: "First", Password: "short"})
	requireInvalid(t, err, "password")
	assert.Equal(t, 1, successes(6, func(i int) error {
		_, err := db.UseLink(
			ctx,
			setUps[i%2],
			store.Account{Email: fmt.Sprintf("admin%d@example.com", i), Name: "Admin", Password: storetest.Password},
		)
		return err
	}), "the links of two servers make one admin between them")
	again, err := db.SetUpToken(ctx)
	require.NoError(t, err)
	assert.Empty(t, again)

	invitation, err := db.Invite(ctx, nil, " New@Example.com", store.Owner)
	require.NoError(t, err)
	user, err := db.UseLink(ctx, invitation, store.Account{Email: "other@example.com", Name: "New", Password: storetest.Password})
	require.NoError(t, err)
	assert.Equal(t, "new@example.com", user.Email, "the invitation decides the email")
	assert.Equal(t, store.Owner, user.Role)
	_, err = db.Link(ctx, invitation)
	assert.ErrorIs(t, err, store.ErrNotFound)

	session, err := db.StartSession(ctx, user.ID)
	require.NoError(t, err)
	reset, err := db.ResetToken(ctx, nil, "NEW@example.com")
	require.NoError(t, err)
	_, err = db.UseLink(ctx, reset, store.Account{Password: "another long password"})
	require.NoError(t, err)
	_, err = db.SessionUser(ctx, session)
	assert.ErrorIs(t, err, store.ErrNotFound, "a reset signs the user out")
	_, err = db.CheckPassword(ctx, user.Email, storetest.Password, "a")
	assert.ErrorIs(t, err, store.ErrWrongPassword)

	late, err := db.Invite(ctx, nil, "late@example.com", store.Viewer)
	require.NoError(t, err)
	db.Clock.Advance(8 * 24 * time.Hour)
	_, err = db.Link(ctx, late)
	assert.ErrorIs(t, err, store.ErrNotFound)
}

func TestGuessingIsLimited(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	user := db.AddUser(store.Viewer)
	checked := successes(14, func(int) error {
		if _, err := db.CheckPassword(ctx, user.Email, "a guess", "192.0.2.1"); !errors.Is(err, store.ErrWrongPassword) {
			return err
		}
		return nil
	})
	assert.Equal(t, 10, checked, "guesses made at once count too")
	_, err := db.CheckPassword(ctx, user.Email, storetest.Password, "192.0.2.1")
	assert.ErrorIs(t, err, store.ErrTooManyAttempts)
	_, err = db.CheckPassword(ctx, user.Email, storetest.Password, "192.0.2.2")
	assert.NoError(t, err, "the user is not locked out by a stranger")
	db.Clock.Advance(16 * time.Minute)
	_, err = db.CheckPassword(ctx, user.Email, storetest.Password, "192.0.2.1")
	assert.NoError(t, err)
}

func TestAccessEnds(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.New(t), t.Context()
	admins := []*store.User{db.AddUser(store.Admin), db.AddUser(store.Admin)}
	assert.Equal(t, 1, successes(2, func(i int) error { return db.SetAccess(ctx, admins[i].ID, store.Viewer, false) }), "one admin stays")

	user := db.AddUser(store.Owner)
	session, err := db.StartSession(ctx, user.ID)
	require.NoError(t, err)
	token, err := db.CreateToken(ctx, user.ID, "CI")
	require.NoError(t, err)
	var stored string
	require.NoError(t, db.SQL.Raw(`SELECT concat((SELECT string_agg(u::text, '') FROM users u),
		(SELECT encode(token_hash, 'escape') FROM sessions), (SELECT encode(token_hash, 'escape') FROM api_tokens))`).Scan(&stored).Error)
	for _, secret := range []string{session, token, storetest.Password} {
		assert.NotContains(t, stored, secret)
	}

	db.Clock.Advance(store.SessionLifetime + time.Second)
	_, err = db.SessionUser(ctx, session)
	assert.ErrorIs(t, err, store.ErrNotFound)
	_, err = db.TokenUser(ctx, token)
	require.NoError(t, err)
	link, err := db.ResetToken(ctx, nil, user.Email)
	require.NoError(t, err)
	require.NoError(t, db.SetPassword(ctx, user, storetest.Password))
	_, err = db.Link(ctx, link)
	assert.ErrorIs(t, err, store.ErrNotFound, "a new password ends the link for a lost one")

	require.NoError(t, db.SetAccess(ctx, user.ID, store.Owner, true))
	_, err = db.CheckPassword(ctx, user.Email, storetest.Password, "a")
	assert.ErrorIs(t, err, store.ErrWrongPassword)
	require.NoError(t, db.SetAccess(ctx, user.ID, store.Owner, false))
	_, err = db.TokenUser(ctx, token)
	assert.ErrorIs(t, err, store.ErrNotFound, "enabling the user again revives no token")
}
