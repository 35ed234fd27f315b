package web

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

// shownLogLines matches SHOWN_LINES in static/js/run.js.
const shownLogLines = 1000

var terminalCodes = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// logView is the end of a log.
type logView struct {
	skipped int
	lines   []string
}

func logTail(lines []string) logView {
	view := logView{skipped: max(len(lines)-shownLogLines, 0)}
	for _, line := range lines[view.skipped:] {
		view.lines = append(view.lines, terminalCodes.ReplaceAllString(line, ""))
	}
	return view
}

func loggedLines(events []store.RunEvent) (lines []string) {
	for _, event := range events {
		if event.Kind == report.EventLog {
			lines = append(lines, event.Text)
		}
	}
	return lines
}

// logLines falls back on the events, which are all that a run has left if it did not finish.
func (s *Server) logLines(ctx context.Context, runID int64) ([]string, error) {
	log, err := unlessAbsent(s.store.Log(ctx, runID))
	if err != nil || log != "" {
		return strings.Split(strings.TrimSuffix(log, "\n"), "\n"), err
	}
	events, err := s.store.RunEvents(ctx, runID, 0)
	return loggedLines(events), err
}

func (s *Server) runLog(c echo.Context) error {
	lines, err := s.logLines(contextOf(c), runOf(c).ID)
	if err != nil {
		return err
	}
	return sendFile(c, fmt.Sprintf("reprobe-run-%d.log", runOf(c).ID), echo.MIMETextPlainCharsetUTF8, []byte(strings.Join(lines, "\n")+"\n"))
}
