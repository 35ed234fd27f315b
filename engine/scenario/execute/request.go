package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/report"
)

const maxBodyBytes = 4 << 20

// exchange sends one request to the running process, and recovers from nothing.
func (s *Session) exchange(ctx context.Context, x *Exchange, header http.Header, body []byte) {
	ctx, cancel := context.WithCancel(ctx)
	isLeftOpen := false
	defer func() {
		if !isLeftOpen {
			cancel()
		}
	}()
	request, err := http.NewRequestWithContext(ctx, x.Sent.Method, "http://app"+EscapeTarget(x.Target()), bytes.NewReader(body))
	if err != nil || !strings.HasPrefix(x.Target(), "/") || !areValid(header) {
		x.Unsent = "HTTP cannot carry it"
		return
	}
	request.Header, request.Host = header, header.Get("Host")

	var progress arrival
	var failure error
	done, process := make(chan struct{}), s.process
	go func() {
		defer close(done)
		failure = progress.receive(process, request)
	}()
	end := s.await(x, &progress, done)
	if isLeftOpen = end == onPurpose && progress.isEvents() && s.executor.app.ServesWhileStreaming(); isLeftOpen {
		s.listen(x.Route, cancel)
		err = errStillOpen
	} else {
		cancel()
		<-done
		err = failure
	}
	x.Status, x.Header, x.Body = progress.soFar()

	if len(x.Body) == maxBodyBytes {
		s.executor.HitLimit(fmt.Sprintf("Only the first %d MB of a long answer were read.", maxBodyBytes>>20))
	}
	x.Truncated = x.Status != 0 && err != nil || len(x.Body) == maxBodyBytes
	switch {
	case err == nil:
	case end == keepWaiting:
		x.Died, x.Broken = true, err.Error()
	case x.Status != 0:
		// A stream of documents ends each with a new line. A lone one has nothing left to wait for.
		x.Unfinished = end == neverCame || x.isJSON() && json.Valid(x.Body) && !bytes.HasSuffix(x.Body, []byte("\n"))
	case end == onPurpose:
		x.Hung = true
		x.miss(report.ReasonStillWaiting, fmt.Sprintf("no answer within %s, while its handler waited on purpose", s.executor.options.Timeout))
	default:
		x.Hung, x.Broken = true, err.Error()
	}
}

var errStillOpen = errors.New("the stream is still open")

// listen keeps the latest event stream of each route open, since a write may crash only while it has a listener to tell.
func (s *Session) listen(route string, hangUp func()) {
	if earlier := s.listeners[route]; earlier != nil {
		earlier()
	}
	s.listeners[route] = hangUp
}

func (s *Session) hangUp() {
	for _, hangUp := range s.listeners {
		hangUp()
	}
	clear(s.listeners)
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
