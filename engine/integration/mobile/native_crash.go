package mobile

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"reprobe/engine/report"
)

var (
	tombstonePID     = regexp.MustCompile(`^pid: (\d+)`)
	tombstoneProcess = regexp.MustCompile(`>>> (\S+) <<<`)
	tombstoneSignal  = regexp.MustCompile(`(?m)^signal \d+ \((\w+)\)`)
	tombstoneCode    = regexp.MustCompile(`(?m)^signal .*code -?\d+ \((\w+)`)
	tombstoneCause   = regexp.MustCompile(`(?m)^(?:Abort message|Cause): '?(.*?)'?$`)
	nativeFrame      = regexp.MustCompile(`^#(\d+) +pc +[0-9a-f]+ +(\S+)(?: \(offset \w+\))?(.*?)(?: \(BuildId: \w+\))?$`)
	nativeSymbol     = regexp.MustCompile(`^ \((.*?)(?:\+\d+)?\)$`)
)

// readTombstone reads a native crash's dump, from its "pid:" line on.
func readTombstone(lines []string) fault {
	text := strings.Join(lines, "\n")
	f := fault{
		process: group(tombstoneProcess, lines[0]),
		pid:     number(group(tombstonePID, lines[0])),
		kind:    cmp.Or(group(tombstoneSignal, text), "a fatal signal"),
		message: cmp.Or(group(tombstoneCause, text), group(tombstoneCode, text)),
	}
	for _, line := range lines {
		match := nativeFrame.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if number(match[1]) < len(f.frames) {
			break // Another thread's stack begins.
		}
		// A library that is loaded straight from the package is written base.apk!libname.so.
		library := match[2][strings.LastIndexByte(match[2], '!')+1:]
		installed := strings.HasPrefix(match[2], "/data/") && !strings.HasPrefix(match[2], "/data/misc/")
		f.frames = append(f.frames, report.Frame{File: path.Base(library), Function: group(nativeSymbol, match[3]), App: installed})
	}
	return f
}
