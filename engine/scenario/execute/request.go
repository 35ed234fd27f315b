package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	maxBodyBytes = 4 << 20
	// An answer that has begun is read for this long, and an event stream for less.
	bodyPatience   = 3 * time.Second
	streamPatience = 200 * time.Millisecond
)

var errTimeUp = errors.New("time is up")

// exchange sends one request to the running process, and recovers from nothing.
func (s *Session) exchange(ctx context.Context, x *Exchange, header http.Header, body []byte) {
	timeout := s.executor.options.Timeout
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := time.AfterFunc(timeout, func() { cancel(errTimeUp) })
	defer clock.Stop()

	request, err := http.NewRequestWithContext(ctx, x.Sent.Method, "http://app"+EscapeTarget(x.Target()), bytes.NewReader(body))
	if err != nil || !strings.HasPrefix(x.Target(), "/") || !areValid(header) {
		x.Unsent = "HTTP cannot carry it"
		return
	}
	request.Header, request.Host = header, header.Get("Host")
	response, err := s.process.Send(request)
	if err != nil {
		x.Hung = errors.Is(context.Cause(ctx), errTimeUp)
		x.Died, x.Broken = !x.Hung, err.Error()
		return
	}
	defer response.Body.Close()
	x.Status, x.Header = response.StatusCode, response.Header
	patience := min(bodyPatience, timeout)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		patience = streamPatience
	}
	clock.Reset(patience)
	x.Body, err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	if len(x.Body) == maxBodyBytes {
		s.executor.HitLimit(fmt.Sprintf("Only the first %d MB of a long answer were read.", maxBodyBytes>>20))
	}
	x.Truncated = err != nil || len(x.Body) == maxBodyBytes
	if err != nil && !errors.Is(context.Cause(ctx), errTimeUp) {
		x.Died, x.Broken = true, err.Error()
	}
}

// areValid keeps a header that Go would refuse to send from looking like a dropped connection.
func areValid(header http.Header) bool {
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return false
		}
	}
	return true
}

// EscapeTarget escapes what a browser would, and leaves the rest as it was written.
func EscapeTarget(target string) string {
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
