package mobile

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"howett.net/plist"
)

const xcodeAdvice = "iOS apps need a Mac with Xcode, chosen with `sudo xcode-select --switch /Applications/Xcode.app`. A saved .ips can be read anywhere, with --log."

type simulator struct {
	UDID, Name, State, DataPath string
	// version orders the runtimes: 17.2 is 1702.
	version int
}

func (s simulator) String() string { return fmt.Sprintf("%s (%s)", s.Name, s.UDID) }

// listSimulators gives the iOS simulators: those that are booted first, then the newest.
func listSimulators(ctx context.Context, simctl tool) ([]simulator, error) {
	listing := simctl.read(ctx, quickCommand, "list", "--json", "devices", "available")
	var document struct{ Devices map[string][]simulator }
	if listing.err != nil || json.Unmarshal([]byte(listing.stdout), &document) != nil {
		return nil, noRun("The simulators could not be listed: "+listing.complaint(), xcodeAdvice)
	}
	var all []simulator
	for runtime, devices := range document.Devices {
		if _, version, ok := strings.Cut(runtime, ".iOS-"); ok {
			parts := append(strings.Split(version, "-"), "")
			for _, device := range devices {
				device.version = number(parts[0])*100 + number(parts[1])
				all = append(all, device)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b simulator) int { return b.rank() - a.rank() })
	return all, nil
}

func (s simulator) booted() bool { return s.State == "Booted" }

func (s simulator) rank() int {
	rank := s.version * 2
	if strings.HasPrefix(s.Name, "iPhone") {
		rank++
	}
	if s.booted() {
		rank += 1 << 20
	}
	return rank
}

func chooseSimulator(all []simulator, named string) (simulator, error) {
	const choices = "Choose one with --device, by name or UDID; `xcrun simctl list devices available` lists them."
	if len(all) == 0 {
		return simulator{}, noRun("No iOS simulator is installed.", "Install one with `xcodebuild -downloadPlatform iOS`.")
	}
	if named == "" {
		if len(all) > 1 && all[1].booted() {
			return simulator{}, noRun(fmt.Sprintf("Several simulators are booted, among them %s and %s.", all[0], all[1]), choices)
		}
		return all[0], nil
	}
	for _, s := range all {
		if strings.EqualFold(s.UDID, named) || s.Name == named {
			return s, nil
		}
	}
	return simulator{}, noRun(fmt.Sprintf("There is no simulator %s.", named), choices)
}

// bundleInfo is what an app's Info.plist says. It is zero if that cannot be read.
type bundleInfo struct {
	ID       string `plist:"CFBundleIdentifier"`
	URLTypes []struct {
		Schemes []string `plist:"CFBundleURLSchemes"`
	} `plist:"CFBundleURLTypes"`
}

func readBundle(dir string) bundleInfo {
	var info bundleInfo
	if text, err := os.ReadFile(filepath.Join(dir, "Info.plist")); err == nil && dir != "" {
		_, _ = plist.Unmarshal(text, &info) // What was read before the fault still holds.
	}
	return info
}

// takes says whether the app declares the link's scheme. Any other link,
// https included, may have opened another app.
func (b bundleInfo) takes(link string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(link), ":")
	for _, urlType := range b.URLTypes {
		if slices.ContainsFunc(urlType.Schemes, func(s string) bool { return strings.EqualFold(s, scheme) }) {
			return scheme != "http" && scheme != "https"
		}
	}
	return false
}
