package mcp

import (
	"cmp"
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reprobe/engine"
	"reprobe/engine/report"
)

var compareTool = sdk.Tool{
	Name: "reprobe_compare",
	Description: "Check your own edit before you say that it is done: Reprobe runs the same scenarios on a commit and on the folder as it stands, and lists what differs. " +
		"The outcome is compatible, changed, regressed or inconclusive, and only compatible means that nothing was seen to break. " +
		"Each change has steps, a before and an after, and scope.notRun names the edited lines that never ran. The folder is not changed.",
}

type compareInput struct {
	projectInput
	Base string `json:"base,omitempty" jsonschema:"the branch, tag or commit to compare with; HEAD by default, which checks the uncommitted changes"`
}

func (t tools) compare(ctx context.Context, dir string, in compareInput, progress report.Progress) (any, error) {
	return engine.Compare(ctx, dir, engine.CompareOptions{Options: t.Ledger.Engine, Base: cmp.Or(in.Base, "HEAD")}, progress)
}
