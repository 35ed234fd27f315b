package crash

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

func fingerprintOf(source string, line int, request, message string) string {
	frame := report.Frame{File: "server.js", Line: line, App: true, Code: excerpt(source, line)}
	return fingerprint(
		report.Crash{Request: request, At: fmt.Sprint("server.js:", line), Frames: []report.Frame{frame}},
		witness.Error{Type: "Error", Message: message},
		"",
		"",
	)
}

func TestMovedLinesAndOtherIDsKeepAFingerprint(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	const failing = "load(bills, id);\n"
	want := fingerprintOf(failing, 1, "/bills/1", "bill 1 is unpaid")
	rapid.Check(t, func(t *rapid.T) {
		above := rapid.SliceOf(rapid.StringMatching(`[a-z ;(){}]*\n`)).Draw(t, "above")
		id := rapid.StringMatching(`[0-9]{1,9}|x[a-z]{3,8}|[0-9a-f]{7}1-[0-9a-f]{4}`).Draw(t, "id")
		source := strings.Join(above, "") + rapid.StringMatching(`[ \t]*`).Draw(t, "indent") + failing
		assert.Equal(t, want, fingerprintOf(source, len(above)+1, "/bills/"+id, "bill "+id+" is unpaid"))
	})
	assert.NotEqual(t, want, fingerprintOf("load(users, id);", 1, "/bills/1", "bill 1 is unpaid"))
	assert.NotEqual(t, want, fingerprintOf(failing, 1, "/bills/1", "bill 1 is lost"))
}

func TestOneRefusedSaveIsOneCauseWhicheverFieldIsBad(t *testing.T) {
	save := func(route, field, at string) Finding {
		return Finding{
			Crash: report.Crash{Route: route, Fingerprint: route + field, At: at, Frames: []report.Frame{{File: at, App: true}}},
			Error: witness.Error{Type: "ValidationError", Message: "User validation failed: " + field + ": Cast to string failed"},
		}
	}
	assert.True(t, save("PUT /me", "name", "a.js:1").SameCause(save("PUT /me", "email", "a.js:2")))
	assert.False(t, save("PUT /me", "name", "a.js:1").SameCause(save("POST /users", "name", "a.js:9")))
}
