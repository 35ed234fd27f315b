package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reprobe/engine/report"
)

// heartbeat is well under the minute of silence after which clients give up.
const heartbeat = 5 * time.Second

// reportProgress keeps a client that asked for progress from timing out on a long install or boot.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest) (progress report.Progress, stop func()) {
	token, count := request.Params.GetProgressToken(), 0.0
	if token == nil {
		return func(report.Event) {}, func() {}
	}
	return keepTelling(func(text string) {
		count++
		// A client that has gone ends the call through ctx.
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: text})
	})
}

// keepTelling tells of each phase as it begins, and again at each heartbeat. Nothing is told once stop has returned.
func keepTelling(tell func(text string)) (progress report.Progress, stop func()) {
	phases, done := make(chan string), make(chan struct{})
	var teller sync.WaitGroup
	teller.Go(func() {
		for text := "Working"; ; {
			select {
			case <-done:
				return
			case text = <-phases:
			case <-time.After(heartbeat):
			}
			tell(text)
		}
	})
	progress = func(event report.Event) {
		if event.Kind == report.EventPhase {
			select {
			case phases <- event.Text:
			case <-done:
			}
		}
	}
	return progress, func() {
		close(done)
		teller.Wait()
	}
}
