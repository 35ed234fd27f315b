package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"reprobe/engine/report"
	"reprobe/store"
)

// claimList is one page of a project's claims. next is the cursor of the page after it, if there is one.
type claimList struct {
	project *store.Project
	claims  []store.AgentClaim
	next    string
}

func (s *Server) claimsAt(c echo.Context) (list claimList, err error) {
	var before int64
	if cursor := c.QueryParam("cursor"); cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return list, echo.NewHTTPError(http.StatusBadRequest, "The cursor is not one that this list gave.")
		}
	}
	var more bool
	list.project = projectOf(c)
	if list.claims, more, err = s.store.Claims(contextOf(c), list.project.ID, before, claimsOnPage); more {
		list.next = strconv.FormatInt(list.claims[len(list.claims)-1].ID, 10)
	}
	return list, err
}

func (s *Server) claimList(c echo.Context) error {
	list, err := s.claimsAt(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, claimsPage(list))
}

type apiClaim struct {
	ID int64 `json:"id"`
	report.JudgedClaim
	Sender    string    `json:"sender"`
	CreatedAt time.Time `json:"createdAt"`
}

func apiClaimOf(c store.AgentClaim) apiClaim {
	return apiClaim{ID: c.ID, Sender: c.Sender, CreatedAt: c.CreatedAt, JudgedClaim: report.JudgedClaim{
		RuleID: c.RuleID, Claim: report.Claim{Applied: c.Applied, Summary: c.Summary}, Outcome: c.Outcome, Verdict: c.Verdict, Regressed: c.Regressed,
	}}
}

func (s *Server) apiClaimList(c echo.Context) error {
	list, err := s.claimsAt(c)
	if err != nil {
		return err
	}
	page := apiList[apiClaim]{Items: []apiClaim{}}
	for _, claim := range list.claims {
		page.Items = append(page.Items, apiClaimOf(claim))
	}
	if list.next != "" {
		page.Next = &list.next
	}
	return c.JSON(http.StatusOK, page)
}

func (s *Server) apiClaimAdd(c echo.Context) error {
	var judged report.JudgedClaim
	if err := readJSON(c, &judged, true); err != nil {
		return err
	}
	claim, err := s.store.AddClaim(contextOf(c), projectOf(c).ID, userOf(c), judged)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, apiClaimOf(*claim))
}
