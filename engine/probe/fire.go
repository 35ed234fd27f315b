package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/host/witness"
)

const (
	maxBodyBytes = 4 << 20
	// An answer that has begun is read for this long, and an event stream for less.
	bodyPatience   = 3 * time.Second
	streamPatience = 200 * time.Millisecond
)

var errTimeUp = errors.New("time is up")

// fire sends one request to the running process, and recovers from nothing.
func (c *Client) fire(ctx context.Context, r Request, watch bool) *Answer {
	c.requests++
	a := &Answer{Request: r, id: strconv.Itoa(c.requests), logMark: c.app.Log().Mark(), Origin: c.process.Origin.String()}
	header := c.headers(r.Header)
	c.process.Witness.Tag(header, a.id, watch)
	c.exchange(ctx, a, http.MethodGet, header, nil)
	c.session.keepCookies(a)
	a.Declared = a.Status >= 500 && c.Declares(r, a.Status)
	c.readTrace(a)
	c.sinceBoot = append(c.sinceBoot, a)
	return a
}

func (c *Client) headers(own http.Header) http.Header {
	header := http.Header{"Accept": {"*/*"}, "User-Agent": {"reprobe"}}
	c.addCredentials(header)
	for name, values := range maps.All(own) {
		header[http.CanonicalHeaderKey(name)] = values
	}
	return header
}

func (c *Client) exchange(ctx context.Context, a *Answer, method string, header http.Header, body io.Reader) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := time.AfterFunc(c.timeout, func() { cancel(errTimeUp) })
	defer clock.Stop()

	request, err := http.NewRequestWithContext(ctx, method, "http://app"+escapeTarget(a.Target), body)
	if err != nil {
		a.Broken = err.Error()
		return
	}
	request.Header, request.Host = header, header.Get("Host")
	response, err := c.process.Send(request)
	if err != nil {
		a.Hung = errors.Is(context.Cause(ctx), errTimeUp)
		a.Died, a.Broken = !a.Hung, err.Error()
		return
	}
	defer response.Body.Close()
	a.Status, a.ResponseHeader = response.StatusCode, response.Header
	patience := min(bodyPatience, c.timeout)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		patience = streamPatience
	}
	clock.Reset(patience)
	a.Body, err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	if len(a.Body) == maxBodyBytes {
		c.hitLimit(fmt.Sprintf("Only the first %d MB of a long answer were read.", maxBodyBytes>>20))
	}
	a.Truncated = err != nil || len(a.Body) == maxBodyBytes
	if err != nil && !errors.Is(context.Cause(ctx), errTimeUp) {
		a.Died, a.Broken = true, err.Error()
	}
}

// escapeTarget escapes what a browser would, and leaves the rest as it was written.
func escapeTarget(target string) string {
	var escaped strings.Builder
	for i := range len(target) {
		b := target[i]
		strayPercent := b == '%' && !isEscape(target[i:])
		if b <= ' ' || b >= 0x7f || b == '#' || b == '"' || strayPercent {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

func isEscape(text string) bool {
	_, err := url.PathUnescape(text[:min(3, len(text))])
	return err == nil
}

// readTrace may be called again, since work goes on in the app after its answer.
func (c *Client) readTrace(a *Answer) {
	a.Trace = c.process.Witness.Trace(a.id)
	a.Matched, a.Handled = nil, nil
	var current []string
	for _, step := range a.Trace.Steps {
		if step.Key != "" {
			current = c.routesOf(step.Key, a.Target)
			a.Matched = append(a.Matched, current...)
		}
		if step.Handler || step.Opaque && !a.refusesLogin() {
			a.Handled = append(a.Handled, current...)
		}
	}
	if a.Status == 0 || a.Status >= 500 || a.Died {
		a.Unreachable = slices.DeleteFunc(c.process.Witness.Connections(), func(c witness.Connection) bool { return !c.Failed() && !c.Pending() })
		a.Log = c.app.Log().Since(a.logMark)
	}
}

// routesOf names the live routes with that key. One handler may serve several paths.
func (c *Client) routesOf(key, target string) []string {
	var all, fitting []string
	for _, live := range c.live {
		if live.key != key || !live.TakesGet() {
			continue
		}
		all = append(all, live.Name())
		if _, fits := live.Match(pathOf(target)); fits {
			fitting = append(fitting, live.Name())
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return all
}

func pathOf(target string) string {
	path, _, _ := strings.Cut(target, "?")
	return path
}
