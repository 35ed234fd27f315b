package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/store"
	"reprobe/store/storetest"
	"reprobe/web"
	"reprobe/web/webtest"
)

// openToAnyone is spelt out, so that opening a route takes a second decision.
var openToAnyone = regexp.MustCompile(
	`^/(healthz|static/\*|sign-in(/oidc(/callback)?)?|welcome/:token|projects/:project/badge\.svg|api/v1/openapi\.json|api/v1/projects/:hook/push|[\w/.-]*schema\.json)$`,
)

// ownWrites are the only changes that a viewer may make.
var ownWrites = regexp.MustCompile(`^/(sign-out|account(/.*)?)$`)

func TestEveryRouteAsEveryRole(t *testing.T) {
	t.Parallel()
	for _, open := range []bool{true, false} {
		t.Run(fmt.Sprint("open=", open), func(t *testing.T) {
			t.Parallel()
			tryEveryRoute(t, open)
		})
	}
}

func tryEveryRoute(t *testing.T, open bool) {
	site, ctx := webtest.New(t), t.Context()
	keeper, owner, otherOwner := site.AddUser(store.Admin), site.AddUser(store.Owner), site.AddUser(store.Owner)
	guest, teamOwner, teamViewer := site.AddUser(store.Owner), site.AddUser(store.Owner), site.AddUser(store.Viewer)
	sees, manages := []string{"viewer"}, []string{"viewer", "owner"}
	people := []struct {
		name  string
		user  *store.User
		may   []string
		named bool
	}{
		{"a stranger", nil, nil, false},
		{"a viewer", site.AddUser(store.Viewer), sees, false},
		{"another project's owner", otherOwner, sees, false},
		{"an owner who is named as a viewer", guest, sees, true},
		{"a viewer in the owning group", teamViewer, sees, true},
		{"an owner in the owning group", teamOwner, manages, true},
		{"the owner", owner, manages, true},
		{"an admin", keeper, []string{"viewer", "owner", "admin"}, true},
	}
	site.Name(site.AddProject("other"), otherOwner, store.MayManage)
	// Routes that take a group's id are tried on the first.
	_, err := site.CreateGroup(ctx, "spare", false)
	require.NoError(t, err)
	team, err := site.CreateGroup(ctx, "team", false)
	require.NoError(t, err)
	require.NoError(t, errors.Join(site.SetMember(ctx, team.ID, teamOwner.ID, true), site.SetMember(ctx, team.ID, teamViewer.ID, true)))
	newSubject := func(n int) *store.Run {
		project := site.AddProject(fmt.Sprint("confidential-", n))
		site.Name(project, owner, store.MayManage)
		site.Name(project, guest, store.MayView)
		require.NoError(t, site.Grant(ctx, project.ID, store.Grantee{GroupID: team.ID}, store.MayManage))
		return site.AddRun(project, store.Outcome{Report: storetest.ReportOf(storetest.CrashOn("/confidential"))})
	}
	run := newSubject(-1)

	for n, rule := range site.Server.RouteRules() {
		if rule.Who == "anyone" {
			assert.Regexp(t, openToAnyone, rule.Path)
			continue
		}
		if rule.Who == "viewer" && rule.Method != http.MethodGet {
			assert.Regexp(t, ownWrites, rule.Path)
		}
		if _, err := site.Run(ctx, run.ID); err != nil {
			run = newSubject(n)
		}
		require.NoError(t, site.SetOpen(ctx, run.ProjectID, open))
		ofProject := strings.Contains(rule.Path, ":project") || strings.Contains(rule.Path, ":run")
		for _, person := range people {
			client := site.Stranger()
			if person.user != nil {
				client = site.SignedIn(person.user)
			}
			answer := client.Do(client.Request(rule.Method, fillPath(rule, run), nil))
			what := fmt.Sprintf("%s %s as %s", rule.Method, rule.Path, person.name)
			askedToSignIn := answer.Status == http.StatusUnauthorized || strings.HasPrefix(answer.Location(), "/sign-in") && rule.Path != "/sign-out"
			hidden := person.user == nil || !open && !person.named
			if hidden {
				assert.NotContains(t, answer.Body, "confidential", what)
			}
			switch {
			case person.user == nil:
				assert.True(t, askedToSignIn, what)
			case hidden && ofProject:
				assert.Equal(t, http.StatusNotFound, answer.Status, what)
			case !slices.Contains(person.may, rule.Who):
				assert.Equal(t, http.StatusForbidden, answer.Status, what)
			default:
				assert.False(t, askedToSignIn || answer.Status == http.StatusForbidden, what)
				assert.Less(t, answer.Status, http.StatusInternalServerError, what)
			}
		}
	}
}

func fillPath(rule web.RouteRule, run *store.Run) string {
	path := strings.NewReplacer(":project", fmt.Sprint(run.ProjectID), ":run", fmt.Sprint(run.ID)).Replace(rule.Path)
	return regexp.MustCompile(`:\w+`).ReplaceAllString(path, "1")
}
