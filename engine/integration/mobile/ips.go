package mobile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"reprobe/engine/report"
)

const (
	crashBugType = "309"
	// watchdogCode is the reason given when iOS ends an app that has stopped responding.
	watchdogCode = 0x8badf00d
)

// ips is Apple's crash report: a line of metadata, then a second JSON document.
type ips struct {
	BugType  string `json:"bug_type"`
	BundleID string `json:"bundleID"`

	PID        int
	ProcPath   string
	BundleInfo struct{ CFBundleIdentifier string }
	// IsSimulated and IsNonFatal mark a diagnostic that the app lived through.
	IsSimulated, IsNonFatal any
	Exception               struct{ Type, Signal, Subtype string }
	ExceptionReason         struct {
		Name    string
		Message string `json:"composed_message"`
	}
	Termination struct {
		Code      uint64
		Indicator string
		Reasons   []string
	}
	ASI                    map[string][]string
	FaultingThread         int
	Threads                []struct{ Frames []ipsFrame }
	LastExceptionBacktrace []ipsFrame
	UsedImages             []struct{ Name, Path string }
}

type ipsFrame struct {
	ImageIndex, SourceLine int
	Symbol, SourceFile     string
}

// readIPS also takes the report as the Console app copies it, after a translation into text.
func readIPS(text string) (*ips, error) {
	if start := strings.Index(text, "\n{"); start >= 0 && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		text = text[start:]
	}
	var r ips
	decoder := json.NewDecoder(strings.NewReader(text))
	var mistyped *json.UnmarshalTypeError
	if err := decoder.Decode(&r); err != nil && !errors.As(err, &mistyped) || r.BugType == "" {
		return nil, errors.New("it is not an .ips report, which begins with a line of JSON that has a bug_type")
	}
	if r.BugType == crashBugType {
		_ = decoder.Decode(&r) // A report that is cut short still tells of a crash.
	}
	return &r, nil
}

func (r *ips) app() string { return cmp.Or(r.BundleID, r.BundleInfo.CFBundleIdentifier) }

// whyNotACrashOf is empty for a crash of that app.
func (r *ips) whyNotACrashOf(id string) string {
	switch {
	case !strings.EqualFold(r.app(), id):
		return fmt.Sprintf("The report is about %s.", cmp.Or(r.app(), "no app"))
	case r.BugType != crashBugType:
		return fmt.Sprintf("The report has bug_type %s; only %s, a crash from iOS 15 on, is read.", r.BugType, crashBugType)
	case isSet(r.IsSimulated) || isSet(r.IsNonFatal):
		return "The report is a diagnostic, which the app lived through."
	default:
		return ""
	}
}

func isSet(flag any) bool { return flag == true || flag == 1.0 }

func (r *ips) fault() fault {
	f := fault{pid: r.PID, hang: r.Termination.Code == watchdogCode, kind: cmp.Or(r.ExceptionReason.Name, r.Exception.Type)}
	if r.ExceptionReason.Name == "" && r.Exception.Signal != "" {
		f.kind = strings.TrimSpace(f.kind + " (" + r.Exception.Signal + ")")
	}
	var said []string
	for _, library := range slices.Sorted(maps.Keys(r.ASI)) {
		said = append(said, r.ASI[library]...)
	}
	f.message = cmp.Or(
		r.ExceptionReason.Message,
		strings.Join(said, "; "),
		strings.Join(r.Termination.Reasons, " "),
		r.Exception.Subtype,
		r.Termination.Indicator,
	)
	// After an uncaught exception, the faulting thread shows only the way to abort().
	frames := r.LastExceptionBacktrace
	if len(frames) == 0 && r.FaultingThread >= 0 && r.FaultingThread < len(r.Threads) {
		frames = r.Threads[r.FaultingThread].Frames
	}
	for _, frame := range frames {
		f.frames = append(f.frames, r.frame(frame))
	}
	return f
}

func (r *ips) frame(frame ipsFrame) report.Frame {
	out := report.Frame{Function: frame.Symbol}
	if frame.ImageIndex >= 0 && frame.ImageIndex < len(r.UsedImages) {
		image := r.UsedImages[frame.ImageIndex]
		// macOS shortens the paths that it writes, but keeps the name of the .app.
		out.File, out.App = image.Name, strings.Contains(image.Path, "/"+path.Base(path.Dir(r.ProcPath))+"/")
	}
	if strings.Contains(frame.SourceFile, "<compiler-generated>") {
		out.App = false
	} else if frame.SourceFile != "" {
		out.File, out.Line = frame.SourceFile, frame.SourceLine
	}
	return out
}
