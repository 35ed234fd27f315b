package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
	"reprobe/web/ui"
)

const groupsPath = "/admin/groups"

type groupsData struct {
	groups []store.Group
	users  []store.User
	signOn bool
	form   formState
}

// outsiders are the people who could join a group.
func (d groupsData) outsiders(group store.Group) (options []ui.Option) {
	for _, user := range d.users {
		if !user.Disabled && !slices.ContainsFunc(group.Members, func(member store.User) bool { return member.ID == user.ID }) {
			options = append(options, ui.Option{Value: fmt.Sprint(user.ID), Label: personLabel(user)})
		}
	}
	return options
}

func (s *Server) groupsPage(c echo.Context) error { return s.showGroups(c, nil) }

func (s *Server) showGroups(c echo.Context, failure error) error {
	data := groupsData{signOn: s.provider != nil}
	var errs [3]error
	data.form, errs[0] = formAfter(c, failure)
	data.groups, errs[1] = s.store.Groups(contextOf(c))
	data.users, errs[2] = s.store.Users(contextOf(c))
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return render(c, data.form.status(), groupsView(data))
}

func (s *Server) groupCreate(c echo.Context) error {
	group, err := s.store.CreateGroup(contextOf(c), c.FormValue("name"), c.FormValue("provided") == "on")
	if err != nil {
		return s.showGroups(c, err)
	}
	return s.done(c, groupsPath, group.Name+" is added. Name it in the settings of each project that its members may see.")
}

func (s *Server) groupMember(c echo.Context) error {
	userID, _ := strconv.ParseInt(cmp.Or(c.FormValue("add"), c.FormValue("remove")), 10, 64) // The store refuses an id that nobody has.
	if err := s.store.SetMember(contextOf(c), param.ID(c, "group"), userID, c.FormValue("remove") == ""); err != nil {
		return s.showGroups(c, err)
	}
	return s.redirect(c, fmt.Sprintf("%s#group-%d", groupsPath, param.ID(c, "group")))
}

func (s *Server) groupDelete(c echo.Context) error {
	if err := s.store.DeleteGroup(contextOf(c), param.ID(c, "group")); err != nil {
		return err
	}
	return s.done(c, groupsPath, "The group is deleted.")
}
