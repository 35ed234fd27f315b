package github

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

type document = map[string]any

// reply is one answer of the API.
type reply struct {
	status int
	body   any
	header map[string]string
}

func refuse(status int, message string, details ...string) reply {
	var errors []document
	for _, detail := range details {
		errors = append(errors, document{"resource": "PullRequest", "code": "custom", "message": detail})
	}
	return reply{status: status, body: document{"message": message, "errors": errors}}
}

// request holds the fields of every body that Reprobe sends.
type request struct {
	Ref, SHA, Message, Content, Title, Body, Head, Base string
	BaseTree                                            string `json:"base_tree"`
	Tree                                                json.RawMessage
	Parents                                             []string
	Force, Draft                                        bool
}

// fakeGitHub answers as GitHub's REST API is documented to, over a real bare repository.
type fakeGitHub struct {
	*httptest.Server
	t    *testing.T
	bare string

	sync.Mutex
	pulls  []document
	writes []string
	// intercept may answer in the API's place. call reads like "POST /pulls".
	intercept func(call string) *reply
}

func runGit(dir, input string, env []string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, env...)
	output, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(output)), err
}

func mustGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	output, err := runGit(dir, "", nil, args...)
	assert.NoError(t, err, output)
	return output
}

func newFakeGitHub(t *testing.T, bare string) *fakeGitHub {
	f := &fakeGitHub{t: t, bare: bare}
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request, request) reply{
		"GET ":                      f.repository,
		"GET /git/ref/{name...}":    f.getRef,
		"GET /git/commits/{name}":   f.getCommit,
		"GET /compare/{name}":       f.compare,
		"GET /pulls":                f.listPulls,
		"POST /git/blobs":           f.createBlob,
		"POST /git/trees":           f.createTree,
		"POST /git/commits":         f.createCommit,
		"POST /git/refs":            f.createRef,
		"PATCH /git/refs/{name...}": f.updateRef,
		"POST /pulls":               f.createPull,
		"PATCH /pulls/{name}":       f.editPull,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /repos/acme/shop", 1), func(w http.ResponseWriter, r *http.Request) {
			reply := f.answer(r, pattern, answer)
			for name, value := range reply.header {
				w.Header().Set(name, value)
			}
			w.WriteHeader(cmp.Or(reply.status, http.StatusOK))
			assert.NoError(t, json.NewEncoder(w).Encode(reply.body))
		})
	}
	f.Server = httptest.NewServer(mux)
	t.Cleanup(f.Close)
	return f
}

func (f *fakeGitHub) answer(r *http.Request, call string, answer func(*http.Request, request) reply) reply {
	f.Lock()
	defer f.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+token {
		return refuse(http.StatusUnauthorized, "Bad credentials")
	}
	if f.intercept != nil {
		if reply := f.intercept(call); reply != nil {
			return *reply
		}
	}
	var body request
	if r.Method != http.MethodGet {
		f.writes = append(f.writes, call)
		assert.NoError(f.t, json.NewDecoder(r.Body).Decode(&body))
	}
	return answer(r, body)
}

func (f *fakeGitHub) git(args ...string) string { return mustGit(f.t, f.bare, args...) }

func (f *fakeGitHub) succeeds(args ...string) bool {
	_, err := runGit(f.bare, "", nil, args...)
	return err == nil
}

func (f *fakeGitHub) repository(*http.Request, request) reply {
	return reply{body: document{"default_branch": "main"}}
}

func (f *fakeGitHub) getRef(r *http.Request, _ request) reply {
	sha, err := runGit(f.bare, "", nil, "rev-parse", "--verify", "refs/"+r.PathValue("name"))
	if err != nil {
		return refuse(http.StatusNotFound, "Not Found")
	}
	return reply{body: document{"object": document{"sha": sha}}}
}

func (f *fakeGitHub) getCommit(r *http.Request, _ request) reply {
	head, message, _ := strings.Cut(f.git("show", "-s", "--format=%T %P%n%B", r.PathValue("name")), "\n")
	var parents []document
	for _, parent := range strings.Fields(head)[1:] {
		parents = append(parents, document{"sha": parent})
	}
	return reply{body: document{"sha": r.PathValue("name"), "tree": document{"sha": strings.Fields(head)[0]}, "parents": parents, "message": message}}
}

func (f *fakeGitHub) compare(r *http.Request, _ request) reply {
	base, head, _ := strings.Cut(r.PathValue("name"), "...")
	switch {
	case !f.succeeds("merge-base", base, head):
		return refuse(http.StatusNotFound, "Not Found")
	case f.succeeds("merge-base", "--is-ancestor", base, head):
		return reply{body: document{"status": "ahead"}}
	default:
		return reply{body: document{"status": "diverged"}}
	}
}

func (f *fakeGitHub) store(content string) string {
	sha, err := runGit(f.bare, content, nil, "hash-object", "-w", "--stdin")
	assert.NoError(f.t, err)
	return sha
}

func created(sha string) reply { return reply{status: http.StatusCreated, body: document{"sha": sha}} }

func (f *fakeGitHub) createBlob(_ *http.Request, body request) reply {
	content, err := base64.StdEncoding.DecodeString(body.Content)
	assert.NoError(f.t, err)
	return created(f.store(string(content)))
}

// createTree starts from nothing when it is given no base_tree, as GitHub does.
func (f *fakeGitHub) createTree(_ *http.Request, body request) reply {
	var entries []struct {
		Path, Mode, SHA string
		Content         *string
	}
	assert.NoError(f.t, json.Unmarshal(body.Tree, &entries))
	listing := ""
	for _, e := range entries {
		if e.Content != nil {
			e.SHA = f.store(*e.Content)
		} else if e.SHA == "" {
			e.Mode, e.SHA = "0", strings.Repeat("0", 40)
		}
		listing += fmt.Sprintf("%s %s\t%s\n", e.Mode, e.SHA, e.Path)
	}
	index, output := []string{"GIT_INDEX_FILE=" + filepath.Join(f.t.TempDir(), "index")}, ""
	for _, args := range [][]string{{"read-tree", cmp.Or(body.BaseTree, "--empty")}, {"update-index", "--index-info"}, {"write-tree"}} {
		var err error
		output, err = runGit(f.bare, listing, index, args...)
		assert.NoError(f.t, err, output)
	}
	return created(output)
}

func (f *fakeGitHub) createCommit(_ *http.Request, body request) reply {
	args := []string{"commit-tree", strings.Trim(string(body.Tree), `"`), "-m", body.Message}
	for _, parent := range body.Parents {
		args = append(args, "-p", parent)
	}
	return created(f.git(args...))
}

func (f *fakeGitHub) createRef(_ *http.Request, body request) reply {
	if !f.succeeds("update-ref", body.Ref, body.SHA, "") {
		return refuse(http.StatusUnprocessableEntity, "Reference already exists")
	}
	return created(body.SHA)
}

func (f *fakeGitHub) updateRef(r *http.Request, body request) reply {
	ref := "refs/" + r.PathValue("name")
	if !body.Force && !f.succeeds("merge-base", "--is-ancestor", ref, body.SHA) {
		return refuse(http.StatusUnprocessableEntity, "Update is not a fast forward")
	}
	f.git("update-ref", ref, body.SHA)
	return reply{body: document{"ref": ref}}
}

func (f *fakeGitHub) listPulls(r *http.Request, _ request) reply {
	found := []document{}
	for _, pull := range f.pulls {
		if r.FormValue("head") == fmt.Sprint("acme:", pull["from"]) && (r.FormValue("state") == "all" || pull["state"] == "open") {
			found = append(found, pull)
		}
	}
	return reply{body: found}
}

func (f *fakeGitHub) createPull(_ *http.Request, body request) reply {
	for _, pull := range f.pulls {
		if pull["from"] == body.Head && pull["state"] == "open" {
			return refuse(http.StatusUnprocessableEntity, "Validation Failed", "A pull request already exists for acme:"+body.Head+".")
		}
	}
	number := len(f.pulls) + 1
	f.pulls = append(f.pulls, document{
		"number": number, "html_url": fmt.Sprint(f.URL, "/acme/shop/pull/", number), "state": "open",
		"from": body.Head, "into": body.Base, "title": body.Title, "body": body.Body, "draft": body.Draft,
	})
	return reply{status: http.StatusCreated, body: f.pulls[number-1]}
}

func (f *fakeGitHub) editPull(r *http.Request, body request) reply {
	for _, pull := range f.pulls {
		if fmt.Sprint(pull["number"]) == r.PathValue("name") {
			pull["title"], pull["body"] = body.Title, body.Body
			return reply{body: pull}
		}
	}
	return refuse(http.StatusNotFound, "Not Found")
}
