package repair

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

const (
	maxBusyRetries = 2
	maxAnswerBytes = 1 << 20
)

// modelTransport sends source code to the given address alone, waits for a busy endpoint, and reads a bounded answer.
type modelTransport struct {
	model *Model
	query string
}

func (t modelTransport) Do(request *http.Request) (*http.Response, error) {
	request.URL.RawQuery = t.query
	if t.model.key != "" && request.URL.Query().Has("api-version") {
		request.Header.Set("Api-Key", t.model.key) // Azure takes its keys here.
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return errors.New("it redirects elsewhere") }}
	for retries := 0; ; retries++ {
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable
		wait := max(t.model.pause<<retries, retryAfter(response.Header))
		if deadline, _ := request.Context().Deadline(); !busy || retries == maxBusyRetries || wait >= time.Until(deadline) {
			response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
			return response, nil
		}
		_ = response.Body.Close() // Nothing in it is needed.
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(wait):
		}
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}

// retryAfter reads seconds or a date, and gives zero for anything else.
func retryAfter(header http.Header) time.Duration {
	asked := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(asked, 64); err == nil && seconds > 0 {
		const aDay = 24 * 60 * 60
		return time.Duration(min(seconds, aDay) * float64(time.Second))
	}
	if date, err := http.ParseTime(asked); err == nil {
		return time.Until(date)
	}
	return 0
}
