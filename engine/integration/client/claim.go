package client

import (
	"context"
	"fmt"
	"net/http"

	"reprobe/engine/report"
)

// SendClaim adds an agent's claim and its outcome to a project's history.
func (c *Client) SendClaim(ctx context.Context, projectID int64, claim report.JudgedClaim) error {
	return c.do(ctx, http.MethodPost, fmt.Sprintf("/projects/%d/claims", projectID), claim, nil)
}
