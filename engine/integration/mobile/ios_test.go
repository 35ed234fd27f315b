package mobile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

const simulators = `{"devices": {
	"com.apple.CoreSimulator.SimRuntime.iOS-9-3": [{"udid": "CCCC-3", "name": "iPhone 6", "state": "Shutdown"}],
	"com.apple.CoreSimulator.SimRuntime.iOS-18-1": [
		{"udid": "BBBB-2", "name": "iPad Air", "state": "Shutdown"}, {"udid": "AAAA-1", "name": "iPhone 16", "state": "Shutdown"}],
	"com.apple.CoreSimulator.SimRuntime.watchOS-11-1": [{"udid": "DDDD-4", "name": "Apple Watch", "state": "Booted"}]}}`

const infoPlist = `<plist version="1.0"><dict><key>CFBundleIdentifier</key><string>com.example.shop</string>
<key>CFBundleURLTypes</key><array><dict><key>CFBundleURLSchemes</key><array><string>shop</string></array></dict></array></dict></plist>`

// standInMac scripts xcrun, with real processes for the app's two launches.
func standInMac(t *testing.T, overrides script) IOSOptions {
	var pids string
	for range 2 {
		app := exec.CommandContext(t.Context(), "sleep", "600")
		require.NoError(t, app.Start())
		go func() { _ = app.Wait() }()
		pids += fmt.Sprintln(app.Process.Pid)
	}
	bundle := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bundle, "Info.plist"), []byte(infoPlist), 0o600))
	standIn(t, script{"list": simulators, "pids": pids, "get_app_container": bundle + "\n"}, overrides)
	return IOSOptions{Bundle: shop, App: bundle, pace: quickPace}
}

func TestIOSVerdicts(t *testing.T) {
	trap := fixture(t, "ips/swift-trap.ips")
	for name, c := range map[string]struct {
		script  script
		links   string
		verdict report.Verdict
		cause   string
	}{
		"no Xcode":      {script{"list.err": `xcrun: error: unable to find utility "simctl"`}, "", report.NoRun, "unable to find utility"},
		"no simulator":  {script{"list": `{"devices": {}}`}, "", report.NoRun, "No iOS simulator"},
		"two booted":    {script{"list": strings.ReplaceAll(simulators, "Shutdown", "Booted")}, "", report.NoRun, "Several simulators"},
		"boot fails":    {script{"bootstatus.err": "Unable to boot device"}, "", report.NoRun, "Unable to boot"},
		"install fails": {script{"install.err": "Missing bundle ID"}, "", report.NoRun, "Missing bundle ID"},
		"not installed": {script{"get_app_container.err": "No such file"}, "", report.NoRun, "not installed"},
		"device build":  {script{"launch.err": "The request was denied"}, "", report.NoRun, "request was denied"},

		"crash at launch":            {script{"crash-on-launch": "", "report": trap}, "shop://a", report.Crashed, "Cart.item(at:)"},
		"no report":                  {nil, "shop://crash", report.Crashed, "no crash report says why"},
		"another simulator's report": {script{"report": strings.ReplaceAll(trap, "AAAA-1", "BBBB-2")}, "shop://crash", report.Crashed, "no crash report says why"},
		"last words only":            {script{"last-words": "Shop/Cart.swift:18: Fatal error: no such item\n"}, "shop://crash", report.Crashed, "Cart.swift:18: Fatal error"},

		"launch alone":            {nil, "", report.Inconclusive, "took no deep link"},
		"link does not open":      {script{"openurl.err": "failed to open"}, "shop://a", report.Inconclusive, "failed to open"},
		"links that Safari takes": {nil, "https://example.com/cart tel:1", report.Inconclusive, "took no deep link"},

		"healthy": {nil, "shop://a shop://b", report.Healthy, "2 deep links"},
	} {
		t.Run(name, func(t *testing.T) {
			o := standInMac(t, c.script)
			o.Links = strings.Fields(c.links)
			result, err := RunIOS(t.Context(), o, nil)
			require.NoError(t, err)
			assert.Equal(t, c.verdict, result.Report.Verdict)
			assert.Contains(t, result.Report.Cause, c.cause)
			assert.Equal(t, c.verdict == report.Crashed, result.Screenshot != nil)
		})
	}
}

func TestIOSBlamesTheLinkAndGoesOn(t *testing.T) {
	o := standInMac(t, script{"report": fixture(t, "ips/swift-trap.ips")})
	o.Links = []string{"shop://a", "shop://crash?a=1&b=2", "shop://b"}
	result, err := RunIOS(t.Context(), o, nil)
	require.NoError(t, err)
	r := result.Report
	require.Len(t, r.Crashes, 1)
	assert.Equal(t, []string{o.Links[1], "Cart.swift:18"}, []string{r.Crashes[0].Request, r.Crashes[0].At})
	assert.Equal(t, "exercised with 3 of 3 deep links", r.ScopeText())
	assert.Equal(t, "xcrun simctl openurl AAAA-1 'shop://crash?a=1&b=2'", r.Mobile.Replay)
}

func TestIOSBadInput(t *testing.T) {
	o := standInMac(t, nil)
	o.Links = []string{"cart/7"}
	_, err := RunIOS(t.Context(), o, nil)
	assert.ErrorContains(t, err, "is not a URL")
	o.Bundle = "com.example.other"
	_, err = RunIOS(t.Context(), o, nil)
	assert.ErrorContains(t, err, "is com.example.shop, not com.example.other")
}
