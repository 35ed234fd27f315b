package web

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/store"
	"reprobe/web/param"
)

// claimList is one page of a project's claims. next is the cursor of the page after it, if there is one.
type claimList struct {
	project *store.Project
	claims  []store.AgentClaim
	next    string
}

func (s *Server) claimList(c echo.Context) error {
	before, err := param.Number(c, "cursor")
	if err != nil {
		return err
	}
	list := claimList{project: projectOf(c)}
	var more bool
	if list.claims, more, err = s.store.Claims(contextOf(c), list.project.ID, before, claimsOnPage); err != nil {
		return err
	} else if more {
		list.next = strconv.FormatInt(list.claims[len(list.claims)-1].ID, 10)
	}
	return render(c, http.StatusOK, claimsPage(list))
}
