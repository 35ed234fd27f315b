package engine_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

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
	dir := writeApp(t, fmt.Sprintf(`-- server.js --
const app = require('express')();
app.get('/', (req, res) => res.json({}));
fetch('%s/?port=' + process.env.PORT).then(() => app.listen(process.env.PORT).on('error', (error) => { throw error; }));
`, rival.URL))
	r := run(t, dir, engine.Options{}).Report
	assert.Equal(t, report.Healthy, r.Verdict, r.Cause)
	assert.Equal(t, 2, r.Effort.Boots)
}
