package service

import (
	"bytes"
	"context"
	"net"
	"sync"
	"time"
)

const (
	// quietTime is how long an app has to leave its databases alone to count as done with them.
	quietTime = 400 * time.Millisecond
	// answerPatience bounds the wait for one answer, since some requests never get any.
	answerPatience = 3 * time.Second
	settlePatience = 6 * time.Second
)

// traffic follows what an app asks of its databases in one boot.
type traffic struct {
	mu       sync.Mutex
	answers  int
	lastUsed time.Time
	// waiting holds the time of each client's request that has no answer yet.
	waiting map[*metered]time.Time
	// usual is the number of answers in the first boot. It is nil until that has settled.
	usual *int
}

// metered is a client whose traffic counts.
type metered struct {
	net.Conn
	*traffic
}

func (t *traffic) watch(serve func(context.Context, net.Conn) error) func(context.Context, net.Conn) error {
	return func(ctx context.Context, client net.Conn) error {
		m := &metered{client, t}
		defer m.answered()
		return serve(ctx, m)
	}
}

func (m *metered) Read(into []byte) (int, error) {
	n, err := m.Conn.Read(into)
	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes.Contains(into[:n], []byte("maxAwaitTimeMS")) {
		// A MongoDB driver keeps a request open for news of the server.
		delete(m.waiting, m)
	} else if n > 0 {
		m.lastUsed = time.Now()
		m.waiting[m] = m.lastUsed
	}
	return n, err
}

func (m *metered) Write(answer []byte) (int, error) {
	defer m.answered()
	return m.Conn.Write(answer)
}

func (m *metered) answered() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, asked := m.waiting[m]; asked {
		delete(m.waiting, m)
		m.answers++
		m.lastUsed = time.Now()
	}
}

func (t *traffic) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answers = 0
}

// Settle waits until an app that has just booted is done with its databases. Many listen
// first, and make their tables and indexes meanwhile. The first boot is watched until it
// falls quiet; a later one only until it has had as many answers.
func (s *Set) Settle(ctx context.Context) {
	running := s.running()
	if running[Postgres] == nil && running[MySQL] == nil && running[MongoDB] == nil {
		return
	}
	for began := time.Now(); ctx.Err() == nil && !s.traffic.settled(began); {
		time.Sleep(pollInterval)
	}
}

func (t *traffic) settled(began time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.usual != nil && t.answers >= *t.usual {
		return true
	}
	quiet := min(time.Since(t.lastUsed), time.Since(began)) > quietTime
	for _, asked := range t.waiting {
		quiet = quiet && time.Since(asked) > answerPatience
	}
	endless := time.Since(began) > settlePatience
	if quiet && t.usual == nil {
		t.usual = new(t.answers)
	} else if endless && t.usual == nil {
		// An app that polls never falls quiet, so later boots are given only the start of this one.
		t.usual = new(t.answers / 10)
	}
	return quiet || endless
}
