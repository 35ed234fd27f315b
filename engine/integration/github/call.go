package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"
)

const (
	attempts = 3
	// longestWait is how long a job is held up for a rate limit at a time.
	longestWait = 2 * time.Minute
)

// call makes one API request, waiting out a short rate limit or a fault of GitHub's.
// Its error says what was being done and, where that is known, what to change.
func call[T any](ctx context.Context, r *Repository, doing string, request func() (T, *api.Response, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		result, response, err := request()
		if err == nil {
			return result, nil
		}
		if response == nil || response.Response == nil {
			return result, fmt.Errorf("could not reach GitHub to %s: %w", doing, err)
		}
		wait, limited := rateLimitWait(response.Response, err, attempt)
		if response.StatusCode >= http.StatusInternalServerError && attempt < attempts {
			wait = time.Second << attempt
		} else if !limited {
			return result, &refusal{doing, response.StatusCode, reasonOf(err)}
		}
		if attempt == attempts || wait > longestWait {
			return result, fmt.Errorf("GitHub's rate limit was reached while trying to %s; run again in %s", doing, wait.Round(time.Second))
		}
		if err := r.sleep(ctx, wait); err != nil {
			return result, err
		}
	}
}

// rateLimitWait tells a limit from a missing permission, which both come as 403.
func rateLimitWait(response *http.Response, err error, attempt int) (time.Duration, bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	spent := response.Header.Get("X-RateLimit-Remaining") == "0"
	if reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && spent {
		return max(time.Until(time.Unix(reset, 0)), 0) + time.Second, true
	}
	limited := spent || response.StatusCode == http.StatusTooManyRequests || strings.Contains(strings.ToLower(err.Error()), "rate limit")
	return time.Duration(attempt) * time.Minute, limited
}

// reasonOf includes the details, since a 422's own message is only "Validation Failed".
func reasonOf(err error) string {
	var answer *api.ErrorResponse
	if !errors.As(err, &answer) {
		return err.Error()
	}
	reasons := []string{answer.Message}
	for _, detail := range answer.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " " + detail.Code
		}
		reasons = append(reasons, detail.Message)
	}
	return strings.Join(reasons, ": ")
}

// refusal is an answer from GitHub that waiting will not change.
type refusal struct {
	doing  string
	status int
	reason string
}

func (e *refusal) Error() string {
	message := fmt.Sprintf("GitHub refused to %s (%d %s)", e.doing, e.status, strings.TrimSuffix(e.reason, "."))
	switch {
	case strings.Contains(e.reason, "Draft pull requests are not supported"):
		return message + "; Reprobe opens nothing but drafts"
	case strings.Contains(e.reason, "not permitted to create or approve pull requests"):
		return message + "; allow it under Settings, Actions, General, Workflow permissions"
	case e.status == http.StatusUnauthorized:
		return message + "; GITHUB_TOKEN is wrong or has expired"
	case e.status == http.StatusForbidden:
		return message + "; the token is read-only, as a fork's always is, or the job lacks `contents: write` and `pull-requests: write`"
	case e.status == http.StatusNotFound:
		return message + "; it does not exist, or the token may not see or change it"
	default:
		return message
	}
}

func refusedWith(err error, status int, words string) bool {
	var refused *refusal
	return errors.As(err, &refused) && refused.status == status && strings.Contains(refused.reason, words)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
