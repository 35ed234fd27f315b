package web

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"reprobe/store"
)

// feedPoll covers a notification that was lost without its connection breaking.
const feedPoll = 5 * time.Second

// hub reads each watched run from the store once, however many people watch it.
// It never writes to a viewer, so a stalled one holds up nobody.
type hub struct {
	store *store.Store
	ctx   context.Context
	close context.CancelFunc

	listening sync.Once
	mu        sync.Mutex
	feeds     map[int64]*feed
}

// feed is all that is known of one run. Each viewer keeps its own place in it.
type feed struct {
	wake    chan struct{}
	stop    context.CancelFunc
	viewers int

	mu      sync.Mutex
	current snapshot
}

// snapshot is never changed, only replaced.
type snapshot struct {
	// events[i] is the event numbered i+1.
	events []*websocket.PreparedMessage
	// state is empty until the run has been read.
	state store.RunState
	gone  bool
	// stale is closed when there is a newer snapshot.
	stale chan struct{}
}

func newHub(s *store.Store) *hub {
	ctx, cancel := context.WithCancel(context.Background())
	return &hub{store: s, ctx: ctx, close: cancel, feeds: map[int64]*feed{}}
}

// join gives a run's feed, which lasts until its last viewer calls leave.
func (h *hub) join(runID int64) (f *feed, leave func()) {
	h.listening.Do(func() { go h.store.WatchRuns(h.ctx, h.changed) })
	h.mu.Lock()
	defer h.mu.Unlock()
	if f = h.feeds[runID]; f == nil {
		ctx, stop := context.WithCancel(h.ctx)
		f = &feed{wake: make(chan struct{}, 1), stop: stop, current: snapshot{stale: make(chan struct{})}}
		h.feeds[runID] = f
		go f.follow(ctx, h.store, runID)
	}
	f.viewers++
	return f, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if f.viewers--; f.viewers == 0 {
			f.stop()
			delete(h.feeds, runID)
		}
	}
}

func (h *hub) changed(runID int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, f := range h.feeds {
		if id == runID || runID == store.AnyRun {
			select {
			case f.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (h *hub) viewers() (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		n += f.viewers
	}
	return n
}

func (f *feed) latest() snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current
}

func (f *feed) follow(ctx context.Context, s *store.Store, runID int64) {
	for {
		previous := f.latest()
		// A failed read changes nothing, and the next one catches up.
		if next, err := readOn(ctx, s, runID, previous); err == nil {
			f.mu.Lock()
			f.current = next
			f.mu.Unlock()
			close(previous.stale)
			if next.gone || next.state.Ended() {
				return
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
		case <-time.After(feedPoll):
		}
	}
}

// readOn reads the state before the events, so that a run which has ended has them all.
func readOn(ctx context.Context, s *store.Store, runID int64, previous snapshot) (snapshot, error) {
	next := snapshot{events: previous.events, stale: make(chan struct{})}
	run, err := s.Run(ctx, runID)
	if errors.Is(err, store.ErrNotFound) {
		next.gone = true
		return next, nil
	}
	if err != nil {
		return next, err
	}
	next.state = run.State
	events, err := s.RunEvents(ctx, runID, len(previous.events))
	if err != nil {
		return next, err
	}
	for _, event := range events {
		encoded, err := json.Marshal(event)
		if err != nil {
			return next, err
		}
		message, err := websocket.NewPreparedMessage(websocket.TextMessage, encoded)
		if err != nil {
			return next, err
		}
		next.events = append(next.events, message)
	}
	return next, nil
}
