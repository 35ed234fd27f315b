package witness

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sampleEvents = `{"event":"listen","pid":4,"port":4100,"asked":3000}
not JSON at all
{"event":"request","id":"1","watched":true}
{"event":"enter","id":"1","key":"k","handler":true}
{"event":"connect","id":"1","address":"db:5432","state":"failed","name":"ECONNREFUSED"}
{"event":"connect","address":"db:5432","state":"pending"}
{"event":"error","pid":4,"id":"1","how":"fatal","error":{"type":"Error","code":"E1","message":"gone"}}
{"event":"enter","id":"never asked"}
`

func fed(events []byte, chunk int) *Witness {
	w := &Witness{traces: map[string]*Trace{"1": {}}}
	for ; len(events) > 0; events = events[min(chunk, len(events)):] {
		w.feed(events[:min(chunk, len(events))])
	}
	return w
}

func TestEventsBecomeFacts(t *testing.T) {
	w := fed([]byte(sampleEvents), 7)
	assert.Equal(t, []Listener{{Port: 4100, Asked: 3000}}, w.listeners)
	assert.Equal(t, []Step{{Key: "k", Handler: true}}, w.traces["1"].Steps)
	assert.Equal(t, []Connection{{"db:5432", "failed", "ECONNREFUSED"}}, w.connections, "a retry does not undo a failure")
	require.Len(t, w.deaths, 1)
	assert.Equal(t, "1", w.deaths[0].Request)
	assert.Equal(t, "Error [E1]: gone", w.deaths[0].Error.Title())
	assert.Len(t, w.traces, 1)
}

func FuzzEvents(f *testing.F) {
	f.Add([]byte(sampleEvents), uint8(3))
	f.Fuzz(func(t *testing.T, events []byte, chunk uint8) {
		whole, pieces := fed(events, len(events)), fed(events, int(chunk)+1)
		assert.Equal(t, whole.traces, pieces.traces)
		for _, listener := range whole.listeners {
			assert.True(t, listener.Port > 0 && listener.Port < 1<<16)
		}
	})
}
