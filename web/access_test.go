package web_test

import (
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
var openToAnyone = regexp.MustCompile(`^/(healthz|static/\*|sign-in|welcome/:token|projects/:project/badge\.svg|api/v1/openapi\.json|api/v1/projects/:hook/push|[\w/.-]*schema\.json)$`)

// ownWrites are the only changes that a viewer may make.
var ownWrites = regexp.MustCompile(`^/(sign-out|account(/.*)?)$`)

func TestEveryRouteAsEveryRole(t *testing.T) {
	t.Parallel()
	site := webtest.New(t)
	keeper, owner, otherOwner := site.AddUser(store.Admin), site.AddUser(store.Owner), site.AddUser(store.Owner)
	people := []struct {
		name string
		user *store.User
		may  []string
	}{
		{"a stranger", nil, nil},
		{"a viewer", site.AddUser(store.Viewer), []string{"viewer"}},
		{"another project's owner", otherOwner, []string{"viewer"}},
		{"the owner", owner, []string{"viewer", "owner"}},
		{"an admin", keeper, []string{"viewer", "owner", "admin"}},
	}
	require.NoError(t, site.SetOwners(t.Context(), site.AddProject("other").ID, []int64{otherOwner.ID}))
	newSubject := func(n int) *store.Run {
		project := site.AddProject(fmt.Sprint("confidential-", n))
		return site.AddRun(project, store.Outcome{Report: storetest.HealthyReport()})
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
		if _, err := site.Run(t.Context(), run.ID); err != nil {
			run = newSubject(n)
		}
		require.NoError(t, site.SetOwners(t.Context(), run.ProjectID, []int64{owner.ID}))
		for _, person := range people {
			client := site.Stranger()
			if person.user != nil {
				client = site.SignedIn(person.user)
			}
			answer := client.Do(client.Request(rule.Method, fillPath(rule, run), nil))
			what := fmt.Sprintf("%s %s as %s", rule.Method, rule.Path, person.name)
			askedToSignIn := answer.Status == http.StatusUnauthorized || strings.HasPrefix(answer.Location(), "/sign-in") && rule.Path != "/sign-out"
			switch {
			case person.user == nil:
				assert.True(t, askedToSignIn, what)
				assert.NotContains(t, answer.Body, "confidential", what)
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
