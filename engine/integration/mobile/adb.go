package mobile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	installSuccess = regexp.MustCompile(`(?m)^Success\b`)
	installReason  = regexp.MustCompile(`INSTALL_[A-Z_]+`)
	installAdvice  = map[string]string{
		"INSTALL_FAILED_UPDATE_INCOMPATIBLE":   "The installed copy has another signature. Uninstall it, which deletes its data, and run again.",
		"INSTALL_FAILED_VERSION_DOWNGRADE":     "The installed copy is newer. Uninstall it, which deletes its data, and run again.",
		"INSTALL_FAILED_NO_MATCHING_ABIS":      "Build the app for this device's processor, or choose another device.",
		"INSTALL_FAILED_OLDER_SDK":             "The app needs a newer Android than this device has.",
		"INSTALL_FAILED_INSUFFICIENT_STORAGE":  "Free some space on the device.",
		"INSTALL_PARSE_FAILED_NO_CERTIFICATES": "Sign the .apk; a debug build is signed already.",
	}
	stateAdvice = map[string]string{
		"unauthorized": "Unlock the device and accept its question about USB debugging.",
		"offline":      "Wait for the device to finish starting, or run `adb reconnect`.",
		"no":           "Give this user access to the USB device (on Debian: the android-sdk-platform-tools-common package and the plugdev group).",
	}
)

const connectAdvice = "Start an emulator, or plug in a phone with USB debugging on, until `adb devices` lists it."

func findADB() (string, error) {
	home, _ := os.UserHomeDir()
	candidates := []string{"adb"}
	for _, sdk := range []string{os.Getenv("ANDROID_HOME"), os.Getenv("ANDROID_SDK_ROOT"), filepath.Join(home, "Library/Android/sdk"), filepath.Join(home, "Android/Sdk")} {
		if filepath.IsAbs(sdk) {
			candidates = append(candidates, filepath.Join(sdk, "platform-tools", "adb"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", noRun(
		"adb was not found.",
		"Install Android's platform tools (`apt-get install adb`, or `brew install android-platform-tools`), or set ANDROID_HOME.",
	)
}

// chooseDevice gives the serial number of the device that was named, or of the only one.
func chooseDevice(ctx context.Context, adb tool, named string) (string, error) {
	listing := adb.run(ctx, quickCommand, "devices")
	if listing.err != nil {
		return "", noRun("adb could not list the devices: "+listing.complaint(), "Run `adb kill-server`, then `adb devices`.")
	}
	states := map[string]string{}
	for line := range strings.Lines(listing.stdout) {
		if serial, state, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			states[serial], _, _ = strings.Cut(state, " ")
		}
	}
	serials := slices.Sorted(maps.Keys(states))
	choices := "Choose one with --device: " + printable(strings.Join(serials, ", "))
	named = cmp.Or(named, os.Getenv("ANDROID_SERIAL"))
	switch {
	case len(serials) == 0:
		return "", noRun("No Android device or emulator is connected.", connectAdvice)
	case named == "" && len(serials) > 1:
		return "", noRun(fmt.Sprintf("%d devices are connected.", len(serials)), choices)
	}
	serial := cmp.Or(named, serials[0])
	switch state := states[serial]; state {
	case "device":
		return serial, nil
	case "":
		return "", noRun(fmt.Sprintf("No device %s is connected.", serial), choices)
	case "no":
		return "", noRun(fmt.Sprintf("adb has no permission to use %s.", serial), stateAdvice[state])
	default:
		return "", noRun(fmt.Sprintf("The device %s is %s.", serial, state), cmp.Or(stateAdvice[state], connectAdvice))
	}
}

func installAPK(ctx context.Context, adb tool, apk string) error {
	if strings.EqualFold(filepath.Ext(apk), ".aab") {
		return noRun("An app bundle (.aab) cannot be installed.", "Give an .apk; `bundletool build-apks --mode=universal` makes one from a bundle.")
	}
	install := adb.run(ctx, slowCommand, "install", "-r", "-t", apk)
	// Older versions of adb exit 0 after a failure.
	if install.err == nil && installSuccess.MatchString(install.stdout) {
		return nil
	}
	advice := cmp.Or(installAdvice[installReason.FindString(install.text())], "Check that the file is a signed .apk for this device.")
	return noRun("The app could not be installed: "+install.complaint(), advice)
}

// isAnotherPackage guards against installing one app and then passing an older
// copy of another. A file that cannot be read is left for adb to refuse.
func isAnotherPackage(apk, id string) bool {
	archive, err := zip.OpenReader(apk)
	if err != nil {
		return false
	}
	defer archive.Close()
	manifest, err := fs.ReadFile(archive, "AndroidManifest.xml")
	if err != nil {
		return false
	}
	// The compiled manifest holds each string after its length and before a NUL, in UTF-8 or UTF-16.
	narrow := slices.Concat([]byte{byte(len(id))}, []byte(id), []byte{0})
	var wide []byte
	for _, b := range narrow {
		wide = append(wide, b, 0)
	}
	return !bytes.Contains(manifest, narrow) && !bytes.Contains(manifest, wide)
}
