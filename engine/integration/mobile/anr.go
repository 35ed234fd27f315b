package mobile

import (
	"regexp"
	"strings"
)

var (
	anrProcess = regexp.MustCompile(`^ANR in (\S+)`)
	anrPID     = regexp.MustCompile(`(?m)^PID: (\d+)`)
	anrReason  = regexp.MustCompile(`(?m)^Reason: (.*)`)
)

// readANR reads the activity manager's account of an app that stopped responding.
func readANR(lines []string) fault {
	text := strings.Join(lines, "\n")
	return fault{process: group(anrProcess, text), pid: number(group(anrPID, text)), hang: true, kind: "ANR", message: group(anrReason, text)}
}
