package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"reprobe/store"
)

// AnyGroup stands, among a role's groups, for everybody whom the provider signs in.
const AnyGroup = "*"

// OIDC says how people sign in through an OpenID Connect provider. Without an Issuer they do not.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for beside openid, email and profile.
	Scopes []string
	// GroupsClaim names the claim that lists a person's groups. Dots lead into an object.
	GroupsClaim                            string
	AdminGroups, OwnerGroups, ViewerGroups []string
}

// roleOf gives the highest role that any of the groups has, or "".
func (o OIDC) roleOf(groups []string) store.Role {
	in := func(wanted []string) bool {
		return slices.ContainsFunc(wanted, func(name string) bool { return name == AnyGroup || slices.Contains(groups, name) })
	}
	switch {
	case in(o.AdminGroups):
		return store.Admin
	case in(o.OwnerGroups):
		return store.Owner
	case in(o.ViewerGroups):
		return store.Viewer
	}
	return ""
}

// signOnProvider asks for the provider's description on first use, so that the server starts while the provider is down.
type signOnProvider struct {
	OIDC
	known atomic.Pointer[oidc.Provider]
}

var providerClient = &http.Client{Timeout: 15 * time.Second}

func (p *signOnProvider) discover(ctx context.Context, callback string) (*oidc.Provider, *oauth2.Config, error) {
	provider := p.known.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), p.Issuer); err != nil {
			return nil, nil, fmt.Errorf("read the provider's description: %w", err)
		}
		p.known.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: callback,
		Scopes: slices.Concat([]string{oidc.ScopeOpenID, "email", "profile"}, p.Scopes),
	}, nil
}

// signOnAttempt ties the provider's answer to the browser that set out for it.
type signOnAttempt struct{ State, Nonce, Verifier, Next string }

func (p *signOnProvider) begin(ctx context.Context, callback, next string) (attempt signOnAttempt, address string, err error) {
	_, config, err := p.discover(ctx, callback)
	if err != nil {
		return attempt, "", err
	}
	attempt = signOnAttempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: next}
	return attempt, config.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

// identify trades the code that the browser brought back for who it stands for.
func (p *signOnProvider) identify(ctx context.Context, callback, code string, attempt signOnAttempt) (store.Identity, error) {
	ctx = oidc.ClientContext(ctx, providerClient)
	provider, config, err := p.discover(ctx, callback)
	if err != nil {
		return store.Identity{}, err
	}
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return store.Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	signed, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if err != nil {
		return store.Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if !sameSecret(id.Nonce, attempt.Nonce) || id.Subject == "" {
		return store.Identity{}, errors.New("the ID token is not for this sign-in")
	}
	var said claims
	if err := id.Claims(&said); err != nil {
		return store.Identity{}, err
	}
	// Some providers keep the ID token small, and say the rest only when asked.
	if (said["email"] == nil || said.at(p.GroupsClaim) == nil) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return store.Identity{}, fmt.Errorf("read the user's claims: %w", err)
		}
		if info.Subject != id.Subject {
			return store.Identity{}, errors.New("the user's claims are of somebody else than the ID token")
		}
		if err := info.Claims(&said); err != nil {
			return store.Identity{}, err
		}
	}
	verified := fmt.Sprint(said["email_verified"])
	if verified == "false" {
		return store.Identity{}, &store.Invalid{Message: "The provider has not verified your email address. Verify it there first."}
	}
	groups := said.list(p.GroupsClaim)
	return store.Identity{
		Issuer: id.Issuer, Subject: id.Subject, Email: said.text("email"), EmailVerified: verified == "true",
		Name: cmp.Or(said.text("name"), said.text("preferred_username")), Groups: groups, Role: p.roleOf(groups),
	}, nil
}

type claims map[string]any

// at takes a name as it stands before it reads its dots as a path, since a claim may be named by a URL.
func (c claims) at(name string) any {
	if value, found := c[name]; found {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[outer].(map[string]any); ok {
		return claims(inner).at(rest)
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c.at(name).(string)
	return text
}

// list takes a single text as a list of one.
func (c claims) list(name string) (texts []string) {
	items, isList := c.at(name).([]any)
	if !isList {
		items = []any{c.at(name)}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
