package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

// breakableLine is a proxy before a test's site that can drop its connections.
type breakableLine struct {
	url    string
	mu     sync.Mutex
	broken bool
	conns  []net.Conn
}

func newBreakableLine(t *testing.T, siteURL string) *breakableLine {
	target, err := url.Parse(strings.TrimSuffix(siteURL, webtest.BasePath))
	require.NoError(t, err)
	line, proxy := &breakableLine{}, httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	proxy.Config.ConnState = func(conn net.Conn, _ http.ConnState) {
		line.mu.Lock()
		defer line.mu.Unlock()
		if line.conns = append(line.conns, conn); line.broken {
			conn.Close()
		}
	}
	proxy.Start()
	t.Cleanup(proxy.Close)
	line.url = proxy.URL + webtest.BasePath
	return line
}

func (l *breakableLine) setBroken(broken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.broken = broken
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
}

func TestARunIsFollowedLiveInABrowser(t *testing.T) {
	site := webtest.New(t)
	job := site.BeginRun(site.AddProject("orders-api"), "")
	send := func(events ...report.Event) {
		for _, event := range events {
			require.NoError(t, site.RecordProgress(t.Context(), job, []store.RunEvent{{At: site.Now(), Event: event}}))
			site.Clock.Advance(120 * time.Millisecond)
		}
	}
	phase := func(p report.Phase, text string) report.Event {
		return report.Event{Kind: report.EventPhase, Phase: p, Text: text}
	}
	line := func(text string) report.Event { return report.Event{Kind: report.EventLog, Text: text} }
	final := busyReport()

	send(phase(report.PhaseCopy, "Copying the app"), phase(report.PhaseBoot, "Starting node server.js"), line("before the page"))
	wire := newBreakableLine(t, site.URL)
	page, address := adminPage(t, site), fmt.Sprint(wire.url, "/runs/", job.Run.ID)
	page.Go(address)
	send(
		line("\x1b[32m<b>listening</b>"),
		phase(report.PhaseProbe, "Probing 8 routes"),
		report.Event{Kind: report.EventRoute, Route: &final.Routes[1]},
	)
	page.WaitText("/orders/summary")
	page.WaitText("<b>listening</b>")
	assert.Contains(t, page.Text("[data-phase=boot].done"), "360 ms")
	judge(page, "run-live")

	page.Go(address)
	send(line("after the reload"))
	page.WaitText("after the reload")

	wire.setBroken(true)
	page.WaitText("The connection to the server is lost")
	send(line("while away"))
	wire.setBroken(false)
	page.WaitText("while away")
	assert.Equal(
		t,
		"1 before the page 2 <b>listening</b> 3 after the reload 4 while away",
		strings.Join(strings.Fields(page.Text("#log-lines")), " "),
	)

	home := adminPage(t, site)
	home.Go(site.URL + "/")
	home.WaitText("Run in progress")

	page.Leave(func() { require.NoError(t, site.FinishRun(t.Context(), job, store.Outcome{Report: final})) })
	assert.Contains(t, page.Text(".verdict-banner h2"), "Partial")
	page.Click(".candidate summary")
	judge(page, "run")
	assert.Equal(t, storetest.Patch, page.Download(".page-head .primary", fmt.Sprintf("reprobe-run-%d.patch", job.Run.ID)))
	home.WaitText("3 open")
}
