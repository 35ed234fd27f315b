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
	"unicode/utf8"

	"github.com/riverqueue/river"

	"reprobe/engine/prose"
	"reprobe/store"
)

const (
	maxMessageRunes = 1500
	longestWait     = time.Hour
	// staleAfter is when a message that still fails is given up, so that a dead webhook gathers no endless backlog.
	staleAfter = 36 * time.Hour
	// maxBlockRunes is Slack's limit for a block's text.
	maxBlockRunes = 3000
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
	// A retry must not be overtaken: "Resolved" makes no sense before "New incident".
	if due, err := a.Store.EarlierAnnouncement(ctx, job.Args.ProjectID, job.ID); err == nil {
		return river.JobSnooze(max(time.Until(due), 0) + time.Second)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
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
	if err != nil && time.Since(job.CreatedAt) > staleAfter {
		return river.JobCancel(err)
	}
	return err
}

func (a *announcer) message(args store.AnnounceArgs) string {
	// Escaping can make a text five times as long.
	for runes := maxMessageRunes; ; runes /= 2 {
		text := slackText.Replace(prose.Cut(args.Text, runes))
		message := fmt.Sprintf("*%s*: %s\n<%s|Open in Reprobe>", slackText.Replace(args.Project), text, a.DashboardURL+args.Path)
		if utf8.RuneCountInString(message) <= maxBlockRunes || runes < maxMessageRunes/5 {
			return message
		}
	}
}

// slackPayload says the text twice. Slack shows the block, in which verbatim keeps a bare URL from becoming a link.
// Its notifications, and other receivers, read the plain field.
func slackPayload(text string) map[string]any {
	block := map[string]any{"type": "section", "text": map[string]any{"type": "mrkdwn", "text": text, "verbatim": true}}
	return map[string]any{"text": text, "blocks": []any{block}, "parse": "none", "unfurl_links": false, "unfurl_media": false}
}

// postMessage also gives how long the receiver asked to be left alone. Its errors leave out the address, which is a secret.
func postMessage(ctx context.Context, address, text string) (wait time.Duration, err error) {
	defer func() {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
	}()
	body, err := json.Marshal(slackPayload(text))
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
