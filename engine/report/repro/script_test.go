package repro_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/report/repro"
	"reprobe/engine/scenario"
)

type object = map[string]any

var actors = []scenario.Actor{
	{
		Name: "user", Values: object{"user.email": "ada@example.com"}, Headers: map[string]string{"Authorization": "Bearer {{user.token}}"},
		Steps: scenario.Scenario{
			{Method: "POST", Route: "/signup", Send: object{"email": "{{user.email}}", "password": "pw"}},
			{
				Method:  "POST",
				Route:   "/token",
				Send:    object{"email": "{{user.email}}", "password": "pw"},
				Capture: map[string]string{"user.token": "data.token"},
			},
		},
	},
	{Name: "admin", Steps: scenario.Scenario{{Method: "POST", Route: "/login", Page: "/login", SendForm: object{"password": "***"}}}},
}

type app struct {
	t             *testing.T
	url, language string
}

func boot(t *testing.T, language string) app {
	cmd := exec.CommandContext(t.Context(), "node", "testdata/app.cjs")
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	url, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return app{t, strings.TrimSpace(url), language}
}

// replay runs the crash's script, which must exit with that code and leave no file behind.
func (a app) replay(want int, crash report.Crash, env ...string) string {
	a.t.Helper()
	dir, script := a.t.TempDir(), filepath.Join(a.t.TempDir(), "repro.sh")
	require.NoError(a.t, os.WriteFile(script, []byte(repro.Script(crash, actors, a.language)), 0o600))
	cmd := exec.Command("sh", script)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "BASE_URL="+a.url, "TMPDIR="+dir, "REPRO_TIMEOUT=60"), env...)
	output, _ := cmd.CombinedOutput()
	assert.Equal(a.t, want, cmd.ProcessState.ExitCode(), "%s", output)
	left, _ := os.ReadDir(dir)
	assert.Empty(a.t, left)
	return string(output)
}

type echo struct {
	Method, URL string
	Headers     map[string]string
	Body        []byte
}

func (a app) last() (sent echo) {
	answer, err := http.Get(a.url + "/last")
	require.NoError(a.t, err)
	defer answer.Body.Close()
	require.NoError(a.t, json.NewDecoder(answer.Body).Decode(&sent))
	return sent
}

func crashOf(steps ...scenario.Step) report.Crash { return report.Crash{Steps: steps, Status: 500} }

const typed = "it's $(touch made) `touch made` \"$HOME\" \\n %s\nEND_OF_HELPER\n\x00é"

func TestAScriptSendsWhatTheStepsSay(t *testing.T) {
	t.Parallel()
	for _, language := range []string{"node", "python"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			a := boot(t, language)
			create := scenario.Step{As: "user", Method: "POST", Route: "/authors", Capture: map[string]string{
				"id": "items[-1].id", "slug": "$.items[*].slug", "made": `location:made=(\d+)`, "link": "header:Location",
			}}
			crash := crashOf(create, scenario.Step{
				As:      "user",
				Method:  "PUT",
				Route:   "/echo/{{slug}}/[é ]'$(x)?n={{made}}&q=%25",
				Headers: map[string]string{"X-Note": "'`x`", "X-Empty": ""},
				Send:    object{"id": "{{id}}", "note": "by {{slug}}", typed: []any{typed, nil}},
			})
			crash.Error = typed
			a.replay(1, crash)
			sent := a.last()
			quoted, _ := json.Marshal(typed)
			assert.Equal(t, "PUT /echo/a%2Fb%20%22%C3%A9%22/[%C3%A9%20]'$(x)?n=7&q=%25", sent.Method+" "+sent.URL)
			assert.JSONEq(t, `{"id":9007199254740993,"note":"by a/b \"é\"",`+string(quoted)+`:[`+string(quoted)+`,null]}`, string(sent.Body))
			assert.Contains(t, string(sent.Body), "9007199254740993")
			assert.Subset(
				t,
				sent.Headers,
				map[string]string{"authorization": "Bearer t0k/en", "x-note": "'`x`", "x-empty": "", "content-type": "application/json"},
			)

			// The account is there by now. The link names another host, and is asked of this one.
			upload := crashOf(create, scenario.Step{
				As: "admin", Method: "POST", Route: "{{link}}", Page: "/login", SendForm: object{"tags": []any{typed, "{{user.email}}"}},
				SendFiles: map[string]scenario.File{"photo": {Name: "a.png", Type: "image/png", Content: []byte("\x89PNG\x00\xff\\0101\n")}},
			})
			assert.Contains(t, a.replay(2, upload), "set REPRO_ADMIN_PASSWORD")
			assert.Contains(t, a.replay(1, upload, `REPRO_ADMIN_PASSWORD=s3 "cret`), "POST /signup -> 409")
			sent = a.last()
			assert.Equal(t, "/echo?made=7", sent.URL)
			assert.Subset(
				t,
				sent.Headers,
				map[string]string{"cookie": "csrftoken=c%2F1; sid=c/1; old=1", "x-csrftoken": "c/1", "x-csrf-token": "m&1", "csrf-token": "m&1"},
			)
			assert.NotContains(t, sent.Headers, "authorization")
			request, _ := http.NewRequest("POST", "/", strings.NewReader(string(sent.Body)))
			request.Header.Set("Content-Type", sent.Headers["content-type"])
			require.NoError(t, request.ParseMultipartForm(1<<20))
			assert.Equal(t, map[string][]string{"_csrf": {"a+b"}, "tags": {typed, "ada@example.com"}}, request.MultipartForm.Value)
			assert.Contains(t, string(sent.Body), "\r\n\r\n\x89PNG\x00\xff\\0101\n\r\n")
		})
	}
}

func TestAScriptExitsZeroOnlyForAnAnswerThatShowsTheCrashGone(t *testing.T) {
	t.Parallel()
	a, get := boot(t, "node"), func(route string) scenario.Step { return scenario.Get("", route) }
	a.replay(0, report.Crash{Request: "/fine"})
	a.replay(1, report.Crash{Request: "/boom"})
	a.replay(1, crashOf(get("/drop")))
	a.replay(1, crashOf(get("/hang")), "REPRO_TIMEOUT=1")
	assert.Contains(t, a.replay(2, crashOf(get("/gone"), get("/boom"))), "refused with 404")
	assert.Contains(t, a.replay(2, crashOf(get("/fine").Capturing("id", "id"), get("/boom/{{id}}"))), "{{id}}")
	assert.Contains(t, a.replay(2, crashOf(scenario.Get("admin", "/fine")), "REPRO_ADMIN_PASSWORD=wrong"), "sent to the login")

	mailed := crashOf(get("/fine").Capturing("code", `mail:code (\w+)`), get("/{{code}}"))
	assert.Contains(t, a.replay(2, mailed), "Set REPRO_MAIL_CODE")
	a.replay(1, mailed, "REPRO_MAIL_CODE=boom")

	assert.Contains(t, a.replay(2, report.Crash{Request: "/fine", Status: 200}), "does not show in the answer")
	assert.Contains(t, a.replay(2, report.Crash{Request: "/fine", Intermittent: true}), "only sometimes")
	assert.Contains(t, a.replay(1, report.Crash{Request: "/die-later", Status: 200, Kind: report.CrashExit}), "the app is gone")
	assert.Contains(t, a.replay(2, report.Crash{Request: "/boom"}), "could not ask")
}
