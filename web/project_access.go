package web

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/ui"
)

// projectAccess is whom a project names, and whom else it could.
type projectAccess struct {
	grants []store.Grant
	// owners are people's names, with those who own it through a group.
	owners     []string
	candidates []ui.Option
}

func (s *Server) projectAccessOf(c echo.Context) (access projectAccess, err error) {
	ctx := contextOf(c)
	grants, grantsErr := s.store.Grants(ctx, visibleOf(c))
	members, membersErr := s.store.Memberships(ctx, visibleOf(c))
	users, usersErr := s.store.Users(ctx)
	groups, groupsErr := s.store.Groups(ctx)
	offer := func(who store.Grantee, label string) {
		if !slices.ContainsFunc(grants, func(g store.Grant) bool { return g.Grantee == who }) {
			access.candidates = append(access.candidates, ui.Option{Value: granteeValue(who), Label: label})
		}
	}
	for _, group := range groups {
		offer(store.Grantee{GroupID: group.ID}, fmt.Sprintf("%s (%s)", group.Name, groupKind(group.Provided)))
	}
	for _, user := range users {
		if !user.Disabled && user.Role != store.Admin {
			offer(store.Grantee{UserID: user.ID}, personLabel(user))
		}
		if slices.Contains(members, store.Membership{ProjectID: projectOf(c).ID, UserID: user.ID, Owns: true}) {
			access.owners = append(access.owners, user.Name)
		}
	}
	access.grants = grants
	return access, errors.Join(grantsErr, membersErr, usersErr, groupsErr)
}

func personLabel(user store.User) string { return fmt.Sprintf("%s (%s)", user.Name, user.Email) }

func groupKind(provided bool) string {
	if provided {
		return "sign-on group"
	}
	return "group"
}

func visibilityWords(project *store.Project) string {
	if project.Open {
		return "Everybody who can sign in"
	}
	return "Admins, and those it names"
}

// granteeValue writes a person or a group as a form's value, which parseGrantee reads.
func granteeValue(who store.Grantee) string {
	if who.GroupID != 0 {
		return fmt.Sprint("group-", who.GroupID)
	}
	return fmt.Sprint("user-", who.UserID)
}

func parseGrantee(value string) store.Grantee {
	kind, number, _ := strings.Cut(value, "-")
	id, _ := strconv.ParseInt(number, 10, 64) // The store refuses an id that nobody has.
	if kind == "group" {
		return store.Grantee{GroupID: id}
	}
	return store.Grantee{UserID: id}
}

func (s *Server) saveOpen(c echo.Context, project *store.Project) (string, error) {
	open, said := c.FormValue("open") == "on", "The project is private."
	if open {
		said = "The project is open to everybody who can sign in."
	}
	return said, s.store.SetOpen(contextOf(c), project.ID, open)
}

func (s *Server) saveGrant(c echo.Context, project *store.Project) (string, error) {
	return "The access is saved.", s.store.Grant(contextOf(c), project.ID, parseGrantee(c.FormValue("who")), store.Level(c.FormValue("level")))
}
