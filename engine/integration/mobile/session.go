// Package mobile exercises a built Android or iOS app, or reads a saved log,
// and reports how the app crashed.
package mobile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/report"
)

// An id goes through the device's shell, so nothing else may pass for one.
var idForms = map[report.Platform]*regexp.Regexp{
	report.Android: regexp.MustCompile(`^[A-Za-z]\w*(\.[A-Za-z]\w*)+$`),
	report.IOS:     regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`),
}

// Result is all that a capture leaves.
type Result struct {
	Report *report.Report
	// Log is what the tools and the app printed.
	Log string
	// Screenshot is a PNG from just after the first crash, or nil.
	Screenshot []byte
}

// pace is how long things are given to go wrong. Tests shorten it.
type pace struct {
	// watch follows a launch or a deep link.
	watch time.Duration
	// lateANR follows the monkey: Android calls a hang after five seconds.
	lateANR time.Duration
	// lateReport is how long macOS may take to write a crash report.
	lateReport time.Duration
}

var realPace = pace{watch: 3 * time.Second, lateANR: 8 * time.Second, lateReport: 90 * time.Second}

// session gathers one capture's evidence.
type session struct {
	id         string
	report     *report.Report
	progress   report.Progress
	log        strings.Builder
	screenshot []byte
	began      time.Time
}

// obstacle is why the app never ran, and what to do about it.
type obstacle struct {
	cause string
	help  []string
}

func (o *obstacle) Error() string { return o.cause }

func noRun(cause string, help ...string) error { return &obstacle{cause, help} }

func badInput(format string, args ...any) error {
	return &report.InputError{Err: fmt.Errorf(format, args...)}
}

func newSession(platform report.Platform, id string, progress report.Progress) (*session, error) {
	if !idForms[platform].MatchString(id) {
		return nil, badInput("%q is not an app's id, which reads like com.example.shop", id)
	}
	r := &report.Report{Mobile: &report.Mobile{Platform: platform, App: id}}
	return &session{id: id, report: r, progress: progress, began: time.Now()}, nil
}

func (s *session) step(phase report.Phase, format string, args ...any) {
	if s.progress != nil {
		s.progress(report.Event{Kind: report.EventPhase, Phase: phase, Text: printable(fmt.Sprintf(format, args...))})
	}
}

func (s *session) doubt(format string, args ...any) {
	doubt := report.Doubt{Kind: report.DoubtIncomplete, Text: printable(fmt.Sprintf(format, args...))}
	if !slices.Contains(s.report.Doubts, doubt) {
		s.report.Doubts = append(s.report.Doubts, doubt)
	}
}

func (s *session) note(format string, args ...any) {
	s.report.Notes = append(s.report.Notes, printable(fmt.Sprintf(format, args...)))
}

// record adds crashes that happened during an action, once for each cause.
func (s *session) record(action string, faults ...fault) {
	for _, f := range faults {
		crash := f.crash(s.id, action)
		if !slices.ContainsFunc(s.report.Crashes, func(c report.Crash) bool {
			return c.Fingerprint == crash.Fingerprint && c.Request == crash.Request
		}) {
			s.report.Crashes = append(s.report.Crashes, crash)
		}
	}
}

func (s *session) keepScreenshot(picture []byte) {
	if bytes.HasPrefix(picture, []byte("\x89PNG\r\n\x1a\n")) {
		s.screenshot = picture
	} else {
		s.note("No screenshot could be taken.")
	}
}

// finish concludes the report from how the capture ended.
func (s *session) finish(ctx context.Context, err error) (*Result, error) {
	var stopped *obstacle
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &stopped):
		s.report.Cause, s.report.Help = printable(stopped.cause), stopped.help
	case err != nil:
		return nil, err
	default:
		s.report.Served = true
	}
	s.report.Effort.Millis = time.Since(s.began).Milliseconds()
	s.report.Conclude()
	return &Result{Report: s.report, Log: lastOf(s.log.String()), Screenshot: s.screenshot}, nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
