package api

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
)

var errUnsigned = echo.NewHTTPError(http.StatusUnauthorized, "The request is not signed with this project's push secret.")

// push is what GitHub, Gitea, Forgejo and GitLab all say of one.
type push struct {
	pullEvent
	Ref, After string
	// GitLab says project where the others say repository.
	Repository, Project struct {
		DefaultBranch string `json:"default_branch"`
	}
}

// Push runs the branch that a git host says was pushed to, or compares its pull request.
func Push(c *Call) error {
	body, err := c.signedBody(param.ID(c, "hook"))
	if err != nil {
		return err
	}
	project, err := c.Store.Project(c.ctx(), param.ID(c, "hook"))
	if err != nil {
		return err
	}
	event, err := parsePush(body)
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "The body is not a push event in JSON.")
	}
	if event.isAboutPull() {
		return c.comparePull(project, event.pullEvent)
	}
	branch, ignored := event.branchToRun(project)
	if ignored != "" {
		return c.JSON(http.StatusOK, map[string]string{"ignored": ignored})
	}
	run, err := c.Store.StartRun(c.ctx(), project.ID, store.RunRequest{Trigger: store.ByPush, Branch: branch})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusAccepted, c.runJSON(run))
}

func (c *Call) signedBody(projectID int64) ([]byte, error) {
	secret, err := c.Store.Secret(c.ctx(), projectID, store.PushSecret)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errUnsigned
	}
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	header := c.Request().Header
	holds := func(name, wanted string) bool { return hmac.Equal([]byte(header.Get(name)), []byte(wanted)) }
	if secret != "" && (holds("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil))) || holds("X-Gitlab-Token", secret)) {
		return body, nil
	}
	return nil, errUnsigned
}

func parsePush(body []byte) (event push, err error) {
	// Unless told otherwise, GitHub wraps the JSON in a form.
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return event, err
		}
		body = []byte(form.Get("payload"))
	}
	err = json.Unmarshal(body, &event)
	return event, err
}

// branchToRun gives "" for the project's main branch, or else says why nothing is run.
func (p push) branchToRun(project *store.Project) (branch, ignored string) {
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	isMain := project.IsMain(branch)
	if hostDefault := p.Repository.DefaultBranch + p.Project.DefaultBranch; project.Branch == "" && hostDefault != "" {
		isMain = branch == hostDefault
	}
	switch {
	case !isBranch || branch == "":
		return "", "This is no push to a branch."
	case p.After != "" && strings.Trim(p.After, "0") == "":
		return "", "The branch was deleted."
	case isMain:
		return "", ""
	case !project.IsGit():
		return "", "The project is a folder, so only a push to the main branch runs it."
	}
	return branch, ""
}
