package mobile

import (
	"regexp"
	"strconv"
	"strings"

	"reprobe/engine/prose"
)

const (
	longestLine = 500
	longestLog  = 1 << 20
)

// printable makes a device's text one bounded line that cannot steer a terminal.
func printable(text string) string {
	return prose.Line(strings.ToValidUTF8(text, "\ufffd"), longestLine)
}

// lastOf bounds a log, and makes it fit to store.
func lastOf(log string) string {
	if len(log) > longestLog {
		log = "[the beginning was left out]\n" + log[len(log)-longestLog:]
	}
	return strings.ToValidUTF8(strings.ReplaceAll(log, "\x00", ""), "\ufffd")
}

// group gives the first submatch of a pattern, or "".
func group(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// number gives 0 for anything but a number.
func number(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 0
	}
	return n
}
