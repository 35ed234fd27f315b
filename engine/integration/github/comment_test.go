package github

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
)

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	comments := []document{{"id": 1, "body": "Looks good."}}
	write := func(w http.ResponseWriter, r *http.Request, id int) {
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&comments[id-1]))
		assert.NoError(t, json.NewEncoder(w).Encode(comments[id-1]))
	}
	mux := http.NewServeMux()
	mux.HandleFunc(
		"GET /repos/o/r/issues/7/comments",
		func(w http.ResponseWriter, _ *http.Request) { assert.NoError(t, json.NewEncoder(w).Encode(comments)) },
	)
	mux.HandleFunc("PATCH /repos/o/r/issues/comments/2", func(w http.ResponseWriter, r *http.Request) { write(w, r, 2) })
	mux.HandleFunc("POST /repos/o/r/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		comments = append(comments, document{"id": len(comments) + 1})
		write(w, r, len(comments))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	comment := func(from, app string, changes ...comparison.Change) error {
		event := filepath.Join(t.TempDir(), "event.json")
		require.NoError(
			t,
			os.WriteFile(event, fmt.Appendf(nil, `{"pull_request": {"number": 7, "head": {"sha": "abc", "repo": {"full_name": %q}}}}`, from), 0o600),
		)
		env := map[string]string{"GITHUB_TOKEN": token, "GITHUB_REPOSITORY": "o/r", "GITHUB_API_URL": server.URL, "GITHUB_EVENT_PATH": event}
		repository, err := FromEnv(func(name string) string { return env[name] })
		require.NoError(t, err)
		result := &comparison.Report{Changes: changes, Scope: comparison.Scope{Compared: 1}}
		result.Conclude()
		return repository.Comment(t.Context(), app, result.Digest(report.Place{}))
	}

	require.NoError(
		t,
		comment("o/r", "api", comparison.Change{Kind: comparison.FieldRemoved, Route: "GET /a", Before: "total: 1", After: "total: absent"}),
	)
	assert.Contains(t, comments[1]["body"], "❌ Reprobe compare: regressed")
	assert.Contains(t, comments[1]["body"], "- before: total: 1\n+ after:  total: absent")
	require.NoError(t, comment("o/r", "api"))
	require.Len(t, comments, 2)
	assert.Contains(t, comments[1]["body"], "✅ Reprobe compare: compatible")
	require.NoError(t, comment("o/r", "admin"))
	require.ErrorContains(t, comment("stranger/r", "other"), "fork")
	assert.Len(t, comments, 3)
}

func TestActionComparesAShallowPullRequestWithItsMergeBase(t *testing.T) {
	origin := t.TempDir()
	commit := func(args ...string) string {
		mustGit(t, origin, args...)
		mustGit(t, origin, "commit", "--allow-empty", "-m", fmt.Sprint(args))
		return mustGit(t, origin, "rev-parse", "HEAD")
	}
	left := commit("init", "-b", "main")
	commit("checkout", "-b", "feature")
	head, base := commit("status"), commit("checkout", "main")
	mustGit(t, origin, "checkout", "-b", "merged")
	mustGit(t, origin, "merge", "--no-ff", "-m", "merge", "feature")

	for branch, want := range map[string]string{"feature": left, "merged": base} {
		checkout := t.TempDir()
		mustGit(t, checkout, "clone", "--depth=1", "--branch="+branch, "file://"+origin, ".")
		run := runAction(t, 0, &report.Report{Verdict: report.Healthy}, map[string]string{
			"path": checkout, "event base": base, "event head": head, "github-token": token,
		})
		assert.Regexp(t, `(?s)^compare\n.*\n--base=`+want+`\n--comment\n--\n.*token=`+token, run.called, run.log)
		mustGit(t, checkout, "cat-file", "-e", want)
	}
	assert.Equal(t, 2, runAction(t, 0, nil, map[string]string{"command": "compare"}).code)
}
