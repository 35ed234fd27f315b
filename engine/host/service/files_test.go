package service

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataInFiles(t *testing.T) {
	dir := t.TempDir()
	sqlite := func(script string) {
		// It ends without closing, so that what it wrote stays in the write-ahead log.
		output, err := exec.Command("python3", "-c", "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); os._exit(0)",
			filepath.Join(dir, "app.db"), script).
			CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("server.js", "1")
	sqlite(
		`CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body); CREATE TABLE tags (name PRIMARY KEY) WITHOUT ROWID; CREATE TABLE empty (a);
		WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) INSERT INTO notes SELECT i, hex(zeroblob(i * 7)) FROM n;
		INSERT INTO tags SELECT id || body FROM notes WHERE id < 300; PRAGMA journal_mode = WAL`,
	)
	files := WatchFiles(dir)
	before := files.Data()
	assert.Equal(t, []string{"sqlite:empty", "sqlite:notes", "sqlite:tags"}, slices.Sorted(maps.Keys(before)))
	assert.Regexp(t, "^900 rows", before["sqlite:notes"])
	assert.Regexp(t, "^299 rows", before["sqlite:tags"])

	sqlite("UPDATE notes SET body = substr(body, 2) || 'x' WHERE id = 900; BEGIN; DELETE FROM tags")
	write("db.json", `{"users": [1, 2], "posts": [3]}`)
	write("app.log", "a line")
	after := files.Data()
	assert.Regexp(t, "^900 rows", after["sqlite:notes"])
	assert.NotEqual(t, before["sqlite:notes"], after["sqlite:notes"])
	assert.Equal(t, before["sqlite:tags"], after["sqlite:tags"])
	assert.Regexp(t, "^3 rows", after["file:db.json"])
	assert.Len(t, after, 4)

	whole, err := os.ReadFile(filepath.Join(dir, "app.db"))
	require.NoError(t, err)
	_, err = sqliteTables(whole[:len(whole)/2], nil)
	assert.ErrorIs(t, err, errNotSQLite)
}
