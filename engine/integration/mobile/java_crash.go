package mobile

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
)

var (
	javaProcess = regexp.MustCompile(`^(?:Process: (\S+?),? *)?(?:PID: (\d+))?$`)
	javaFrame   = regexp.MustCompile(`^at (\S+)\((.*?)(?::(\d+))?\)`)
	// libraryCode is where the platform and the usual libraries live.
	libraryCode = regexp.MustCompile(
		`^(javax?|jdk|sun|libcore|dalvik|androidx?|kotlinx?|okhttp3|retrofit2|com\.(android|google|facebook\.react)|io\.(flutter|reactivex))\.`,
	)
)

// readJavaCrash reads what follows "FATAL EXCEPTION". The last "Caused by" is
// what went wrong; the exceptions around it only say who was calling.
func readJavaCrash(lines []string, id string) fault {
	var f fault
	if len(lines) > 0 {
		if match := javaProcess.FindStringSubmatch(lines[0]); match != nil {
			f.process, f.pid, lines = match[1], number(match[2]), lines[1:]
		}
	}
	headline, inner, suppressed := "a Java exception", 0, false
	for i, line := range lines {
		cause, isCause := strings.CutPrefix(line, "Caused by: ")
		switch frame := javaFrame.FindStringSubmatch(line); {
		case i == 0 && frame == nil, isCause:
			headline, inner, suppressed = cause, 0, false
		case strings.HasPrefix(line, "Suppressed: "):
			suppressed = true
		case frame != nil && !suppressed:
			f.frames = slices.Insert(f.frames, inner, report.Frame{Function: frame[1], File: frame[2], Line: number(frame[3])})
			inner++
		}
	}
	f.kind, f.message, _ = strings.Cut(headline, ": ")
	markJavaFrames(f.frames, id)
	return f
}

// markJavaFrames looks for the app's code under its id, then under each parent
// of that, since com.example.shop.debug is built from com.example.shop. Failing
// both, all that is no known library counts.
func markJavaFrames(frames []report.Frame, id string) {
	for strings.Contains(id, ".") && !runsCodeOf(frames, id) {
		id = id[:strings.LastIndexByte(id, '.')]
	}
	for i, frame := range frames {
		if strings.Contains(id, ".") {
			frames[i].App = strings.HasPrefix(frame.Function, id+".")
		} else {
			frames[i].App = !libraryCode.MatchString(frame.Function)
		}
	}
}

func runsCodeOf(frames []report.Frame, id string) bool {
	return slices.ContainsFunc(frames, func(frame report.Frame) bool { return strings.HasPrefix(frame.Function, id+".") })
}
