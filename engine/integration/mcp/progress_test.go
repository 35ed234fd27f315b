package mcp

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/report"
)

func TestALongPhaseIsToldAgainAndAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		progress, stop := keepTelling(func(text string) { told = append(told, text) })
		time.Sleep(heartbeat + time.Second)
		progress(report.Event{Kind: report.EventPhase, Text: "Installing"})
		progress(report.Event{Kind: report.EventLog, Text: "added 3 packages"})
		time.Sleep(2*heartbeat + time.Second)
		stop()
		time.Sleep(2 * heartbeat)
		assert.Equal(t, []string{"Working", "Installing", "Installing", "Installing"}, told)
	})
}
