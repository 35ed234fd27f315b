package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherUsersCheckoutKeepsItsCommitAndRunsNothing(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder away")
	}
	top := files{"api/app.js": "one\n", "notes.txt": "one\n", ".gitattributes": "* filter=mark\n"}.writeTo(t, t.TempDir())
	git(t, top, "", "init", "-q", "-b", "trunk")
	git(t, top, "", "add", ".")
	git(t, top, "", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Begin")
	commit := strings.TrimSpace(git(t, top, "", "rev-parse", "HEAD"))
	mark := filepath.Join(t.TempDir(), "ran")
	git(t, top, "", "config", "filter.mark.clean", "touch "+mark+"; cat")
	git(t, top, "", "config", "filter.mark.required", "true")
	files{"notes.txt": "two\n"}.writeTo(t, top)
	require.NoError(t, exec.Command("chown", "-R", "12345", top).Run())

	assert.Equal(t, Revision{commit, "trunk", false}, Describe(t.Context(), filepath.Join(top, "api")))
	assert.Equal(t, Revision{commit, "trunk", true}, Describe(t.Context(), top))
	assert.NoFileExists(t, mark)
}
