package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

// tally is what an app printed of the lines that ran and the places where it crashed, so that neither tool is taken at its word.
type tally struct{ lines, crashes map[string]bool }

var tallied = regexp.MustCompile(`(?m)^(RAN|CRASHED) (.+)$`)

func readTally(b *testing.B, path string) tally {
	log, err := os.ReadFile(path)
	require.NoError(b, err)
	t := tally{map[string]bool{}, map[string]bool{}}
	for _, found := range tallied.FindAllStringSubmatch(string(log), -1) {
		if found[1] == "RAN" {
			t.lines[found[2]] = true
		} else {
			t.crashes[found[2]] = true
		}
	}
	return t
}

// BenchmarkBesideSchemathesis gives Schemathesis each app's OpenAPI document and a token, and Reprobe neither.
func BenchmarkBesideSchemathesis(b *testing.B) {
	archive, err := txtar.ParseFile("testdata/peers.txtar")
	require.NoError(b, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	tools := virtualenv(b, "schemathesis", "fastapi==0.116.1", "uvicorn==0.35.0")
	for _, name := range []string{"library", "shop", "tracker"} {
		b.Run(name, func(b *testing.B) {
			dir := writeFiles(b, map[string]string{
				"main.py": files["main.py"], "accounts.py": files["accounts.py"], "api.py": files[name+".py"],
				"requirements.txt": "fastapi==0.116.1\nuvicorn==0.35.0\n", ".reprobe/config.yaml": "openapi: false\n",
			})
			runReprobe(b, dir, "--read-only", "--edges=false", "--no-fix")
			out, log := b.TempDir(), filepath.Join(b.TempDir(), "log")
			seconds := sideBySide(1, func() { execute(b, dir, binary(b), "run", "--no-fix", "--out", out) }, func() {
				s := serve(b, dir, fmt.Sprintf("%s/uvicorn main:app --port $PORT >%s", tools, log))
				defer s.stop(syscall.SIGKILL)
				execute(b, b.TempDir(), tools+"/schemathesis", "run", s.url+"/openapi.json", "--header", "Authorization: Bearer "+s.signUp(b))
			})
			ours, theirs := readTally(b, filepath.Join(out, "app.log")), readTally(b, log)
			missed := 0.0
			for crash := range theirs.crashes {
				if !ours.crashes[crash] {
					missed++
					b.Log("only Schemathesis found", crash)
				}
			}
			reportMetrics(b, map[string]float64{
				"reprobe-s": seconds[0], "schemathesis-s": seconds[1], "only-schemathesis-crashes": missed,
				"reprobe-crashes": float64(len(ours.crashes)), "schemathesis-crashes": float64(len(theirs.crashes)),
				"reprobe-lines": float64(len(ours.lines)), "schemathesis-lines": float64(len(theirs.lines)),
			})
		})
	}
}

func (s server) signUp(b *testing.B) (token string) {
	var answer struct{ Token string }
	for _, path := range []string{"/register", "/login"} {
		response, err := client.Post(s.url+path, "application/json", strings.NewReader(`{"email": "ada@example.com", "password": "long-enough"}`))
		require.NoError(b, err)
		require.NoError(b, json.NewDecoder(response.Body).Decode(&answer))
		require.NoError(b, response.Body.Close())
	}
	require.NotEmpty(b, answer.Token)
	return answer.Token
}
