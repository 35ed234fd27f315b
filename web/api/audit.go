package api

import (
	"net/http"
	"strconv"
	"time"

	"reprobe/engine/report"
	"reprobe/store"
)

const claimsPerPage = 20

// ShowAudit gives a run's audit.
func ShowAudit(c *Call) error {
	audit, err := c.Store.AuditReportFor(c.ctx(), c.Run.ID, c.Manages)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, audit)
}

type claimDocument struct {
	ID int64 `json:"id"`
	report.JudgedClaim
	Sender    string    `json:"sender"`
	CreatedAt time.Time `json:"createdAt"`
}

func claimJSON(c store.AgentClaim) claimDocument {
	return claimDocument{ID: c.ID, Sender: c.Sender, CreatedAt: c.CreatedAt, JudgedClaim: report.JudgedClaim{
		RuleID: c.RuleID, Claim: report.Claim{Applied: c.Applied, Summary: c.Summary}, Outcome: c.Outcome, Verdict: c.Verdict, Regressed: c.Regressed,
	}}
}

// ListClaims gives what coding agents claimed of a project's rules, and how each claim was judged.
func ListClaims(c *Call) error {
	before, err := c.cursor()
	if err != nil {
		return err
	}
	claims, more, err := c.Store.Claims(c.ctx(), c.Project.ID, before, claimsPerPage)
	if err != nil {
		return err
	}
	list := page[claimDocument]{Items: []claimDocument{}}
	for _, claim := range claims {
		list.Items = append(list.Items, claimJSON(claim))
	}
	if more {
		list.Next = new(strconv.FormatInt(claims[len(claims)-1].ID, 10))
	}
	return c.JSON(http.StatusOK, list)
}

// AddClaim records a claim that was judged elsewhere.
func AddClaim(c *Call) error {
	var judged report.JudgedClaim
	if err := c.readJSON(&judged, true); err != nil {
		return err
	}
	claim, err := c.Store.AddClaim(c.ctx(), c.Project.ID, c.User, judged)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, claimJSON(*claim))
}
