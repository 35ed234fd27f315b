// Package client speaks to a dashboard's HTTP API.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"reprobe/engine/report"
)

const maxAnswerBytes = 64 << 20

// Client calls one server with one token.
type Client struct {
	server, token string
	http          *http.Client
}

// New takes the dashboard's address as a browser would have it, with its base path.
func New(server, token string) *Client {
	return &Client{
		server: strings.TrimSuffix(strings.TrimRight(server, "/"), "/api/v1"),
		token:  strings.TrimSpace(token),
		http: &http.Client{
			Timeout: 2 * time.Minute,
			// A redirect would turn an upload into a GET, or carry the token elsewhere.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// do calls a path under /api/v1. Either of in and out may be nil. A wrong
// address, token or value is a *report.InputError.
func (c *Client) do(ctx context.Context, method, path string, in, out any) error {
	request, err := c.request(ctx, method, path, in)
	if err != nil {
		return err
	}
	answer, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("reach the server: %w", err)
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxAnswerBytes))
	if err != nil {
		return fmt.Errorf("read the server's answer: %w", err)
	}
	if answer.StatusCode >= http.StatusMultipleChoices {
		return c.refusal(answer, body)
	}
	if out != nil && json.Unmarshal(body, out) != nil {
		return inputErrorf("%s does not answer as Reprobe does; check the address and its base path", c.server)
	}
	return nil
}

func (c *Client) request(ctx context.Context, method, path string, in any) (*http.Request, error) {
	if address, err := url.Parse(
		c.server,
	); err != nil || address.Host == "" || address.User != nil ||
		address.Scheme != "http" && address.Scheme != "https" {
		return nil, inputErrorf("the server's address must be like https://reprobe.example.com, with no password in it")
	}
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+"/api/v1"+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

func (c *Client) refusal(answer *http.Response, body []byte) error {
	var said struct{ Error string }
	_ = json.Unmarshal(body, &said) // A proxy in between answers as it likes.
	switch status := answer.StatusCode; {
	case status < http.StatusBadRequest:
		return inputErrorf("%s redirects to %s; give the server's final address", c.server, answer.Header.Get("Location"))
	case status == http.StatusUnauthorized:
		return inputErrorf("%s refused the token in REPROBE_TOKEN; make one on its Account page", c.server)
	case status >= http.StatusInternalServerError:
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s answered %s. %s", c.server, answer.Status, said.Error)))
	case said.Error == "":
		return inputErrorf("%s answered %s; check the address and its base path", c.server, answer.Status)
	}
	return inputErrorf("%s answered %s: %s", c.server, answer.Status, said.Error)
}

func inputErrorf(format string, args ...any) error {
	return &report.InputError{Err: fmt.Errorf(format, args...)}
}
