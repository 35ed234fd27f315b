package web_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

func TestAPatchThatNoLongerAppliesIsWithdrawn(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	// A subfolder of a repository, in which git would read the patch's paths from the top. It holds no app, so no run verifies anew.
	top := t.TempDir()
	dir := filepath.Join(top, "api")
	require.NoError(t, errors.Join(exec.Command("git", "init", "-q", top).Run(), os.Mkdir(dir, 0o755)))
	project, admin := site.AddFolderProject("shop", dir), site.As(store.Admin)
	r := storetest.WithFix(storetest.ReportOf(storetest.CrashOn("/orders")))
	r.Patch = "--- a/code.txt\n+++ b/code.txt\n@@ -1,3 +1,3 @@\n before\n-crash\n+fix\n after\n"
	site.AddRun(project, store.Outcome{Report: r})
	site.StartWorker()
	runOn := func(code string) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "code.txt"), []byte(code), 0o644))
		run, err := site.StartRun(t.Context(), project.ID, store.RunRequest{Trigger: store.ByButton})
		require.NoError(t, err)
		site.WaitForRun(run.ID)
		return pageText(t, admin, "/projects/1/incidents/1")
	}
	assert.Contains(t, pageText(t, admin, "/runs/1"), "Apply it in "+dir)
	assert.Contains(t, runOn("before\ncrash\nafter\nfar away\n"), "Fix on offer")
	page := runOn("changed\ncrash\nafter\n")
	assert.NotContains(t, page, "Fix on offer")
	assert.Contains(t, page, "The patch no longer applies")
	assert.Equal(t, http.StatusNotFound, admin.Get("/projects/1/incidents/1/patch").Status)
}
