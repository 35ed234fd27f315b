package mobile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	monkeyInjected = regexp.MustCompile(`(?m)^Events injected: (\d+)`)
	monkeyDropped  = regexp.MustCompile(`(?m)^:Dropped: (.*)`)
	monkeyFinished = regexp.MustCompile(`(?m)^// Monkey finished`)
	monkeyFailure  = regexp.MustCompile(`(?m)^\*\* (.*)`)
	monkeyFault    = regexp.MustCompile(`^// (CRASH|NOT RESPONDING): (\S+) \(pid (\d+)\)`)
	monkeyDetail   = regexp.MustCompile(`^(Short Msg|Long Msg|Build Label|Build Changelist|Build Time): `)
	digits         = regexp.MustCompile(`\d+`)
)

// monkeyRun is what the monkey's output says. Its exit code says nothing: on a
// crash it is the event's number, modulo 256.
type monkeyRun struct {
	// delivered counts the events that were injected and not dropped.
	delivered int
	finished  bool
	failure   string
	faults    []fault
	// others names the other apps whose crash stopped the monkey.
	others []string
}

func readMonkey(output, id string) monkeyRun {
	output = strings.ReplaceAll(plain(output), "\r", "")
	run := monkeyRun{delivered: number(group(monkeyInjected, output)), failure: group(monkeyFailure, output)}
	run.finished = monkeyFinished.MatchString(output) && !strings.Contains(output, "** Monkey aborted")
	for _, dropped := range digits.FindAllString(group(monkeyDropped, output), -1) {
		run.delivered = max(0, run.delivered-number(dropped))
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		match := monkeyFault.FindStringSubmatch(line)
		switch {
		case match == nil:
		case !belongsTo(match[2], id):
			run.others = append(run.others, match[2])
		default:
			account := lines[i+1:]
			if next := slices.IndexFunc(account, monkeyFault.MatchString); next >= 0 {
				account = account[:next]
			}
			f := readANR(account)
			if match[1] == "CRASH" {
				f = readMonkeyStack(account, id)
			}
			f.process, f.pid = match[2], number(match[3])
			run.faults = append(run.faults, f)
		}
	}
	return run
}

// readMonkeyStack reads the commented lines under "// CRASH", which hold a Java stack or a native dump.
func readMonkeyStack(lines []string, id string) fault {
	var stack []string
	for _, line := range lines {
		text, commented := strings.CutPrefix(line, "//")
		if !commented {
			break
		}
		switch text = strings.TrimSpace(text); {
		case tombstonePID.MatchString(text):
			stack = []string{text}
		case text != "" && !monkeyDetail.MatchString(text):
			stack = append(stack, text)
		}
	}
	if len(stack) > 0 && tombstonePID.MatchString(stack[0]) {
		return readTombstone(stack)
	}
	return readJavaCrash(stack, id)
}
