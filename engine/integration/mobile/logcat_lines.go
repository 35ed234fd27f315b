package mobile

import (
	"regexp"
	"strings"
)

const logTime = `(?:\d{4}-)?(?:\d\d-\d\d \d\d:\d\d:)?\d+[.,]\d+(?: [+-]\d{4})?`

// lineForms are logcat's output formats, and the two that Android Studio copies.
var lineForms = []*regexp.Regexp{
	// threadtime, with or without the uid
	regexp.MustCompile(`^\s*` + logTime + `(?: +\w+)?? +(?P<pid>\d+) +\d+ [VDIWEFA] (?P<tag>.*?) *:(?: |$)(?P<text>.*)`),
	// time and brief
	regexp.MustCompile(`^(?:\s*` + logTime + `:? )?[VDIWEFA]/(?P<tag>.*?) *\( *(?P<pid>\d+)\):(?: |$)(?P<text>.*)`),
	// long, whose text follows on lines of its own
	regexp.MustCompile(`^\[ +` + logTime + ` +(?P<pid>\d+): *\w+ [VDIWEFA]/(?P<tag>.*?) *\]$`),
	// Android Studio, now and formerly
	regexp.MustCompile(`^` + logTime + ` +(?P<pid>\d+)-\d+ +(?P<tag>\S+) +(?P<process>\S+) +[VDIWEFA] {1,2}(?P<text>.*)`),
	regexp.MustCompile(`^` + logTime + ` +(?P<pid>\d+)-\d+/(?P<process>\S+) [VDIWEFA]/(?P<tag>.*?): (?P<text>.*)`),
	// process
	regexp.MustCompile(`^[VDIWEFA]\( *(?P<pid>\d+)\) (?P<text>.*)  \((?P<tag>[^()]*)\)$`),
	// thread
	regexp.MustCompile(`^[VDIWEFA]\( *(?P<pid>\d+): *\w+\) (?P<text>.*)`),
	// tag
	regexp.MustCompile(`^[VDIWEFA]/(?P<tag>.*?) *: (?P<text>.*)`),
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

// plain undoes what a terminal, or a copy from a web page, does to a log.
func plain(log string) string {
	return strings.ReplaceAll(colour.ReplaceAllString(log, ""), "\u00a0", " ")
}

// writer is who wrote a line. Its zero value stands for a format that does not say.
type writer struct {
	pid int
	tag string
}

// logLine is one line without its header.
type logLine struct {
	writer
	// process is known in Android Studio's formats alone.
	process string
	text    string
}

// splitLogcat takes a line with no header to go on from the line before.
func splitLogcat(log string) []logLine {
	var lines []logLine
	var last logLine
	for text := range strings.Lines(plain(log)) {
		text = strings.TrimRight(text, "\r\n")
		if strings.HasPrefix(text, "--------- ") {
			continue
		}
		if line, ok := parseLine(text); ok {
			last = line
		} else {
			last.text = text
		}
		if last.text = strings.TrimSpace(last.text); last.text != "" {
			lines = append(lines, last)
		}
	}
	return lines
}

func parseLine(text string) (logLine, bool) {
	for _, form := range lineForms {
		match := form.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		field := func(name string) string {
			if i := form.SubexpIndex(name); i > 0 {
				return match[i]
			}
			return ""
		}
		return logLine{writer{number(field("pid")), field("tag")}, field("process"), field("text")}, true
	}
	return logLine{}, false
}
