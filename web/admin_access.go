package web

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

// accessLine is what one project names, or what names one person.
type accessLine struct{ owns, sees, groups []string }

func (l *accessLine) add(name string, owns bool) {
	if owns {
		l.owns = append(l.owns, name)
	} else {
		l.sees = append(l.sees, name)
	}
}

type accessData struct {
	projects          []store.Project
	users             []store.User
	byProject, byUser map[int64]*accessLine
}

// accessPage lists who may see and own what, with every group's members spelt out.
func (s *Server) accessPage(c echo.Context) error {
	ctx := contextOf(c)
	projects, projectsErr := s.store.Projects(ctx, visibleOf(c))
	members, membersErr := s.store.Memberships(ctx, visibleOf(c))
	grants, grantsErr := s.store.Grants(ctx, visibleOf(c))
	users, usersErr := s.store.Users(ctx)
	groups, groupsErr := s.store.Groups(ctx)
	if err := errors.Join(projectsErr, membersErr, grantsErr, usersErr, groupsErr); err != nil {
		return err
	}
	data := accessData{
		projects,
		slices.DeleteFunc(users, func(u store.User) bool { return u.Disabled }),
		map[int64]*accessLine{},
		map[int64]*accessLine{},
	}
	projectNames, userNames := map[int64]string{}, map[int64]string{}
	for _, project := range data.projects {
		projectNames[project.ID] = project.Name
	}
	for _, user := range data.users {
		userNames[user.ID] = user.Name
	}
	for _, member := range members {
		lineOf(data.byProject, member.ProjectID).add(userNames[member.UserID], member.Owns)
		lineOf(data.byUser, member.UserID).add(projectNames[member.ProjectID], member.Owns)
	}
	for _, grant := range grants {
		if line := lineOf(data.byProject, grant.ProjectID); grant.GroupID != 0 {
			line.groups = append(line.groups, grant.Name)
		}
	}
	for _, group := range groups {
		for _, member := range group.Members {
			line := lineOf(data.byUser, member.ID)
			line.groups = append(line.groups, group.Name)
		}
	}
	return render(c, http.StatusOK, accessView(data))
}

func lineOf(lines map[int64]*accessLine, id int64) *accessLine {
	if lines[id] == nil {
		lines[id] = &accessLine{}
	}
	return lines[id]
}
