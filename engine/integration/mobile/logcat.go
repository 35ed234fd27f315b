package mobile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// shortName is how much of a process's name the kernel keeps, from the end.
const shortName = 15

var (
	// blockStart begins the lines of a Java crash, a native crash's dump, or an ANR.
	blockStart = regexp.MustCompile(`^(FATAL EXCEPTION: |pid: \d+, .*>>> .* <<<|ANR in \S)`)
	// The activity manager's one-line records begin with the user and the pid, in either order.
	eventRecord = regexp.MustCompile(`^\[(\d+),(\d+),([^,]+),-?\d+,(.*)\]$`)
	fatalSignal = regexp.MustCompile(`^Fatal signal \d+ \((\w+)\)(?:.*, pid (\d+) \(([^)]+)\))?`)
	processDied = regexp.MustCompile(`^Process (?P<name>\S+) \(pid (?P<pid>\d+)\) has died`)
	pidMentions = []*regexp.Regexp{
		regexp.MustCompile(`^Start proc (?P<pid>\d+):(?P<name>[^/ ]+)`),
		regexp.MustCompile(`^Start proc (?P<name>\S+) for .*: pid=(?P<pid>\d+)`),
		regexp.MustCompile(`^\[\d+,(?P<pid>\d+),\d+,(?P<name>[A-Za-z][\w.:]+),`),
		regexp.MustCompile(`^pid: (?P<pid>\d+), .*>>> (?P<name>\S+) <<<`),
		processDied,
	}
)

// logcat is a log, read for one package.
type logcat struct {
	id    string
	lines []logLine
	// processes names the pids that the log mentions.
	processes map[int]string
}

func readLogcat(log, id string) *logcat {
	l := &logcat{id: id, lines: splitLogcat(log), processes: map[int]string{}}
	for _, line := range l.lines {
		if strings.Contains(line.process, ".") && !strings.Contains(line.process, "...") {
			l.processes[line.pid] = line.process
		}
		for _, mention := range pidMentions {
			if match := mention.FindStringSubmatch(line.text); match != nil {
				l.processes[number(match[mention.SubexpIndex("pid")])] = match[mention.SubexpIndex("name")]
			}
		}
	}
	return l
}

// faults lists the package's crashes and ANRs.
func (l *logcat) faults() []fault {
	var faults []fault
	for _, block := range l.blocks() {
		if f := l.readBlock(block); belongsTo(f.process, l.id) {
			faults = append(faults, f)
		}
	}
	// A one-line record counts where the full account is missing, as when a buffer has overflowed.
	for _, line := range l.lines {
		if f := l.readRecord(line); belongsTo(f.process, l.id) && !slices.ContainsFunc(faults, f.sameProcessAs) {
			faults = append(faults, f)
		}
	}
	return faults
}

func (f fault) sameProcessAs(other fault) bool {
	return f.hang == other.hang && (f.pid == other.pid || f.pid == 0 || other.pid == 0)
}

// died says whether Android saw the app's main process end unasked.
func (l *logcat) died() bool {
	return slices.ContainsFunc(l.lines, func(line logLine) bool { return group(processDied, line.text) == l.id })
}

type block struct {
	pid   int
	lines []string
}

// blocks follows each writer apart, since other processes write in between.
// It never goes by the app's pid: a native crash is dumped by another process.
func (l *logcat) blocks() []*block {
	const longest = 2000
	var blocks []*block
	open := map[writer]*block{}
	for _, line := range l.lines {
		if blockStart.MatchString(line.text) {
			open[line.writer] = &block{pid: line.pid}
			blocks = append(blocks, open[line.writer])
		}
		if b := open[line.writer]; b != nil && len(b.lines) < longest {
			b.lines = append(b.lines, line.text)
		}
	}
	return blocks
}

func (l *logcat) readBlock(b *block) fault {
	switch {
	case strings.HasPrefix(b.lines[0], "pid"):
		return readTombstone(b.lines)
	case strings.HasPrefix(b.lines[0], "ANR"):
		return readANR(b.lines)
	}
	f := readJavaCrash(b.lines[1:], l.id)
	f.pid = cmp.Or(f.pid, b.pid)
	f.process = cmp.Or(f.process, l.processes[f.pid])
	// With nothing to name the process, the package's own code on the stack does.
	if f.process == "" && runsCodeOf(f.frames, l.id) {
		f.process = l.id
	}
	return f
}

func (l *logcat) readRecord(line logLine) fault {
	if match := fatalSignal.FindStringSubmatch(line.text); match != nil {
		f := fault{pid: cmp.Or(number(match[2]), line.pid), kind: match[1]}
		f.process = l.processes[f.pid]
		if f.process == "" && match[3] == l.id[max(0, len(l.id)-shortName):] {
			f.process = l.id
		}
		return f
	}
	match := eventRecord.FindStringSubmatch(line.text)
	switch {
	case match != nil && line.tag == "am_anr":
		return fault{process: match[3], pid: max(number(match[1]), number(match[2])), hang: true, kind: "ANR", message: match[4]}
	case match != nil && line.tag == "am_crash":
		// Its pid is left out, since for a native crash it is the system's own.
		kind, rest, _ := strings.Cut(match[4], ",")
		return fault{process: match[3], kind: kind, message: rest}
	default:
		return fault{}
	}
}
