package execute

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"reprobe/engine/host/app"
)

const eventsType = "text/event-stream"

// arrival is how far an answer has come. It is written while the answer is read, and read by whoever waits.
type arrival struct {
	lock            sync.Mutex
	status          int
	header          http.Header
	body            []byte
	began, lastByte time.Time
}

func (a *arrival) receive(process *app.Process, request *http.Request) error {
	response, err := process.Send(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	a.lock.Lock()
	a.status, a.header, a.began, a.lastByte = response.StatusCode, response.Header, time.Now(), time.Now()
	a.lock.Unlock()
	_, err = io.Copy(a, io.LimitReader(response.Body, maxBodyBytes))
	return err
}

// Write takes more of the body.
func (a *arrival) Write(p []byte) (int, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.body, a.lastByte = append(a.body, p...), time.Now()
	return len(p), nil
}

func (a *arrival) soFar() (status int, header http.Header, body []byte) {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.status, a.header, slices.Clip(a.body)
}

func (a *arrival) isEvents() bool {
	_, header, _ := a.soFar()
	return strings.HasPrefix(header.Get("Content-Type"), eventsType)
}
