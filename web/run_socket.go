package web

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/labstack/echo/v4"

	"reprobe/store"
)

const (
	// pingInterval is under the minute after which proxies drop a quiet connection.
	pingInterval = 25 * time.Second
	// stallLimit drops a viewer that takes nothing. It reconnects, and misses nothing.
	stallLimit = 15 * time.Second
	// accessInterval is how long a viewer who has lost their access may still be sent news.
	accessInterval = 5 * time.Second
)

type stateMessage struct {
	Kind  string         `json:"kind"`
	State store.RunState `json:"state"`
}

// runLive streams the events after ?after=SEQ, and the run's state whenever it changes.
func (s *Server) runLive(c echo.Context) error {
	if !c.IsWebSocket() {
		return echo.NewHTTPError(http.StatusBadRequest, "This address is a websocket. A proxy in between must pass the Upgrade header on.")
	}
	upgrader := websocket.Upgrader{CheckOrigin: s.isOwnOrigin, ReadBufferSize: 256, WriteBufferSize: 256}
	conn, err := upgrader.Upgrade(c.Response(), c.Request(), nil)
	if err != nil {
		// The upgrader has answered, so this only reaches the log.
		return echo.NewHTTPError(http.StatusForbidden, err.Error())
	}
	defer conn.Close()
	c.Response().Status, c.Response().Committed = http.StatusSwitchingProtocols, true

	ctx, hangUp := context.WithCancel(s.hub.ctx)
	defer hangUp()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() {
		defer hangUp()
		discardInput(conn)
	}()
	feed, leave := s.hub.join(runOf(c).ID)
	defer leave()
	after, _ := strconv.Atoi(c.QueryParam("after"))
	if stream(ctx, conn, feed, max(after, 0), s.stillAdmitted(c)) == nil {
		_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(stallLimit))
		// Closing before the viewer has answered could reset the connection under what it has yet to read.
		select {
		case <-ctx.Done():
		case <-time.After(stallLimit):
		}
	}
	return nil
}

// stillAdmitted gives a check that the request's session is alive and may see the run, since a socket outlasts a request.
func (s *Server) stillAdmitted(c echo.Context) func() error {
	checked := s.store.Now()
	return func() error {
		if s.store.Now().Sub(checked) < accessInterval {
			return nil
		}
		checked = s.store.Now()
		user, err := s.findUser(c)
		if err == nil {
			_, _, err = s.projectFor(c, user, projectOf(c).ID)
		}
		return err
	}
}

// isOwnOrigin keeps another site, or an app on another port, from reading a run with the user's cookie.
func (s *Server) isOwnOrigin(r *http.Request) bool {
	origin := r.Header.Get(echo.HeaderOrigin)
	if origin == "" || strings.EqualFold(origin, s.options.PublicOrigin) {
		return true
	}
	parsed, err := url.Parse(origin)
	return err == nil && strings.EqualFold(parsed.Host, r.Host)
}

// discardInput answers pings and returns when the viewer has gone.
func discardInput(conn *websocket.Conn) {
	conn.SetReadLimit(512)
	for {
		if _, _, err := conn.NextReader(); err != nil {
			return
		}
	}
}

// stream returns nil when the viewer has been told all that there will be.
func stream(ctx context.Context, conn *websocket.Conn, feed *feed, sent int, admitted func() error) error {
	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	var told store.RunState
	for {
		now := feed.latest()
		if err := admitted(); err != nil && !now.gone {
			return err
		}
		for ; sent < len(now.events); sent++ {
			_ = conn.SetWriteDeadline(time.Now().Add(stallLimit))
			if err := conn.WritePreparedMessage(now.events[sent]); err != nil {
				return err
			}
		}
		if now.gone {
			// The page reloads on a state that has ended, and so learns that the run was deleted.
			now.state = store.Cancelled
		}
		if now.state != told {
			told = now.state
			_ = conn.SetWriteDeadline(time.Now().Add(stallLimit))
			if err := conn.WriteJSON(stateMessage{"state", told}); err != nil || told.Ended() {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-now.stale:
		case <-ping.C:
			if err := conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(stallLimit)); err != nil {
				return err
			}
		}
	}
}
