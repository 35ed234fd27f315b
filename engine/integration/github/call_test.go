package github

import (
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFaultOfGitHubsIsTriedAgain(t *testing.T) {
	j := newJob(t)
	j.answer("POST /git/trees", attempts, refuse(http.StatusBadGateway, "Server Error"))
	_, err := j.propose()
	require.ErrorContains(t, err, "502")

	j.answer("POST /pulls", attempts-1, refuse(http.StatusServiceUnavailable, "Server Error"))
	j.mustPropose()
	assert.Len(t, j.github.pulls, 1)
	j.requireFixOnHead()
}

func TestAFixIsReadFromAnotherUsersCheckout(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder away")
	}
	j := newJob(t)
	head := j.git("rev-parse", "HEAD")
	require.NoError(t, exec.Command("chown", "-R", "12345", j.checkout).Run())
	changes, err := changesOf(t.Context(), j.app(), head, "--- /dev/null\n+++ b/new.js\n@@ -0,0 +1 @@\n+x\n")
	require.NoError(t, err)
	assert.Equal(t, []change{{path: "services/order api/new.js", mode: "100644", content: []byte("x\n")}}, changes)
}

func TestTheDocumentedCheckoutHasItsHistoryAndNoActionIsOnNode20(t *testing.T) {
	assert.Contains(t, contents("../../..", "docs/ci.md"), "fetch-depth: 0")
	action := contents("../../..", "action.yml")
	require.Contains(t, action, "uses: actions/")
	assert.NotRegexp(t, `actions/(cache/\w+@v[1-4]|setup-go@v[1-5]|upload-artifact@v[1-5])\b`, action)
}
