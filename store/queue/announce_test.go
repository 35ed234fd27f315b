package queue_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/queue"
	"reprobe/store/storetest"
)

func TestAnnouncements(t *testing.T) {
	t.Parallel()
	messages := make(chan string, 10)
	var calls atomic.Int64
	var revoked atomic.Bool
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 || revoked.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		type text struct {
			Text     string
			Verbatim bool
		}
		var message struct {
			Text   string
			Blocks [1]struct{ Text text }
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&message))
		assert.Equal(t, text{message.Text, true}, message.Blocks[0].Text, "Slack makes no link of a bare URL in a verbatim block")
		messages <- message.Text
	}))
	defer slack.Close()
	db := storetest.New(t)
	project := db.AddProject("shop")
	require.NoError(t, db.SetWebhook(t.Context(), project.ID, slack.URL))
	work(t, db, queue.Options{DashboardURL: "https://example.com/qa"})
	noRun := func() store.Outcome {
		return store.Outcome{Report: &report.Report{Cause: "It said <!channel> & died."}}
	}

	db.AddRun(project, store.Outcome{Report: storetest.HealthyReport()})
	db.AddBranchRun(project, "feature", noRun())
	run := db.AddRun(project, noRun())
	db.AddRun(project, store.Outcome{Error: "still nothing"})
	db.AddRun(project, store.Outcome{Report: storetest.HealthyReport()})
	assert.Equal(t, fmt.Sprintf("*shop*: Can no longer be verified (no-run, probed 0 of 0 discovered). It said &lt;!channel&gt; &amp; died.\n"+
		"<https://example.com/qa/runs/%d|Open in Reprobe>", run.ID), <-messages, "it arrives first, although its first try failed")

	assert.Contains(t, <-messages, "Can be checked again (healthy, probed 1 of 1 discovered)")
	assert.EqualValues(t, 3, calls.Load())

	lastDelivery := func(wanted store.Delivery) func() bool {
		return func() bool {
			got, err := db.LastDelivery(t.Context(), project.ID)
			return err == nil && got.Delivered == wanted.Delivered && got.Failure == wanted.Failure && got.Waiting == wanted.Waiting
		}
	}
	require.Eventually(t, lastDelivery(store.Delivery{Delivered: true}), time.Minute, 20*time.Millisecond)
	revoked.Store(true)
	require.NoError(t, db.AnnounceTest(t.Context(), project))
	db.AddRun(project, noRun())
	require.Eventually(
		t,
		lastDelivery(store.Delivery{Waiting: 2, Failure: "the webhook answered 503 Service Unavailable"}),
		time.Minute,
		20*time.Millisecond,
	)

	require.NoError(t, db.SQL.Exec("UPDATE river_job SET created_at = now() - interval '2 days'").Error)
	require.Eventually(t, func() bool {
		got, err := db.LastDelivery(t.Context(), project.ID)
		return err == nil && got.Lost == 2 && !got.Delivered
	}, time.Minute, 20*time.Millisecond, "old messages that still fail are given up")
}
