// Package stack reads stack traces, from the witness and from what an app prints.
package stack

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

// Locator tells an app's own files from those of its libraries and runtime.
type Locator struct {
	// Root is the app's copy, and Dir the folder under it in which the app runs.
	Root, Dir string
}

var (
	nodeFrame = regexp.MustCompile(`^\s*at (?:async )?(?:(.+?) \()?(.+?):(\d+)(?::(\d+))?\)?(?: \{)?\s*$`)
	plainSite = regexp.MustCompile(`^(.+):(\d+)$`)
	// bundlerPrefix is what webpack and Turbopack put before a source path.
	bundlerPrefix = regexp.MustCompile(`^(?:webpack-internal:///(?:\([^)]*\)/)?|webpack://[^/]*/|turbopack:///(?:\[project\]/)?|\[project\]/)`)
	foreignFolder = regexp.MustCompile(`(^|/)(node_modules|site-packages|dist-packages|\.next|\.yarn)/`)
)

// Frames gives an error's calls, innermost first.
func (l Locator) Frames(e witness.Error) []report.Frame {
	raw := e.Frames
	if len(raw) == 0 {
		raw = nodeFrames(e.Stack)
	}
	var frames []report.Frame
	for _, frame := range raw {
		if located := l.locate(frame); located.App || !witness.Owns(frame.File) {
			frames = append(frames, located)
		}
	}
	return frames
}

// Site reads the place that the witness gave for a route or a step.
func (l Locator) Site(site string) report.Frame {
	if frames := nodeFrames(site); len(frames) > 0 {
		return l.locate(frames[0])
	}
	if m := plainSite.FindStringSubmatch(site); m != nil {
		return l.locate(witness.Frame{File: m[1], Line: number(m[2])})
	}
	return report.Frame{}
}

// At is "file:line" of the innermost frame in the app's own code, or "".
func At(frames ...report.Frame) string {
	for _, frame := range frames {
		if frame.App {
			return frame.File + ":" + strconv.Itoa(frame.Line)
		}
	}
	return ""
}

func nodeFrames(stack string) []witness.Frame {
	var frames []witness.Frame
	for line := range strings.Lines(stack) {
		if m := nodeFrame.FindStringSubmatch(line); m != nil {
			frames = append(frames, witness.Frame{Function: m[1], File: m[2], Line: number(m[3]), Column: number(m[4])})
		}
	}
	return frames
}

func (l Locator) locate(raw witness.Frame) report.Frame {
	frame := report.Frame{File: raw.File, Line: raw.Line, Column: raw.Column, Function: raw.Function}
	path := bundlerPrefix.ReplaceAllString(raw.File, "")
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" {
		path = address.Path
	}
	if at := foreignFolder.FindAllStringSubmatchIndex(path, -1); at != nil {
		frame.File = path[at[len(at)-1][4]:]
		return frame
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.Root, l.Dir, path)
	}
	relative, err := filepath.Rel(l.Root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return frame
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		frame.File, frame.App = filepath.ToSlash(relative), true
	}
	return frame
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
