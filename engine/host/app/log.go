package app

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"reprobe/engine/host/witness"
)

const (
	logHeadLines = 5000
	logTailLines = 1000
	logLineBytes = 4000
)

// Log keeps the beginning and the end of what an app prints, however much that
// is. It is safe for concurrent use.
type Log struct {
	// OnLine is called with each line of the beginning as it arrives.
	OnLine func(line string)

	mu      sync.Mutex
	partial []byte
	head    []string
	tail    []string
	lines   int
}

func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rest := data; len(rest) > 0; {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		l.partial = append(l.partial, line[:min(len(line), logLineBytes-len(l.partial))]...)
		if whole {
			l.endLine()
		}
		rest = after
	}
	return len(data), nil
}

func (l *Log) endLine() {
	line := strings.TrimSuffix(string(l.partial), "\r")
	l.partial = l.partial[:0]
	// The witness's own frames in a Node stack are not the app's output.
	if strings.HasPrefix(line, "    at ") && witness.Owns(line) {
		return
	}
	l.lines++
	if l.lines <= logHeadLines {
		l.head = append(l.head, line)
		if l.OnLine != nil {
			l.OnLine(line)
		}
		return
	}
	if len(l.tail) == 2*logTailLines {
		l.tail = append(l.tail[:0], l.tail[logTailLines:]...)
	}
	l.tail = append(l.tail, line)
}

// flush ends a last line that had no newline.
func (l *Log) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.endLine()
	}
}

// Mark names the present end of the log, for Since.
func (l *Log) Mark() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines
}

// Since gives what has been kept of the lines after a mark.
func (l *Log) Since(mark int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := append([]string{}, l.head[min(mark, len(l.head)):]...)
	tailStart := l.lines - len(l.tail)
	if skipped := tailStart - max(mark, len(l.head)); skipped > 0 {
		lines = append(lines, fmt.Sprintf("[%d lines left out]", skipped))
	}
	lines = append(lines, l.tail[max(mark-tailStart, 0):]...)
	return strings.Join(append(lines, string(l.partial)), "\n")
}

// Dropped counts the lines that were not kept.
func (l *Log) Dropped() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines - len(l.head) - len(l.tail)
}
