package webtest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reprobe/store"
)

const csrfToken = "the-test-client"

// Client asks as one person's browser does, and as their programs do under /api.
// It follows no redirect by itself. Paths are without the base path.
type Client struct {
	// User is nil for a stranger.
	User *store.User
	// Token is the user's API token.
	Token string

	t    testing.TB
	base *url.URL
	http *http.Client
}

// Response is an answer that has been read.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Location is where a redirect leads, without the base path.
func (r Response) Location() string { return strings.TrimPrefix(r.Header.Get("Location"), BasePath) }

// Stranger is a client that has not signed in.
func (s *Site) Stranger() *Client {
	base, err := url.Parse(s.URL)
	require.NoError(s.t, err)
	jar, err := cookiejar.New(nil)
	require.NoError(s.t, err)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := &Client{t: s.t, base: base, http: &http.Client{Jar: jar, CheckRedirect: stay}}
	client.setCookie("reprobe_csrf", csrfToken)
	return client
}

// As is a client of a new user with that role.
func (s *Site) As(role store.Role) *Client { return s.SignedIn(s.AddUser(role)) }

// SignedIn is a client of that user.
func (s *Site) SignedIn(user *store.User) *Client {
	client := s.Stranger()
	session, err := s.StartSession(s.t.Context(), user.ID)
	require.NoError(s.t, err)
	client.setCookie("reprobe_session", session)
	client.User = user
	client.Token, err = s.CreateToken(s.t.Context(), user.ID, "tests")
	require.NoError(s.t, err)
	return client
}

func (c *Client) setCookie(name, value string) {
	c.http.Jar.SetCookies(c.base, []*http.Cookie{{Name: name, Value: value, Path: c.base.Path + "/"}})
}

// Cookies are what a browser needs to be this client.
func (c *Client) Cookies() []*http.Cookie {
	cookies := c.http.Jar.Cookies(c.base.JoinPath("/"))
	for _, cookie := range cookies {
		cookie.Path = c.base.Path + "/"
	}
	return cookies
}

// Get asks for a page.
func (c *Client) Get(path string) Response { return c.Do(c.Request(http.MethodGet, path, nil)) }

// Post sends a form.
func (c *Client) Post(path string, form url.Values) Response {
	request := c.Request(http.MethodPost, path, strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return c.Do(request)
}

// JSON sends body, unless it is nil, and asks for JSON.
func (c *Client) JSON(method, path string, body any) Response {
	var encoded bytes.Buffer
	if body != nil {
		require.NoError(c.t, json.NewEncoder(&encoded).Encode(body))
	}
	request := c.Request(method, path, &encoded)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	return c.Do(request)
}

// Request gives a request with the client's CSRF and API tokens, to be changed before Do.
func (c *Client) Request(method, path string, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base.String()+path, body)
	require.NoError(c.t, err)
	request.Header.Set("Accept", "text/html")
	request.Header.Set("X-CSRF-Token", csrfToken)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	return request
}

// Do sends a request with the client's cookies.
func (c *Client) Do(request *http.Request) Response {
	c.t.Helper()
	answer, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(c.t, err)
	return Response{answer.StatusCode, answer.Header, string(body)}
}
