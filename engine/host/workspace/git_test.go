package workspace

import (
	"encoding/base64"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func repository(t *testing.T) string {
	dir := files{"api/app.js": "one", "web/index.html": ""}.writeTo(t, filepath.Join(t.TempDir(), "shop"))
	git(t, dir, "", "init", "-q", "--initial-branch=trunk")
	git(t, dir, "", "add", ".")
	git(t, dir, "", "commit", "-qm", "First")
	return dir
}

func TestDescribe(t *testing.T) {
	dir := repository(t)
	commit := strings.TrimSpace(git(t, dir, "", "rev-parse", "HEAD"))
	files{"api/app.js": "one", "web/new.html": ""}.writeTo(t, dir)
	before := filesIn(t, dir)

	assert.Equal(t, Revision{commit, "trunk", false}, Describe(t.Context(), filepath.Join(dir, "api")))
	assert.Equal(t, Revision{commit, "trunk", true}, Describe(t.Context(), dir))
	assert.Zero(t, Describe(t.Context(), t.TempDir()))
	assert.Equal(t, before, filesIn(t, dir))
}

func TestCloneWithCredentials(t *testing.T) {
	const token = "tok-0123456789"
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{
		Path: program,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(repository(t))},
	}
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer host.Close()
	withUser := func(user string) string { return strings.Replace(host.URL, "//", "//"+user+"@", 1) + "/shop" }

	for _, o := range []CloneOptions{{URL: host.URL + "/shop", Token: token, Branch: "trunk"}, {URL: withUser("me:" + token)}} {
		into := t.TempDir()
		require.NoError(t, Clone(t.Context(), o, into))
		cloned := filesIn(t, into)
		assert.Equal(t, "one", cloned["api/app.js"])
		for name, text := range cloned {
			assert.NotContains(t, text, token, name)
			assert.NotContains(t, text, base64.StdEncoding.EncodeToString([]byte("me:"+token)), name)
		}
	}

	err = Clone(t.Context(), CloneOptions{URL: withUser("me:wrong-secret")}, t.TempDir())
	require.ErrorContains(t, err, "refused those given")
	assert.NotContains(t, err.Error(), "wrong-secret")
	assert.ErrorContains(t, Clone(t.Context(), CloneOptions{URL: withUser(token), Branch: "--nope"}, t.TempDir()), "--nope not found")
}

func TestCloneTakesOnlyRepositoryURLs(t *testing.T) {
	for _, address := range []string{"", "--upload-pack=true", "ext::true", "fd::3", "ssh://-oOption=x/y", "-x@host:y", "ftp://host/x", "https://host/a\nb"} {
		_, err := CloneOptions{URL: address}.checked()
		assert.Error(t, err, address)
	}
	for _, address := range []string{"https://host/a.git", "git@host:a/b.git", "ssh://git@host:22/a", "host:/srv/a", "/srv/my app"} {
		_, err := CloneOptions{URL: address}.checked()
		assert.NoError(t, err, address)
	}
	assert.ErrorAs(t, Clone(t.Context(), CloneOptions{URL: "ext::true"}, t.TempDir()), new(*report.InputError))
	assert.NoError(t, Clone(t.Context(), CloneOptions{URL: "file://" + repository(t)}, t.TempDir()))
}

func TestCloneKeepsTheHistory(t *testing.T) {
	source, into := repository(t), t.TempDir()
	git(t, source, "", "commit", "-qm", "Second", "--allow-empty")
	require.NoError(t, Clone(t.Context(), CloneOptions{URL: "file://" + source}, into))
	assert.Equal(t, "Second\nFirst\n", git(t, into, "", "log", "--format=%s"))
}
