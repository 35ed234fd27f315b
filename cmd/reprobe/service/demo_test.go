package service

import (
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/host/workspace"
	"reprobe/examples"
	"reprobe/store"
	"reprobe/store/storetest"
)

// No worker runs here, and the test ends each run itself.
func TestTheDemoPlaysTheShopsHistoryOnceWhereverItsDataMoves(t *testing.T) {
	db, ctx, admin := storetest.New(t), t.Context(), &store.User{Name: "The test"}
	start := func() (stop func()) {
		stop, err := startDemo(ctx, db.Store, filepath.Join(t.TempDir(), "dätä 100%"), slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		return stop
	}
	const shopID = 1
	// awaitRun gives the newest run, and the log of what a worker would clone for it.
	awaitRun := func(count int) (id int64, commits []string) {
		var runs []store.Run
		require.Eventually(t, func() bool {
			runs, _ = db.RunsBefore(ctx, shopID, 0, 10)
			return len(runs) == count
		}, time.Minute, 10*time.Millisecond)
		shop, err := db.Project(ctx, shopID)
		require.NoError(t, err)
		dir := t.TempDir()
		require.NoError(t, workspace.Clone(ctx, workspace.CloneOptions{URL: shop.Source}, dir))
		log, err := exec.Command("git", "-C", dir, "log", "--format=%H %an/%cn: %s").Output()
		require.NoError(t, err)
		return runs[0].ID, strings.Split(strings.TrimSpace(string(log)), "\n")
	}
	projects := func() []store.Project {
		all, err := db.Projects(ctx, store.AllProjects())
		require.NoError(t, err)
		return all
	}

	stop := start()
	run, commits := awaitRun(1)
	assert.Len(t, commits, 1)
	require.NoError(t, db.CancelRun(ctx, run, admin))
	run, commits = awaitRun(2)
	assert.Len(t, commits, 3)
	var next int64
	require.NoError(t, db.SQL.Raw("SELECT args->>'run' FROM river_job WHERE kind = 'run' ORDER BY priority, id LIMIT 1").Scan(&next).Error)
	assert.Equal(t, run, next, "the history passes the samples that wait")
	stop()

	stop = start()
	_, restored := awaitRun(2)
	assert.Equal(t, commits, restored, "a new folder has the commits that earlier runs name")
	require.NoError(t, db.CancelRun(ctx, run, admin))
	run, commits = awaitRun(examples.ShopStages)
	assert.Len(t, commits, 6)
	for _, commit := range commits {
		assert.Contains(t, commit, " Reprobe demo/Reprobe demo: ")
	}
	require.NoError(t, db.CancelRun(ctx, run, admin))
	stop()
	start()()
	comparisons, err := db.Comparisons(ctx, shopID, 0, 10)
	require.NoError(t, err)
	require.Len(t, comparisons, 1)
	assert.Equal(t, examples.ShopBranch, comparisons[0].Head)
	require.Len(t, projects(), len(examples.List())+1)
	for _, project := range projects() {
		assert.True(t, project.Edges && project.Open, project.Name)
	}

	require.NoError(t, db.DeleteProject(ctx, shopID))
	start()()
	assert.Len(t, projects(), len(examples.List()), "a sample that was deleted stays so")
}
