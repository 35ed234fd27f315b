package mobile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"reprobe/engine/report"
)

const shop = "com.example.shop"

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

// logFixture is a logcat with its diagnosis on top.
func logFixture(t testing.TB, name string) (want, log string) {
	want, log, _ = strings.Cut(fixture(t, "logcat/"+name), "\n\n")
	return strings.TrimSpace(strings.TrimPrefix(want, "want:")), log
}

func readSaved(t *testing.T, platform report.Platform, text string) (*Result, error) {
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadLog(t.Context(), platform, shop, path)
}

// diagnose is "kind | error | place | the app's function" for each crash of a saved log.
func diagnose(t *testing.T, platform report.Platform, text string) string {
	result, err := readSaved(t, platform, text)
	require.NoError(t, err)
	if len(result.Report.Crashes) == 0 {
		assert.Equal(t, report.Inconclusive, result.Report.Verdict)
		return "nothing"
	}
	assert.Equal(t, report.Crashed, result.Report.Verdict)
	assert.Empty(t, result.Report.Doubts)
	var found []string
	for _, crash := range result.Report.Crashes {
		blamed := fault{frames: crash.Frames}.blamed()
		found = append(found, strings.TrimSpace(fmt.Sprintf("%s | %s | %s | %s", crash.Kind, crash.Error, crash.At, blamed.Function)))
	}
	return strings.Join(found, "\n")
}

func TestLogcatInEveryFormat(t *testing.T) {
	formats := map[string]string{
		"time":           "03-14 09:26:53.101 E/%-8[2]s(%5[1]d): %[3]s\n",
		"brief":          "E/%-8[2]s(%5[1]d): %[3]s\r\r\n",
		"long":           "[ 03-14 09:26:53.101 %5[1]d:%5[1]d E/%-8[2]s ]\n%[3]s\n\n",
		"process":        "E(%5[1]d) %[3]s  (%[2]s)\n",
		"year, uid":      "2025-03-14 09:26:53.101000 +0100 10150 %5[1]d %5[1]d E %-8[2]s: %[3]s\n",
		"epoch, colour":  "\x1b[38;5;196m 1741940813.101 %5[1]d %5[1]d E %-8[2]s: %[3]s\x1b[0m\n",
		"Android Studio": "2025-03-14 09:26:53.101 %5[1]d-%-5[1]d %-23[2]s pid-%-20[1]d E  %[3]s\n",
	}
	files, err := os.ReadDir("testdata/logcat")
	require.NoError(t, err)
	for _, file := range files {
		want, log := logFixture(t, file.Name())
		assert.Equal(t, want, diagnose(t, report.Android, log), file.Name())
		assert.Equal(t, want, diagnose(t, report.Android, strings.ReplaceAll(log, " ", "\u00a0")), "%s from a web page", file.Name())
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
		require.NoError(t, err)
		assert.Equal(t, want, diagnose(t, report.Android, wide), "%s in UTF-16", file.Name())
		for name, format := range formats {
			var rewritten strings.Builder
			for _, line := range splitLogcat(log) {
				fmt.Fprintf(&rewritten, format, line.pid, line.tag, line.text)
			}
			assert.Equal(t, want, diagnose(t, report.Android, rewritten.String()), "%s as %s", file.Name(), name)
		}
	}
}

func TestSavedMonkeyOutput(t *testing.T) {
	assert.Equal(t, "exit | java.lang.NullPointerException: the cart has no items | Cart.kt:31 | com.example.shop.cart.Cart.total",
		diagnose(t, report.Android, fixture(t, "monkey/crash.txt")))
	assert.Equal(t, "exit | SIGABRT: bad frame |  |", diagnose(t, report.Android, fixture(t, "monkey/native.txt")))
	assert.Equal(
		t,
		"exit | SIGABRT: bad frame |  |",
		diagnose(t, report.Android, strings.ReplaceAll(fixture(t, "monkey/native.txt"), "// ", "\x1b[31m//\u00a0")),
	)
	assert.Equal(t, "hang | ANR |  |\nhang | ANR: slow |  |", diagnose(t, report.Android,
		"// NOT RESPONDING: "+shop+" (pid 1)\n// NOT RESPONDING: "+shop+" (pid 2)\nReason: slow\n"))
}

func TestIPS(t *testing.T) {
	trap := fixture(t, "ips/swift-trap.ips")
	const trapped = "exit | EXC_BREAKPOINT (SIGTRAP): Trace/BPT trap: 5 | Cart.swift:18 | Cart.item(at:)"
	for name, c := range map[string]struct{ text, want string }{
		"a Swift trap":        {trap, trapped},
		"copied from Console": {"Translated Report\n\nThread 1 Crashed\n\nFull Report\n\n" + trap + "\nModel: Mac", trapped},
		"an exception":        {fixture(t, "ips/objc-exception.ips"), "exit | EXC_CRASH (SIGABRT): abort() called | Till.m:60 | -[Till ring]"},
		"the watchdog":        {strings.Replace(trap, `"code":5`, `"code":2343432205`, 1), strings.Replace(trapped, "exit", "hang", 1)},
		"cut short":           {trap[:300], "exit | cause unknown |  |"},
		"another app":         {strings.ReplaceAll(trap, shop, shop+"ping"), "nothing"},
		"not a crash":         {strings.Replace(trap, `"309"`, `"298"`, 1), "nothing"},
		"lived through":       {strings.Replace(trap, `"pid"`, `"isSimulated":true,"pid"`, 1), "nothing"},
		"empty":               {"\n", "nothing"},
	} {
		assert.Equal(t, c.want, diagnose(t, report.IOS, c.text), name)
	}
}

func TestWrongFileIsBadInput(t *testing.T) {
	var input *report.InputError
	_, log := logFixture(t, "anr.txt")
	_, err := readSaved(t, report.IOS, log)
	assert.ErrorAs(t, err, &input)
	_, err = readSaved(t, report.Android, fixture(t, "ips/swift-trap.ips"))
	assert.ErrorContains(t, err, "reprobe mobile ios")
	_, err = ReadLog(t.Context(), report.Android, shop, t.TempDir())
	assert.ErrorAs(t, err, &input)
	_, err = ReadLog(t.Context(), report.Android, "com.example shop", "unread")
	assert.ErrorContains(t, err, "not an app's id")
}

func TestFingerprintFollowsTheCause(t *testing.T) {
	fingerprint := func(name string, replacements ...string) string {
		_, log := logFixture(t, name)
		return readLogcat(strings.NewReplacer(replacements...).Replace(log), shop).faults()[0].fingerprint(shop)
	}
	const java = "java-caused-by.txt"
	assert.Equal(t, fingerprint(java), fingerprint(java, "2001", "7777", ":31", ":48", "no items", "3 items"))
	assert.NotEqual(t, fingerprint(java), fingerprint(java, "Cart.total", "Cart.empty"))
	assert.Equal(t, fingerprint("anr.txt"), fingerprint("anr.txt", "5003ms for MotionEvent", "5120ms for KeyEvent"))
	assert.NotEqual(t, fingerprint("anr.txt"), fingerprint("anr-event-only.txt"))
}

func FuzzSavedLog(f *testing.F) {
	seeds, err := filepath.Glob("testdata/[ilm]*/*")
	require.NoError(f, err)
	for _, seed := range seeds {
		f.Add(fixture(f, strings.TrimPrefix(seed, "testdata/")))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, platform := range []report.Platform{report.Android, report.IOS} {
			s, err := newSession(platform, shop, nil)
			require.NoError(t, err)
			result, err := s.finish(t.Context(), s.readSaved(text))
			if err != nil {
				continue
			}
			require.Contains(t, []report.Verdict{report.Crashed, report.Inconclusive}, result.Report.Verdict)
			require.True(t, utf8.ValidString(result.Report.Cause))
			document, err := json.Marshal(result.Report)
			require.NoError(t, err)
			require.NotRegexp(t, `[^\\]\\u00(00|1b)`, string(document))
		}
	})
}
