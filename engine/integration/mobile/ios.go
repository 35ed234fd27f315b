package mobile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"reprobe/engine/report"
)

const pollInterval = 100 * time.Millisecond

var (
	linkForm    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:\S*$`)
	launchedPID = regexp.MustCompile(`(?m)^\S+: (\d+)\s*$`)
	lastWords   = regexp.MustCompile(`(?m)^.*?((?:\S+: )?(?:Fatal error|Precondition failed|Assertion failed|Terminating app due to).*)`)
)

// IOSOptions says what to do with an iOS app.
type IOSOptions struct {
	Bundle string
	// App is an .app, built for the simulator, to install first.
	App string
	// Device is a simulator's name or UDID.
	Device string
	// Links are the deep links to open, in order.
	Links []string

	pace pace
}

type ios struct {
	*session
	IOSOptions
	simctl  tool
	device  simulator
	info    bundleInfo
	scratch string
	// pid is that of the app, which in a simulator is a process of this machine. It is 0 while the app is down.
	pid    int
	deaths []death
}

// death is the end of the app's process, before its crash report has been looked for.
type death struct {
	action    string
	pid       int
	lastWords string
}

// RunIOS launches the app in a simulator and opens its deep links. A missing
// tool or simulator is a no-run report, not an error. progress may be nil.
func RunIOS(ctx context.Context, o IOSOptions, progress report.Progress) (*Result, error) {
	s, err := newSession(report.IOS, o.Bundle, progress)
	if err != nil {
		return nil, err
	}
	if o.App, err = existing(o.App); err != nil {
		return nil, err
	}
	if id := readBundle(o.App).ID; id != "" && id != o.Bundle {
		return nil, badInput("%s is %s, not %s", o.App, id, o.Bundle)
	}
	for _, link := range o.Links {
		if !linkForm.MatchString(link) {
			return nil, badInput("--link: %q is not a URL such as shop://cart/7", link)
		}
	}
	o.pace = cmp.Or(o.pace, realPace)
	s.report.Mobile.Planned = len(o.Links)
	i := &ios{session: s, IOSOptions: o}
	if i.scratch, err = os.MkdirTemp("", "reprobe-ios-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(i.scratch)
	if err = i.prepare(ctx); err == nil {
		err = i.exercise(ctx)
	}
	return s.finish(ctx, err)
}

func (i *ios) prepare(ctx context.Context) error {
	path, err := exec.LookPath("xcrun")
	if err != nil {
		return noRun("xcrun was not found.", xcodeAdvice)
	}
	i.simctl = tool{path: path, leading: []string{"simctl"}, session: i.session}
	all, err := listSimulators(ctx, i.simctl)
	if err != nil {
		return err
	}
	if i.device, err = chooseSimulator(all, i.Device); err != nil {
		return err
	}
	i.report.Mobile.Device = printable(i.device.String())
	i.step(report.PhaseBoot, "Booting %s", i.device)
	if boot := i.simctl.run(ctx, slowCommand, "bootstatus", i.device.UDID, "-b"); boot.err != nil {
		return noRun("The simulator did not boot: "+boot.complaint(), "Open it in the Simulator app, or choose another with --device.")
	}
	if i.App != "" {
		i.step(report.PhaseInstall, "Installing %s", filepath.Base(i.App))
		if install := i.simctl.run(ctx, slowCommand, "install", i.device.UDID, i.App); install.err != nil {
			return noRun(
				"The app could not be installed: "+install.complaint(),
				"Give an .app that was built for the simulator (`xcodebuild -sdk iphonesimulator`).",
			)
		}
	}
	container := i.simctl.run(ctx, quickCommand, "get_app_container", i.device.UDID, i.id)
	if container.err != nil {
		return noRun(fmt.Sprintf("%s is not installed on %s.", i.id, i.device), "Give its .app with --app, and check --bundle.")
	}
	i.info = readBundle(strings.TrimSpace(container.stdout))
	return nil
}

func (i *ios) exercise(ctx context.Context) error {
	reports := watchReports()
	defer i.simctl.run(context.WithoutCancel(ctx), quickCommand, "terminate", i.device.UDID, i.id)
	i.step(report.PhaseBoot, "Launching %s", i.id)
	if err := i.launch(ctx); err != nil {
		return noRun(
			"The app could not be launched: "+err.Error(),
			"A build for a real device installs, but does not start; build with `xcodebuild -sdk iphonesimulator`.",
		)
	}
	if i.pid != 0 {
		i.openLinks(ctx)
	}
	if len(i.Links) == 0 && len(i.deaths) == 0 {
		i.report.Help = []string{"Give the app's deep links with --link."}
	}
	i.collectOutput()
	if len(i.deaths) > 0 {
		i.step(report.PhaseReproduce, "Waiting for the crash report, which can take a minute")
	}
	deadline := time.Now().Add(i.pace.lateReport)
	for _, d := range i.deaths {
		f := reports.await(ctx, deadline, i.id, i.device.UDID, d.pid)
		f.message = cmp.Or(d.lastWords, f.message)
		i.record(d.action, f)
	}
	return nil
}

func (i *ios) launchCommand(flags ...string) []string {
	return append(append([]string{"launch", "--terminate-running-process"}, flags...), i.device.UDID, i.id)
}

func (i *ios) launch(ctx context.Context) error {
	launch := i.simctl.run(ctx, quickCommand, i.launchCommand("--stderr="+i.stderrPath())...)
	if i.pid = number(group(launchedPID, launch.stdout)); launch.err != nil || i.pid == 0 {
		return errors.New(launch.complaint())
	}
	i.watch(ctx, "launch", i.launchCommand())
	return nil
}

func (i *ios) openLinks(ctx context.Context) {
	for _, link := range i.Links {
		if i.pid == 0 {
			if err := i.launch(ctx); err != nil || i.pid == 0 {
				i.doubt("The app did not come back after a crash, so %s and the links after it were not opened.", link)
				return
			}
		}
		i.step(report.PhaseProbe, "Opening %s", link)
		command := []string{"openurl", i.device.UDID, link}
		switch opened := i.simctl.run(ctx, quickCommand, command...); {
		case opened.err != nil:
			i.doubt("%s could not be opened: %s", link, opened.complaint())
		case i.info.takes(link):
			i.report.Mobile.Exercised++
		default:
			i.note("%s is not counted: the app does not declare its scheme, so it may have opened another app.", link)
		}
		i.watch(ctx, link, command)
	}
}

// watch gives the app time to die of what was just done to it.
func (i *ios) watch(ctx context.Context, action string, command []string) {
	for deadline := time.Now().Add(i.pace.watch); !errors.Is(syscall.Kill(i.pid, 0), syscall.ESRCH); pause(ctx, pollInterval) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return
		}
	}
	if len(i.deaths) == 0 {
		path := filepath.Join(i.scratch, "screen.png")
		i.simctl.run(ctx, quickCommand, "io", i.device.UDID, "screenshot", path)
		picture, _ := os.ReadFile(path)
		i.keepScreenshot(picture)
		i.report.Mobile.Replay = i.simctl.commandLine(command...)
	}
	i.deaths = append(i.deaths, death{action, i.pid, group(lastWords, i.collectOutput())})
	i.pid = 0
}

func (i *ios) stderrPath() string { return filepath.Join(i.scratch, "stderr") }

// collectOutput moves the app's stderr to the log. Swift's fatal errors are
// there, and often in no report. simctl may put the file under the simulator's own root.
func (i *ios) collectOutput() string {
	var output []byte
	for _, path := range []string{i.stderrPath(), filepath.Join(i.device.DataPath, i.stderrPath())} {
		if text, err := os.ReadFile(path); err == nil {
			output = append(output, text...)
			_ = os.Remove(path) // So that the next launch does not inherit these last words.
		}
	}
	i.log.Write(output)
	return string(output)
}
