package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

type liveMessage struct {
	Seq               int
	Kind, Text, State string
}

func dialRun(site *webtest.Site, client *webtest.Client, job *store.Job, after int, origin string) (*websocket.Conn, int) {
	request := &http.Request{Header: http.Header{"Origin": {origin}}}
	for _, cookie := range client.Cookies() {
		request.AddCookie(cookie)
	}
	address := fmt.Sprintf("ws%s/runs/%d/live?after=%d", strings.TrimPrefix(site.URL, "http"), job.Run.ID, after)
	conn, answer, _ := websocket.DefaultDialer.Dial(address, request.Header)
	if answer == nil {
		return nil, 0
	}
	defer answer.Body.Close()
	return conn, answer.StatusCode
}

func watchRun(t testing.TB, site *webtest.Site, client *webtest.Client, job *store.Job, after int) *websocket.Conn {
	t.Helper()
	conn, status := dialRun(site, client, job, after, strings.TrimSuffix(site.URL, webtest.BasePath))
	require.Equal(t, http.StatusSwitchingProtocols, status)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// hear reads n messages, each as its number and text, or as its state.
func hear(t testing.TB, conn *websocket.Conn, n int) (heard []string) {
	t.Helper()
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for range n {
		var message liveMessage
		require.NoError(t, conn.ReadJSON(&message))
		if message.Kind == "state" {
			heard = append(heard, message.State)
		} else {
			heard = append(heard, fmt.Sprintf("%d %.10s", message.Seq, message.Text))
		}
	}
	return heard
}

func printLines(t testing.TB, db *storetest.DB, job *store.Job, lines ...string) {
	t.Helper()
	var events []store.RunEvent
	for _, line := range lines {
		events = append(events, store.RunEvent{At: db.Now(), Event: report.Event{Kind: report.EventLog, Text: line}})
	}
	require.NoError(t, db.RecordProgress(t.Context(), job, events))
}

// stall fills the buffers of any viewer that does not read.
func stall(t testing.TB, db *storetest.DB, job *store.Job) (lines int) {
	const count = 8
	printLines(t, db, job, slices.Repeat([]string{strings.Repeat("x", 1<<20)}, count)...)
	return count
}

func TestAViewerMissesNothing(t *testing.T) {
	t.Parallel()
	db := storetest.New(t)
	first, second := webtest.On(t, db), webtest.On(t, db)
	viewer, job := first.As(store.Viewer), db.BeginRun(db.AddProject("shop"), "")
	_, status := dialRun(first, viewer, job, 0, "http://127.0.0.1:3000")
	assert.Equal(t, http.StatusForbidden, status, "a page on another port has the cookie too")

	printLines(t, db, job, "a", "b")
	conn := watchRun(t, first, viewer, job, 1)
	assert.Equal(t, []string{"2 b", "running"}, hear(t, conn, 2))
	printLines(t, db, job, "c")
	assert.Equal(t, []string{"3 c"}, hear(t, conn, 1))

	first.Server.Close()
	_, _, err := conn.ReadMessage()
	require.Error(t, err)
	printLines(t, db, job, "d")
	conn = watchRun(t, second, viewer, job, 3)
	assert.Equal(t, []string{"4 d", "running"}, hear(t, conn, 2))

	watchRun(t, second, viewer, job, 0)
	assert.Len(t, hear(t, conn, stall(t, db, job)), 8, "a viewer that reads nothing holds up nobody")
	require.NoError(t, db.FinishRun(t.Context(), job, store.Outcome{Report: storetest.HealthyReport()}))
	assert.Equal(t, []string{"done"}, hear(t, conn, 1))
	_, _, err = conn.ReadMessage()
	assert.True(t, websocket.IsCloseError(err, websocket.CloseNormalClosure), err)
}

// BenchmarkLiveViewers times an event from before the worker's write to its
// arrival at each of 1,000 viewers, which share this process with the server.
func BenchmarkLiveViewers(b *testing.B) {
	const viewers = 1000
	for _, stalled := range []int{0, 10} {
		b.Run(fmt.Sprintf("stalled=%d", stalled), func(b *testing.B) {
			site := webtest.New(b)
			viewer, job := site.As(store.Viewer), site.BeginRun(site.AddProject("shop"), "")
			backlog := stall(b, site.DB, job)
			for range stalled {
				watchRun(b, site, viewer, job, 0)
			}
			arrivals := make(chan time.Time, viewers)
			for range viewers {
				conn := watchRun(b, site, viewer, job, backlog)
				hear(b, conn, 1)
				go func() {
					for {
						if _, _, err := conn.ReadMessage(); err != nil {
							return
						}
						arrivals <- time.Now()
					}
				}()
			}
			var delays []time.Duration
			for b.Loop() {
				sent := time.Now()
				printLines(b, site.DB, job, "GET /orders 200")
				for range viewers {
					delays = append(delays, (<-arrivals).Sub(sent))
				}
			}
			slices.Sort(delays)
			p95 := delays[len(delays)*95/100]
			b.ReportMetric(p95.Seconds()*1000, "p95-ms")
			assert.Less(b, p95, 100*time.Millisecond)
		})
	}
}
