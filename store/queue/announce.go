package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"reprobe/engine/prose"
	"reprobe/store"
)

const (
	maxMessageRunes = 1500
	longestWait     = time.Hour
)

var (
	// slackText keeps what an app printed from becoming a link or a mention.
	slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// A redirect would turn the POST into a GET, whose success means nothing.
	webhookClient = &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
)

type announcer struct {
	river.WorkerDefaults[store.AnnounceArgs]
	Options
}

func (a *announcer) Work(ctx context.Context, job *river.Job[store.AnnounceArgs]) error {
	address, err := a.Store.Secret(ctx, job.Args.ProjectID, store.WebhookSecret)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	var wait time.Duration
	if err == nil {
		wait, err = postMessage(ctx, address, a.message(job.Args))
	}
	if err != nil {
		a.Logger.Warn("announcement not delivered", "project", job.Args.Project, "attempt", job.Attempt, "of", job.MaxAttempts, "error", err)
	}
	if wait > 0 && time.Since(job.CreatedAt) < longestWait {
		return river.JobSnooze(min(wait, longestWait))
	}
	return err
}

func (a *announcer) message(args store.AnnounceArgs) string {
	text := prose.Cut(args.Text, maxMessageRunes)
	return fmt.Sprintf("*%s*: %s\n<%s|Open in Reprobe>", slackText.Replace(args.Project), slackText.Replace(text), a.DashboardURL+args.Path)
}

// postMessage also gives how long the receiver asked to be left alone. Its errors leave out the address, which is a secret.
func postMessage(ctx context.Context, address, text string) (wait time.Duration, err error) {
	defer func() {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
	}()
	body, err := json.Marshal(map[string]any{"text": text, "unfurl_links": false})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := webhookClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	if answer.StatusCode < http.StatusMultipleChoices {
		return 0, nil
	}
	seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second, fmt.Errorf("the webhook answered %s", answer.Status)
}
