package mobile

import (
	"archive/zip"
	"context"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

var quickPace = pace{watch: 1, lateANR: 1, lateReport: 1}

// script is what a stand-in tool answers, file by file.
type script map[string]string

// standIn puts the stand-in tools first on PATH, and gives their folder of answers.
func standIn(t *testing.T, scripts ...script) string {
	bin, err := filepath.Abs("testdata/bin")
	require.NoError(t, err)
	dir, files := t.TempDir(), script{}
	for _, s := range scripts {
		maps.Copy(files, s)
	}
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	t.Setenv("STAND_IN", dir)
	t.Setenv("HOME", dir)
	t.Setenv("ANDROID_SERIAL", "")
	return dir
}

func calls(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "calls"))
	return string(text)
}

var workingPhone = script{
	"devices":  "List of devices attached\nemulator-5554\tdevice\n\n",
	"install":  "Performing Streamed Install\nSuccess\n",
	"pm":       "package:/data/app/base.apk\n",
	"logcat":   "03-14 09:00:00.000   610   610 I Zygote  : ready\n",
	"launch":   "Events injected: 1\n// Monkey finished\n",
	"monkey":   "Events injected: 300\r\n:Dropped: keys=2 pointers=8 trackballs=0\r\n// Monkey finished\r\n",
	"exec-out": "\x89PNG\r\n\x1a\n",
	"shop.apk": "",
}

func androidOptions(dir string) AndroidOptions {
	return AndroidOptions{Package: shop, App: filepath.Join(dir, "shop.apk"), Events: 300, Seed: 7, pace: quickPace}
}

func TestAndroidVerdicts(t *testing.T) {
	_, javaCrash := logFixture(t, "java-caused-by.txt")
	_, anr := logFixture(t, "anr.txt")
	_, others := logFixture(t, "others-only.txt")
	const abortedAt256 = "** Monkey aborted due to error.\nEvents injected: 256\n"
	for name, c := range map[string]struct {
		script  script
		verdict report.Verdict
		cause   string
	}{
		"no device":    {script{"devices": "List of devices attached\n\n"}, report.NoRun, "No Android device"},
		"two devices":  {script{"devices": "a\tdevice\nb\tdevice\n"}, report.NoRun, "2 devices"},
		"unauthorized": {script{"devices": "R5\tunauthorized\n"}, report.NoRun, "R5 is unauthorized"},
		"install fails": {script{
			"install": "Performing Streamed Install\n", "install.exit": "1",
			"install.err": "adb: failed to install shop.apk: Failure [INSTALL_FAILED_NO_MATCHING_ABIS]\n",
		}, report.NoRun, "NO_MATCHING_ABIS"},
		"install fails with exit 0": {script{"install": "Failure [INSTALL_FAILED_OLDER_SDK]\n"}, report.NoRun, "OLDER_SDK"},
		"not installed":             {script{"pm": "", "pm.exit": "1"}, report.NoRun, "not installed"},
		"no launcher":               {script{"launch": "** No activities found to run, monkey aborted.\n", "launch.exit": "252"}, report.NoRun, "No activities"},
		"locked":                    {script{"dumpsys": "mDreamingLockscreen=true\n"}, report.NoRun, "locked"},

		"crash at launch":          {script{"launch.log": javaCrash}, report.Crashed, "the cart has no items"},
		"crash with exit 0":        {script{"monkey": abortedAt256, "monkey.err": fixture(t, "monkey/crash.txt"), "monkey.log": javaCrash}, report.Crashed, "Cart.total"},
		"crash on the last event":  {script{"monkey.log": javaCrash}, report.Crashed, "Cart.total"},
		"crash seen by the monkey": {script{"monkey": abortedAt256, "monkey.err": fixture(t, "monkey/native.txt")}, report.Crashed, "SIGABRT"},
		"late ANR":                 {script{"monkey.log": anr}, report.Crashed, "stopped responding"},

		"another app stops the monkey": {script{"monkey": abortedAt256, "monkey.err": "// CRASH: com.android.phone (pid 9)\n"}, report.Inconclusive, "com.android.phone"},
		"monkey cannot start":          {script{"monkey": "** SYS_KEYS has no physical keys\n", "monkey.exit": "251"}, report.Inconclusive, "SYS_KEYS"},
		"unplugged":                    {script{"monkey": "", "monkey.err": "error: closed\n", "monkey.exit": "1"}, report.Inconclusive, "error: closed"},
		"every event dropped":          {script{"monkey": "Events injected: 300\n:Dropped: keys=300\n// Monkey finished\n"}, report.Inconclusive, "took no event"},
		"no log":                       {script{"logcat.exit": "1"}, report.Inconclusive, "log could not be read"},
		"silent death":                 {script{"monkey.log": "I/ActivityManager(  610): Process com.example.shop (pid 2001) has died: fg TOP\n"}, report.Inconclusive, "process ended"},

		"an old crash, and other apps'": {script{"logcat": javaCrash, "monkey.log": others}, report.Healthy, "290 events"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := RunAndroid(t.Context(), androidOptions(standIn(t, workingPhone, c.script)), nil)
			require.NoError(t, err)
			r := result.Report
			assert.Equal(t, c.verdict, r.Verdict)
			assert.Contains(t, r.Cause, c.cause)
			assert.Equal(t, c.verdict == report.NoRun, len(r.Help) > 0, "a no-run says what to do")
			assert.Equal(t, c.verdict == report.Crashed, len(r.Crashes) == 1, "a crash is counted once")
			assert.Equal(t, c.verdict == report.Crashed, result.Screenshot != nil)
		})
	}
}

func TestAndroidReplayIsWhatWasRun(t *testing.T) {
	dir := standIn(t, workingPhone, script{"devices": "a\tdevice\nb\tdevice\n", "monkey.err": fixture(t, "monkey/crash.txt")})
	o := androidOptions(dir)
	o.Device = "b"
	result, err := RunAndroid(t.Context(), o, nil)
	require.NoError(t, err)
	const monkey = "-s b shell monkey -p com.example.shop --pct-syskeys 0 -v -s 7 --throttle 100 300"
	assert.Contains(t, calls(dir), monkey+"\n")
	assert.Equal(t, "adb -s b shell am force-stop com.example.shop && adb "+monkey, result.Report.Mobile.Replay)
	assert.Equal(t, "exercised with 290 of 300 events", result.Report.ScopeText())
}

func TestAndroidLaunchAloneIsInconclusive(t *testing.T) {
	o := androidOptions(standIn(t, workingPhone))
	o.Events = 0
	result, err := RunAndroid(t.Context(), o, nil)
	require.NoError(t, err)
	assert.Equal(t, report.Inconclusive, result.Report.Verdict)
}

func TestInterruptStopsTheMonkeyOnTheDevice(t *testing.T) {
	dir := standIn(t, workingPhone, script{"monkey.hang": ""})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil && !strings.Contains(calls(dir), "--throttle") {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	_, err := RunAndroid(ctx, androidOptions(dir), nil)
	require.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, calls(dir), "pidof com.android.commands.monkey")
}

func TestAPKOfAnotherPackageIsRefused(t *testing.T) {
	dir := standIn(t, workingPhone)
	o := androidOptions(dir)
	file, err := os.Create(o.App)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	manifest, err := archive.Create("AndroidManifest.xml")
	require.NoError(t, err)
	_, err = manifest.Write([]byte(strings.Join(strings.Split("\x16"+shop+".debug\x00", ""), "\x00") + "\x00"))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())

	_, err = RunAndroid(t.Context(), o, nil)
	assert.ErrorContains(t, err, "is not the package")
	assert.Empty(t, calls(dir))
	assert.False(t, isAnotherPackage(o.App, shop+".debug"))
}

func TestMissingToolIsNoRun(t *testing.T) {
	for _, name := range []string{"PATH", "HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT"} {
		t.Setenv(name, t.TempDir())
	}
	android, err := RunAndroid(t.Context(), AndroidOptions{Package: shop, Seed: 1}, nil)
	require.NoError(t, err)
	ios, err := RunIOS(t.Context(), IOSOptions{Bundle: shop}, nil)
	require.NoError(t, err)
	for _, r := range []*report.Report{android.Report, ios.Report} {
		assert.Equal(t, report.NoRun, r.Verdict)
		assert.Contains(t, r.Cause, "was not found")
		assert.NotEmpty(t, r.Help)
	}
}

func TestRealADBWithoutADevice(t *testing.T) {
	adb, err := exec.LookPath("adb")
	if err != nil {
		t.Skip("adb is not installed")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, listener.Close())
	// A server of its own, which looks for no phone and no emulator of the person who runs the tests.
	for name, value := range (script{"ANDROID_ADB_SERVER_PORT": port, "HOME": t.TempDir(), "ADB_USB": "0", "ADB_EMU": "0", "ADB_MDNS": "0"}) {
		t.Setenv(name, value)
	}
	defer func() { assert.NoError(t, exec.Command(adb, "kill-server").Run()) }()

	result, err := RunAndroid(t.Context(), AndroidOptions{Package: shop, Seed: 1}, nil)
	require.NoError(t, err)
	assert.Equal(t, report.NoRun, result.Report.Verdict)
	assert.Equal(t, "No Android device or emulator is connected.", result.Report.Cause)
}
