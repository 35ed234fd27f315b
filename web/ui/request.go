// Package ui is the dashboard's design system: the page shell and the
// components that pages share. Every address that it is given lies below the
// base path, which it adds itself.
package ui

import (
	"context"
	"fmt"

	"github.com/a-h/templ"
)

// CSRFField names the form field that carries the CSRF token.
const CSRFField = "_csrf"

// PageField names the form field that tells one showing of a page from the next.
const PageField = "_page"

// Secret is a value that one page shows, and no other can.
type Secret struct{ Title, Advice, Value string }

// Request is what components need to know of the request being answered.
type Request struct {
	// BasePath is "" or a prefix such as "/reprobe". Path is without it.
	BasePath, Path string
	// ID and Nonce are random, and new for each request.
	ID, CSRF, Nonce string
	// User is a name to show, and empty when nobody is signed in.
	User  string
	Admin bool
	// Flash tells once what the last action did. Warning stands on every page.
	Flash, Warning string
	Secret         Secret
}

type requestKey struct{}

// WithRequest gives the context that pages are rendered with.
func WithRequest(ctx context.Context, r Request) context.Context {
	return context.WithValue(ctx, requestKey{}, r)
}

// RequestFrom gives what WithRequest stored.
func RequestFrom(ctx context.Context) Request {
	r, _ := ctx.Value(requestKey{}).(Request)
	return r
}

// URL puts the base path before an address of the dashboard.
func URL(ctx context.Context, path string) templ.SafeURL {
	return templ.URL(RequestFrom(ctx).BasePath + path)
}

// URLf is URL with formatting.
func URLf(ctx context.Context, format string, args ...any) templ.SafeURL {
	return URL(ctx, fmt.Sprintf(format, args...))
}

// ContentSecurityPolicy allows the dashboard's own files and nothing else. The
// nonce is for the style sheet that the code editor makes.
func ContentSecurityPolicy(nonce string) string {
	return "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-" + nonce + "'; " +
		"img-src 'self' data:; font-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
}
