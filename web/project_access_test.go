package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web/webtest"
)

// perRequest is what differs between two showings of the same page.
var perRequest = regexp.MustCompile(`(nonce|name="_page" value)="\w+"|(?m)^(go_|process_|reprobe_http_|# ).*\n`)

func TestAPrivateProjectChangesNothingThatAnOutsiderSees(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	admin, outsider, insider := site.As(store.Admin), site.As(store.Owner), site.As(store.Viewer)
	for _, name := range []string{"own", "own too"} {
		own := site.AddPrivateProject(name)
		site.Name(own, outsider.User, store.MayManage)
		site.AddRun(own, store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/orders"))})
	}
	paths := []string{
		"/incidents?state=all&q=secret",
		"/incidents?q=%233",
		"/incidents?assignee=3",
		"/trends?figures=projects&branch=all",
		"/runs?result=queued",
		"/runs/1/compare?with=4",
		"/runs/4",
		"/projects/3",
		"/projects/3/badge.svg",
		"/api/v1/projects/3",
		"/projects/1/incidents/1",
		"/projects/1/incidents/3",
	}
	for _, rule := range site.Server.RouteRules() {
		if rule.Method == http.MethodGet && rule.Who == "viewer" && !strings.Contains(rule.Path, ":") && rule.Path != "/account" {
			paths = append(paths, rule.Path)
		}
	}
	look := func(client *webtest.Client) map[string]string {
		pages := map[string]string{}
		for _, path := range paths {
			answer := client.Get(path)
			// How long ago something was follows the real clock.
			pages[path] = fmt.Sprint(
				answer.Status,
				regexp.MustCompile(`data-relative>[^<]*`).ReplaceAllString(perRequest.ReplaceAllString(answer.Body, ""), ""),
			)
		}
		return pages
	}
	before := look(outsider)

	require.Equal(t, http.StatusCreated, admin.JSON(http.MethodPost, "/api/v1/projects", map[string]string{"source": "file:///secret.git"}).Status)
	secret := &store.Project{ID: 3}
	site.Name(secret, insider.User, store.MayView)
	site.Clock.Advance(-40 * 24 * time.Hour)
	site.AddRun(secret, store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/secret"))})
	site.Clock.Advance(40 * 24 * time.Hour)
	site.AddBranchRun(secret, "next", store.Outcome{Report: storetest.ReportOf()})
	admin.Post("/projects/3/runs", nil)
	assert.Equal(t, http.StatusUnprocessableEntity, admin.Post("/projects/3/badge", url.Values{"public": {"on"}}).Status)

	for path, page := range look(outsider) {
		assert.Equal(t, before[path], page, path)
	}
	inside := look(insider)
	for _, path := range []string{"/", "/runs", "/incidents", "/incidents.csv", "/trends.csv", "/incidents?q=%233", "/api/v1/projects"} {
		assert.Contains(t, inside[path], "secret", path)
		assert.NotContains(t, inside[path], "own too", path)
	}
	assert.Contains(t, inside["/metrics"], `reprobe_runs{state="queued"} 1`)
	assert.Contains(t, pageText(t, outsider, "/trends"), "2 runs")
	assign := url.Values{"action": {"assign"}, "assignee": {fmt.Sprint(outsider.User.ID)}}
	assert.Contains(t, admin.Post("/projects/3/incidents/3", assign).Body, "may not see this project")

	admin.Post("/projects/3/settings/open", url.Values{"open": {"on"}})
	admin.Post("/projects/3/badge", url.Values{"public": {"on"}})
	assert.Equal(t, http.StatusOK, outsider.Get("/runs/1/compare?with=4").Status)
	assert.Equal(t, http.StatusOK, site.Stranger().Get("/projects/3/badge.svg").Status)
	admin.Post("/projects/3/settings/open", nil)
	assert.Equal(t, http.StatusNotFound, site.Stranger().Get("/projects/3/badge.svg").Status)
}

func TestGroupsGiveAndTakeAccess(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, admin, owner := site.AddPrivateProject("Payments"), site.As(store.Admin), site.As(store.Owner)
	admin.Post("/admin/groups", url.Values{"name": {"Billing <team>"}})
	assert.Contains(t, admin.Post("/admin/groups", url.Values{"name": {"Billing <team>"}}).Body, "already a group")
	admin.Post("/admin/groups/1/members", url.Values{"add": {"2"}})
	admin.Post("/projects/1/settings/grants", url.Values{"who": {"group-1"}, "level": {"manage"}})
	assert.Regexp(t, `Payments Private Test owner 2 None Billing .*Test owner 2 .* Payments None Billing `, pageText(t, admin, "/admin/access"))
	viewer := url.Values{"who": {fmt.Sprint("user-", site.AddUser(store.Viewer).ID)}, "level": {"manage"}}
	assert.Contains(t, admin.Post("/projects/1/settings/grants", viewer).Body, "Only somebody with the owner role")

	job := site.BeginRun(project, "")
	header := http.Header{}
	for _, cookie := range owner.Cookies() {
		header.Add("Cookie", cookie.Name+"="+cookie.Value)
	}
	socket, answer, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(site.URL, "http")+"/runs/1/live", header)
	require.NoError(t, err)
	defer answer.Body.Close()
	defer socket.Close()
	_, _, err = socket.ReadMessage()
	require.NoError(t, err)

	admin.Post("/admin/groups/1/members", url.Values{"remove": {"2"}})
	assert.Equal(t, http.StatusNotFound, owner.Get("/projects/1").Status)
	site.Clock.Advance(time.Minute)
	require.NoError(t, site.RecordProgress(t.Context(), job, []store.RunEvent{{Event: report.Event{Kind: report.EventLog, Text: "secret"}}}))
	_, message, err := socket.ReadMessage()
	assert.Error(t, err, "a socket that was open is closed, and was sent %s", message)
}

func TestLostRolesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	project, keeper, owner := site.AddPrivateProject("shop"), site.As(store.Admin), site.As(store.Owner)
	setAccess := func(user *store.User, access string) {
		require.Equal(t, http.StatusSeeOther, keeper.Post(fmt.Sprint("/admin/users/", user.ID), url.Values{"access": {access}}).Status)
	}
	opens := func(link string) bool { return site.Stranger().Get(link[len(site.URL):]).Status == http.StatusOK }
	kept := shownOnce(t, keeper, "/admin/invitations", url.Values{"email": {"kept@example.com"}, "role": {"viewer"}})
	for _, access := range []string{"disabled", "viewer"} {
		leaver := site.As(store.Admin)
		invitation := shownOnce(t, leaver, "/admin/invitations", url.Values{"email": {"friend@example.com"}, "role": {"admin"}})
		reset := shownOnce(t, leaver, "/admin/users/1/reset", nil)
		require.True(t, opens(invitation) && opens(reset))
		setAccess(leaver.User, access)
		setAccess(leaver.User, "admin")
		assert.False(t, opens(invitation) || opens(reset), access)
	}
	assert.True(t, opens(kept))

	for _, step := range []struct {
		access string
		after  int
	}{{"viewer", http.StatusForbidden}, {"admin", http.StatusForbidden}, {"disabled", http.StatusNotFound}} {
		site.Name(project, owner.User, store.MayManage)
		setAccess(owner.User, step.access)
		setAccess(owner.User, "owner")
		assert.Equal(t, step.after, site.SignedIn(owner.User).Post("/projects/1/runs", nil).Status, step.access)
	}
}
