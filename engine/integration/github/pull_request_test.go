package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/verify"
)

const (
	token  = "a-token-for-tests"
	orders = "../../../examples/orders"
)

// provenRun is one real run, since nothing else can make a Proof.
var provenRun = sync.OnceValues(func() (*engine.Result, error) {
	return engine.Run(context.Background(), orders, engine.Options{}, nil)
})

// job is a CI job on a repository that holds the orders app in a subfolder.
type job struct {
	t        *testing.T
	github   *fakeGitHub
	checkout string
	env      map[string]string
	proof    verify.Proof
	run      report.Report
	waits    []time.Duration
}

func newJob(t *testing.T) *job {
	result, err := provenRun()
	require.NoError(t, err)
	require.True(t, result.Proof.Holds(), result.Report.Cause)
	j := &job{t: t, checkout: t.TempDir(), proof: result.Proof, run: *result.Report}
	require.NoError(t, os.CopyFS(j.app(), os.DirFS(orders)))
	j.git("init", "--initial-branch=main")
	j.commit("README.md")
	j.github = newFakeGitHub(t, t.TempDir())
	j.git("clone", "--bare", ".", j.github.bare)
	j.env = map[string]string{
		"GITHUB_TOKEN": token, "GITHUB_REPOSITORY": "acme/shop", "GITHUB_REF": "refs/heads/main",
		"GITHUB_API_URL": j.github.URL, "GITHUB_SERVER_URL": j.github.URL, "GITHUB_RUN_ID": "77",
	}
	return j
}

func (j *job) app() string { return filepath.Join(j.checkout, "services", "order api") }

func (j *job) git(args ...string) string { return mustGit(j.t, j.checkout, args...) }

func (j *job) commit(newFile string, flags ...string) string {
	require.NoError(j.t, os.WriteFile(filepath.Join(j.checkout, newFile), []byte("text\n"), 0o600))
	j.git("add", ".")
	j.git(append([]string{"commit", "--message", "Add " + newFile}, flags...)...)
	return j.git("rev-parse", "HEAD")
}

func (j *job) push(refspec string) { j.git("push", "--force", j.github.bare, refspec) }

func (j *job) forPullRequest(repository, head string) {
	j.env["GITHUB_REF"], j.env["GITHUB_EVENT_PATH"] = "refs/pull/5/merge", filepath.Join(j.t.TempDir(), "event.json")
	event := fmt.Sprintf(`{"pull_request": {"head": {"ref": "feature", "sha": %q, "repo": {"full_name": %q}}}}`, head, repository)
	require.NoError(j.t, os.WriteFile(j.env["GITHUB_EVENT_PATH"], []byte(event), 0o600))
}

// answer has GitHub give that reply to a call, the first so many times.
func (j *job) answer(call string, times int, r reply) {
	j.github.intercept = func(made string) *reply {
		if made != call || times == 0 {
			return nil
		}
		times--
		return &r
	}
}

func (j *job) propose() (PullRequest, error) {
	repository, err := FromEnv(func(name string) string { return j.env[name] })
	require.NoError(j.t, err)
	repository.sleep = func(_ context.Context, d time.Duration) error {
		j.waits = append(j.waits, d)
		return nil
	}
	revision := workspace.Describe(j.t.Context(), j.app())
	j.run.App.Commit, j.run.App.Branch, j.run.App.Dirty = revision.Commit, revision.Branch, revision.Dirty
	return repository.Propose(j.t.Context(), j.proof, &j.run, j.app())
}

func (j *job) mustPropose() PullRequest {
	pull, err := j.propose()
	require.NoError(j.t, err)
	return pull
}

func (j *job) branch() string { return j.github.pulls[0]["from"].(string) }

// requireFixOnHead holds the branch against what `git apply` makes of the checkout.
func (j *job) requireFixOnHead() {
	output, err := runGit(j.checkout, j.proof.Patch(), nil, "apply", "--index", "--directory=services/order api")
	require.NoError(j.t, err, output)
	assert.Equal(j.t, j.git("write-tree"), j.github.git("rev-parse", j.branch()+"^{tree}"))
	assert.Equal(j.t, j.git("rev-parse", "HEAD"), j.github.git("merge-base", j.branch(), j.github.pulls[0]["into"].(string)))
	j.git("reset", "--hard")
}

func TestRefusalsThatWriteNothing(t *testing.T) {
	limit := func(status int, header map[string]string) reply {
		return reply{status, document{"message": "API rate limit exceeded"}, header}
	}
	for name, c := range map[string]struct {
		arrange func(*job)
		want    string
	}{
		"a review is no proof": {func(j *job) { j.proof = verify.Proof{} }, "no patch was verified"},
		"a fork":               {func(j *job) { j.forPullRequest("stranger/shop", j.git("rev-parse", "HEAD")) }, "from a fork, whose token is read-only"},
		"a merge commit":       {func(j *job) { j.forPullRequest("acme/shop", "1234567") }, "pull_request.head.sha"},
		"no repository":        {func(j *job) { require.NoError(j.t, os.RemoveAll(j.checkout+"/.git")) }, "not a git checkout"},
		"uncommitted changes":  {func(j *job) { require.NoError(j.t, os.WriteFile(j.app()+"/new.js", nil, 0o600)) }, "differs from commit"},
		"an unpushed commit":   {func(j *job) { j.commit("local.txt") }, "not on the branch main"},
		"an unpushed branch":   {func(j *job) { j.git("switch", "--create", "local") }, "no branch local"},
		"a wrong token":        {func(j *job) { j.env["GITHUB_TOKEN"] = "wrong" }, "wrong or has expired"},
		"no server":            {func(j *job) { j.answer("GET ", attempts, reply{status: http.StatusBadGateway}) }, "502"},
		"a read-only token": {func(j *job) {
			j.answer("POST /git/trees", 1, refuse(http.StatusForbidden, "Resource not accessible by integration"))
		}, "the token is read-only"},
		"the hourly limit": {func(j *job) {
			reset := fmt.Sprint(time.Now().Add(time.Hour).Unix())
			j.answer("GET /pulls", 1, limit(http.StatusForbidden, map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}))
		}, "rate limit was reached"},
		"a limit that lasts": {func(j *job) { j.answer("POST /git/trees", attempts, limit(http.StatusTooManyRequests, nil)) }, "rate limit was reached"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			c.arrange(j)
			_, err := j.propose()
			assert.ErrorContains(t, err, c.want)
			assert.Empty(t, j.github.writes)
		})
	}
}

func TestRefusedDraftLeavesALinkAndNoOrdinaryPullRequest(t *testing.T) {
	j := newJob(t)
	for want, r := range map[string]reply{
		"nothing but drafts": refuse(http.StatusUnprocessableEntity, "Validation Failed", "Draft pull requests are not supported in this repository."),
		"allow it under":     refuse(http.StatusForbidden, "GitHub Actions is not permitted to create or approve pull requests."),
	} {
		j.answer("POST /pulls", 1, r)
		_, err := j.propose()
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "/acme/shop/compare/main...reprobe/fix-main-services-order-api-")
		assert.Empty(t, j.github.pulls)
	}
}

func TestAPersonsCommitsAreNeverOverwritten(t *testing.T) {
	const update = "PATCH /git/refs/{name...}"
	for name, c := range map[string]struct {
		amend bool
		// during is the call in the middle of which the person pushes.
		during  string
		rewrite bool
	}{
		"added":                           {during: "GET "},
		"amended":                         {during: "GET ", amend: true},
		"at the last moment":              {during: update},
		"while a rewritten base is taken": {during: "POST /git/commits", rewrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			j.mustPropose()
			parent, message := j.branch(), "Tidy the fix"
			if c.amend {
				parent, message = parent+"^", j.github.git("show", "-s", "--format=%B", parent)
			}
			theirs := j.github.git("commit-tree", "main^{tree}", "-p", parent, "-m", message)
			j.commit("later.txt", map[bool]string{true: "--amend", false: "--quiet"}[c.rewrite])
			j.push("main")
			j.github.intercept = func(call string) *reply {
				if call == c.during {
					j.github.git("update-ref", "refs/heads/"+j.branch(), theirs)
				}
				return nil
			}
			_, err := j.propose()
			assert.ErrorContains(t, err, "a commit that Reprobe did not make")
			assert.Equal(t, theirs, j.github.git("rev-parse", j.branch()))
		})
	}
}

func TestPatchThatWasTurnedDownIsNotProposedAgain(t *testing.T) {
	j := newJob(t)
	j.mustPropose()
	j.github.pulls[0]["state"] = "closed"
	_, err := j.propose()
	assert.ErrorContains(t, err, "closed without merging")
	assert.Len(t, j.github.pulls, 1)
}

func TestMissingSettingsAreBadInput(t *testing.T) {
	good := map[string]string{"GITHUB_TOKEN": token, "GITHUB_REPOSITORY": "acme/shop"}
	for name, value := range map[string]string{"GITHUB_TOKEN": "", "GITHUB_REPOSITORY": "shop", "GITHUB_API_URL": "api", "GITHUB_EVENT_PATH": "missing.json"} {
		env := maps.Clone(good)
		env[name] = value
		_, err := FromEnv(func(name string) string { return env[name] })
		var input *report.InputError
		assert.ErrorAs(t, err, &input)
		assert.ErrorContains(t, err, name)
	}
}

func TestOneDraftFollowsTheVerifiedCommit(t *testing.T) {
	j := newJob(t)
	j.answer("POST /git/commits", 1, reply{http.StatusForbidden, document{"message": "secondary rate limit"}, map[string]string{"Retry-After": "20"}})
	first := j.mustPropose()
	assert.False(t, first.Updated)
	assert.Equal(t, []time.Duration{20 * time.Second}, j.waits)
	j.requireFixOnHead()
	pull := j.github.pulls[0]
	assert.Equal(t, []any{true, "main", "Fix the crash on " + j.run.Crashes[0].Route}, []any{pull["draft"], pull["into"], pull["title"]})
	for _, label := range []string{"Cause", "Assumes", "Still down", "Review", "Verification"} {
		assert.Contains(t, pull["body"], "\n- **"+label+":**")
	}
	assert.Contains(t, pull["body"], j.run.ScopeText())

	tip := j.github.git("rev-parse", j.branch())
	assert.Equal(t, PullRequest{first.URL, true}, j.mustPropose())
	assert.Equal(t, tip, j.github.git("rev-parse", j.branch()), "the same fix makes no new commit")

	discarded := j.commit("later.txt")
	j.push("main")
	j.mustPropose()
	j.requireFixOnHead()

	rewritten := j.commit("other.txt", "--amend")
	j.push("main")
	j.answer("GET /pulls", 1, reply{body: []document{}}) // As if another job opened it meanwhile.
	assert.Equal(t, PullRequest{first.URL, true}, j.mustPropose())
	j.requireFixOnHead()
	assert.NotContains(t, j.github.git("rev-list", j.branch()), discarded)
	assert.Contains(t, pull["body"], rewritten)
	assert.Len(t, j.github.pulls, 1)
	assert.Equal(t, rewritten, j.github.git("rev-parse", "main"), "the default branch is never written to")
}

func TestFixForAPullRequestGoesToItsBranch(t *testing.T) {
	j := newJob(t)
	j.git("switch", "--detach")
	j.forPullRequest("acme/shop", j.commit("feature.txt"))
	j.commit("pushed-since.txt")
	j.push("HEAD:refs/heads/feature")
	j.git("switch", "--detach", "HEAD^")
	j.mustPropose()
	assert.Equal(t, "feature", j.github.pulls[0]["into"])
	j.requireFixOnHead()
}

func TestModesBytesAndDeletionsSurvive(t *testing.T) {
	j := newJob(t)
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(j.checkout, name), []byte(text), 0o755))
	}
	write("start.sh", "old\n")
	base := j.commit("gone.txt")
	j.push("main")
	write("start.sh", "caf\xe9\r\n")
	write("né w.js", "")
	j.git("rm", "gone.txt")
	j.git("add", ".")
	changes, err := changesOf(t.Context(), j.checkout, base, j.git("diff", "--cached", "--no-renames")+"\r\n")
	require.NoError(t, err)
	repository, err := FromEnv(func(name string) string { return j.env[name] })
	require.NoError(t, err)
	tree, err := repository.createTree(t.Context(), fix{commit: base, changes: changes})
	require.NoError(t, err)
	assert.Equal(t, j.git("write-tree"), tree)
}

func TestPlaceOf(t *testing.T) {
	j := newJob(t)
	assert.Equal(t, report.Place{Prefix: "services/order api", Anchor: "package.json"}, PlaceOf(j.app(), ""))
	assert.Equal(t, report.Place{Anchor: "README.md"}, PlaceOf(j.checkout, ""))
	assert.True(t, strings.HasPrefix(PlaceOf(j.checkout, "services/order api").Anchor, "services/"))
}
