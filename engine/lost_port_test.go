package engine_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"reprobe/engine"
	"reprobe/engine/report"
)

func TestABootWhosePortIsTakenMeanwhileGetsAnother(t *testing.T) {
	t.Parallel()
	var first sync.Once
	rival := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		first.Do(func() {
			listener, err := net.Listen("tcp", "127.0.0.1:"+r.FormValue("port"))
			if assert.NoError(t, err) {
				t.Cleanup(func() { listener.Close() })
			}
		})
	}))
	defer rival.Close()
	dir := writeApp(t, fmt.Sprintf(`-- .reprobe/config.yaml --
allowHosts: [localhost]
-- server.js --
const app = require('express')();
app.get('/', (req, res) => res.json({}));
fetch('%s/?port=' + process.env.PORT).then(() => app.listen(process.env.PORT).on('error', (error) => { throw error; }));
`, rival.URL))
	r := run(t, dir, engine.Options{}).Report
	assert.Equal(t, report.Healthy, r.Verdict, r.Cause)
	assert.Equal(t, 2, r.Effort.Boots)
}

func TestAServerThatTakesTheOfferedPortIsNotTakenForTheApp(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux says who holds a port")
	}
	t.Parallel()
	var first sync.Once
	var probes atomic.Int32
	rival := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, booting *http.Request) {
		first.Do(func() {
			listener, err := net.Listen("tcp", "127.0.0.1:"+booting.FormValue("port"))
			if !assert.NoError(t, err) {
				return
			}
			asked := make(chan struct{})
			tell := sync.OnceFunc(func() { close(asked) })
			stranger := &httptest.Server{
				Listener: listener,
				Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if tell(); r.URL.Path == "/orders" {
						probes.Add(1)
					} else {
						http.NotFound(w, r)
					}
				})},
			}
			stranger.Start()
			t.Cleanup(stranger.Close)
			select {
			case <-asked:
				// An app that failed at once would hide a run that had settled for the stranger.
				time.Sleep(time.Second)
			case <-booting.Context().Done():
			}
		})
	}))
	defer rival.Close()
	dir := writeApp(t, fmt.Sprintf(`-- .reprobe/config.yaml --
allowHosts: [localhost]
-- package.json --
{}
-- server.js --
const server = require('http').createServer((req, res) => {
  if (req.url === '/orders') res.end(req.order.id);
  else res.writeHead(404).end();
});
fetch('%s/?port=' + process.env.PORT).then(() => server.listen(process.env.PORT));
`, rival.URL))
	r := run(t, dir, engine.Options{NoFix: true}).Report
	assert.Equal(t, report.Crashed, r.Verdict, r.Cause)
	assert.Zero(t, probes.Load())
}
