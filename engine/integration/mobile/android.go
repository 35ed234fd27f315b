package mobile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/report"
)

const (
	mostEvents = 100_000
	throttle   = 100 * time.Millisecond
)

var lockScreen = regexp.MustCompile(`\b(mDreamingLockscreen|mShowingLockscreen|isKeyguardShowing)=true`)

// AndroidOptions says what to do with an Android app.
type AndroidOptions struct {
	Package string
	// App is an .apk to install first.
	App    string
	Device string
	// Events is how many the monkey sends; with none, the app is only launched.
	Events int
	Seed   int64

	pace pace
}

type android struct {
	*session
	AndroidOptions
	adb tool
	// seen holds the lines that the device had logged before, so that its log need not be cleared.
	seen map[string]bool
}

// RunAndroid launches the app through adb and exercises it with the monkey. A
// missing tool or device is a no-run report, not an error. progress may be nil.
func RunAndroid(ctx context.Context, o AndroidOptions, progress report.Progress) (*Result, error) {
	s, err := newSession(report.Android, o.Package, progress)
	if err != nil {
		return nil, err
	}
	if o.App, err = existing(o.App); err != nil {
		return nil, err
	}
	switch {
	case o.Events < 0 || o.Events > mostEvents:
		return nil, badInput("--events must be between 0 and %d", mostEvents)
	case o.Seed == 0:
		return nil, badInput("--seed must not be 0, for which the monkey takes the time and cannot be replayed")
	case isAnotherPackage(o.App, o.Package):
		return nil, badInput("%s is not the package %s", o.App, o.Package)
	}
	o.pace = cmp.Or(o.pace, realPace)
	s.report.Mobile.Planned, s.report.Mobile.Seed = o.Events, o.Seed
	a := &android{session: s, AndroidOptions: o, seen: map[string]bool{}}
	if err = a.prepare(ctx); err == nil {
		err = a.exercise(ctx)
	}
	return s.finish(ctx, err)
}

// existing makes the path of --app absolute, so that no tool takes it for a flag.
func existing(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", badInput("--app: there is no %s", path)
	}
	return filepath.Abs(path)
}

func (a *android) prepare(ctx context.Context) error {
	path, err := findADB()
	if err != nil {
		return err
	}
	a.adb = tool{path: path, session: a.session}
	serial, err := chooseDevice(ctx, a.adb, a.Device)
	if err != nil {
		return err
	}
	a.adb.leading, a.report.Mobile.Device = []string{"-s", serial}, printable(serial)
	if a.App != "" {
		a.step(report.PhaseInstall, "Installing %s on %s", filepath.Base(a.App), serial)
		if err := installAPK(ctx, a.adb, a.App); err != nil {
			return err
		}
	}
	if found := a.shell(ctx, "pm", "path", a.id); !strings.Contains(found.stdout, "package:") {
		cause := fmt.Sprintf("%s is not installed on %s. %s", a.id, serial, found.stderr)
		return noRun(cause, "Give its .apk with --app, and check --package against `adb shell pm list packages`.")
	}
	a.shell(ctx, "input", "keyevent", "KEYCODE_WAKEUP")
	a.shell(ctx, "wm", "dismiss-keyguard")
	a.shell(ctx, "am", "force-stop", a.id)
	return nil
}

func (a *android) exercise(ctx context.Context) error {
	a.step(report.PhaseBoot, "Launching %s", a.id)
	a.newLogLines(ctx)
	launch := []string{"-c", "android.intent.category.LAUNCHER", "1"}
	run := a.monkey(ctx, quickCommand, launch)
	if a.inspect(ctx, "launch", launch, run, a.pace.watch) {
		return nil
	}
	if !run.finished {
		return noRun(
			"The app could not be launched: "+run.failure,
			"Check that the package has a launcher activity, and that the device has finished starting.",
		)
	}
	if lockScreen.MatchString(a.adb.read(ctx, quickCommand, "shell", "dumpsys", "window").stdout) {
		return noRun("The device is locked, so no event would reach the app.", "Unlock it, and run again.")
	}
	if a.Events == 0 {
		return nil
	}

	a.step(report.PhaseProbe, "Sending %s with seed %d", report.Count(a.Events, "event"), a.Seed)
	events := []string{"-s", fmt.Sprint(a.Seed), "--throttle", fmt.Sprint(throttle.Milliseconds()), strconv.Itoa(a.Events)}
	run = a.monkey(ctx, quickCommand+3*throttle*time.Duration(a.Events), events)
	a.report.Mobile.Exercised = min(run.delivered, a.Events)
	if !a.inspect(ctx, fmt.Sprintf("monkey seed %d", a.Seed), events, run, a.pace.lateANR) && !run.finished {
		a.doubt("The monkey did not finish: %s", run.failure)
	}
	return nil
}

func (a *android) shell(ctx context.Context, args ...string) answer {
	return a.adb.run(ctx, quickCommand, append([]string{"shell"}, args...)...)
}

// monkeyCommand sends no system keys, without which it will not start on many emulators.
func (a *android) monkeyCommand(args []string) []string {
	return append([]string{"shell", "monkey", "-p", a.id, "--pct-syskeys", "0", "-v"}, args...)
}

func (a *android) monkey(ctx context.Context, limit time.Duration, args []string) monkeyRun {
	output := a.adb.run(ctx, limit, a.monkeyCommand(args)...)
	if errors.Is(output.err, context.Canceled) || errors.Is(output.err, context.DeadlineExceeded) {
		// The monkey outlives adb, and would go on tapping.
		a.shell(context.WithoutCancel(ctx), "kill $(pidof com.android.commands.monkey)")
	}
	run := readMonkey(output.text(), a.id)
	if len(run.others) > 0 {
		run.failure = "it was stopped by a crash of another app, " + run.others[0]
	}
	run.failure = cmp.Or(run.failure, output.complaint())
	return run
}

// inspect records the crashes of one monkey run, and says whether there were any.
func (a *android) inspect(ctx context.Context, action string, args []string, run monkeyRun, wait time.Duration) bool {
	screen := a.adb.read(ctx, quickCommand, "exec-out", "screencap", "-p")
	pause(ctx, wait)
	lines := a.newLogLines(ctx)
	a.log.WriteString(lines)
	log := readLogcat(lines, a.id)
	faults := log.faults()
	for _, f := range run.faults {
		switch i := slices.IndexFunc(faults, f.sameProcessAs); {
		case i < 0:
			faults = append(faults, f)
		case len(f.frames) > len(faults[i].frames):
			faults[i] = f
		}
	}
	if len(faults) == 0 {
		if log.died() {
			a.doubt("The app's process ended (%s), and the log holds no crash for it.", action)
		}
		return false
	}
	a.record(action, faults...)
	a.keepScreenshot([]byte(screen.stdout))
	a.report.Mobile.Replay = a.adb.commandLine("shell", "am", "force-stop", a.id) + " && " + a.adb.commandLine(a.monkeyCommand(args)...)
	return true
}

// newLogLines gives what the device has logged since the last call. An ANR is
// in the system and events buffers, not in the crash buffer.
func (a *android) newLogLines(ctx context.Context) string {
	dump := a.adb.read(ctx, quickCommand, "logcat", "-d", "-v", "threadtime", "-b", "crash", "-b", "system", "-b", "main", "-b", "events")
	if dump.err != nil || strings.TrimSpace(dump.stdout) == "" {
		a.doubt("The device's log could not be read: %s", dump.complaint())
	}
	lines := slices.Collect(strings.Lines(dump.stdout))
	fresh := slices.DeleteFunc(lines, func(line string) bool { return a.seen[line] })
	for _, line := range fresh {
		a.seen[line] = true
	}
	return strings.Join(fresh, "")
}
