package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
)

func TestBackUpAndRestoreAnExternalDatabase(t *testing.T) {
	t.Parallel()
	source, target, backup := storetest.MigratedURL(t), storetest.EmptyURL(t), filepath.Join(t.TempDir(), "reprobe.dump")
	db := storetest.Open(t, source)
	project, owner := db.AddPrivateProject("shop"), db.AddUser(store.Owner)
	db.Name(project, owner, store.MayManage)
	crash := storetest.CrashOn("/orders")
	crash.Error = "café\nSET nothing = 1;\n\\.\nCOMMIT;"
	db.AddRun(project, store.Outcome{Report: storetest.ReportOf(crash), Log: crash.Error})
	require.NoError(t, db.SetVariable(t.Context(), project.ID, "API_KEY", "a value"))

	// Clients of other versions come first on the PATH. Neither may be used while the server's own is there.
	var paths []string
	for _, version := range []string{"9", "99"} {
		dir := t.TempDir()
		for _, name := range []string{"pg_dump", "pg_restore"} {
			script := fmt.Sprintf("#!/bin/sh\necho '%s (PostgreSQL) %s.1'\ntest \"$1\" = --version\n", name, version)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755))
		}
		paths = append(paths, dir)
	}
	command := func(succeeds bool, said string, args ...string) {
		t.Helper()
		cmd := reprobeProcess(t, append(args, "--data-dir", t.TempDir())...)
		cmd.Env = append(cmd.Env, "PATH="+strings.Join(append(paths, os.Getenv("PATH")), ":"))
		output, err := cmd.CombinedOutput()
		require.Equal(t, succeeds, err == nil, "%s", output)
		require.Contains(t, string(output), said)
	}
	command(true, "Wrote", "backup", backup, "--database-url", source)
	whole, err := os.ReadFile(backup)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(backup+".cut", whole[:len(whole)-200], 0o600))
	command(false, "damaged", "restore", backup+".cut", "--database-url", target)
	command(true, "Restored", "restore", backup, "--database-url", target)
	command(false, "never overwrites", "restore", backup, "--database-url", target)

	restored := storetest.Open(t, target)
	log, err := restored.Log(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, crash.Error, log)
	level, err := restored.LevelOf(t.Context(), owner, project)
	require.NoError(t, err)
	assert.Equal(t, store.MayManage, level)
	job := restored.BeginRun(project, "")
	assert.Equal(t, []any{int64(2), false, "a value"}, []any{job.Run.ID, job.Project.Open, job.Secrets["API_KEY"]})
}
