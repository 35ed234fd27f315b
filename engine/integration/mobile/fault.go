package mobile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
)

const mostFrames = 64

// fault is a crash as one log tells it.
type fault struct {
	process string
	pid     int
	hang    bool
	// kind is the exception's class or the signal, and empty when the cause is unknown.
	kind, message string
	frames        []report.Frame
}

// belongsTo allows the app's further processes, such as com.example.shop:sync.
func belongsTo(process, id string) bool {
	return process == id || strings.HasPrefix(process, id+":")
}

func (f fault) crash(id, action string) report.Crash {
	crash := report.Crash{Request: printable(action), Route: id, Kind: report.CrashExit, Fingerprint: f.fingerprint(id)}
	for _, frame := range f.frames[:min(len(f.frames), mostFrames)] {
		frame.File, frame.Function = printable(frame.File), printable(frame.Function)
		crash.Frames = append(crash.Frames, frame)
	}
	where := ""
	if blamed := f.blamed(); blamed.App {
		where = " in " + cmp.Or(blamed.Function, blamed.File)
		if blamed.Line > 0 {
			crash.At = printable(fmt.Sprintf("%s:%d", blamed.File, blamed.Line))
		}
	}
	crash.Error = printable(strings.Trim(f.kind+": "+f.message, ": "))
	switch {
	case f.hang:
		crash.Kind, crash.Cause = report.CrashHang, "The app stopped responding"
	case f.kind == "":
		crash.Error, crash.Cause = cmp.Or(crash.Error, "cause unknown"), "The app's process ended, and no crash report says why"
	default:
		crash.Cause = "The app crashed" + where + " with " + f.kind
	}
	crash.Cause = printable(strings.TrimRight(crash.Cause+": "+f.message, ":. ") + ".")
	return crash
}

// blamed is the innermost frame of the app's own, or else the innermost of all.
func (f fault) blamed() report.Frame {
	if len(f.frames) == 0 {
		return report.Frame{}
	}
	if i := slices.IndexFunc(f.frames, func(frame report.Frame) bool { return frame.App }); i >= 0 {
		return f.frames[i]
	}
	return f.frames[0]
}

// varying is what differs between two builds or two runs: numbers, addresses, details in brackets.
var varying = regexp.MustCompile(`\s\(.*|\b[0-9a-fx]*\d[0-9a-f]*\b|\d+`)

// fingerprint rests on the kind and the app's function. The message, which may
// hold the user's data, counts only where no such function is known.
func (f fault) fingerprint(id string) string {
	blamed := f.blamed()
	parts := []string{id, f.kind, varying.ReplaceAllString(cmp.Or(blamed.Function, blamed.File), "")}
	if !blamed.App || blamed.Function == "" {
		parts = append(parts, varying.ReplaceAllString(f.message, ""))
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}
