// Package mcp offers the audit, the run and their verifiers to coding agents
// over the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"reprobe/engine/audit"
	"reprobe/engine/report"
)

// Options says how to serve.
type Options struct {
	Version string
	// Ledger keeps the baselines, and says how apps are booted.
	Ledger *audit.Ledger
	// Send, if set, passes each claim and its outcome on to a project's history.
	Send func(ctx context.Context, dir string, claim report.JudgedClaim) error
}

const instructions = `Reprobe judges fixes from the files and the running app, whatever it is told.
To mend a readiness rule: call reprobe_audit, then reprobe_fix_instruction BEFORE you change anything, make the change, then call reprobe_fix_applied. Take one rule at a time.
To mend a crash: call reprobe_run, write a patch without applying it, and call reprobe_verify_patch.
After any edit to a backend, call reprobe_compare before you say that you are done.
Only the outcome "resolved" means that something is fixed. On "unresolved", try again. On "blocked", take your change back and tell the user.`

// NewServer makes a server with all its tools.
func NewServer(o Options) *sdk.Server {
	server := sdk.NewServer(
		&sdk.Implementation{Name: "reprobe", Title: "Reprobe", Version: o.Version},
		&sdk.ServerOptions{Instructions: instructions},
	)
	t := tools{o}
	add(server, t.audit, &sdk.Tool{
		Name:        "reprobe_audit",
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		Description: "Check an Express app or a React app built with Vite against 50 readiness rules. Gives the score, and each rule's status and locations. Runs nothing.",
	})
	add(server, t.fixInstruction, &sdk.Tool{
		Name: "reprobe_fix_instruction",
		Description: "Get the fix contract for one rule: exact edits, or else a requirement, a boundary and what must not change. " +
			"Call it before changing anything: it records the baseline that the fix is judged against, for which it boots a copy of an Express app.",
	})
	add(server, t.fixApplied, &sdk.Tool{
		Name: "reprobe_fix_applied",
		Description: "Have a fix to one rule judged. Reprobe runs the rule's own checker, and compares the other rules and the app's answers with the baseline. " +
			"The outcome is resolved, unresolved or blocked. What you report is recorded, and has no effect on it.",
	})
	add(server, t.run, &sdk.Tool{
		Name: "reprobe_run",
		Description: "Boot a throwaway copy of a Node.js or Python backend, log in, probe its routes, reproduce any crash and try to prove a patch for it. " +
			"Each crash has steps: the shortest list of requests that causes it, where {{name}} is a value that an earlier step captured. " +
			"The report's actors say how each sender logs in. The folder is not changed.",
	})
	add(server, t.verifyPatch, &sdk.Tool{
		Name: "reprobe_verify_patch",
		Description: "Have a patch for a crash judged: Reprobe applies it to a copy of the unpatched folder, restarts the app, and replays the crash's steps and every request that answered. " +
			"The outcome is resolved, unresolved or blocked.",
	})
	add(server, t.compare, new(compareTool))
	return server
}

type located interface{ path() string }

// add finds the tool's project for it, and keeps a fault in one call from ending the session.
func add[In located](server *sdk.Server, handle func(context.Context, string, In, report.Progress) (any, error), tool *sdk.Tool) {
	sdk.AddTool(server, tool, func(ctx context.Context, request *sdk.CallToolRequest, in In) (_ *sdk.CallToolResult, out any, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				out, err = nil, fmt.Errorf("internal error, and nothing was verified: %v", fault)
			}
		}()
		dir, err := projectDir(in.path())
		if err == nil {
			progress, stop := reportProgress(ctx, request)
			defer stop()
			out, err = handle(ctx, dir, in, progress)
		}
		return nil, out, err
	})
}

func projectDir(path string) (string, error) {
	if strings.TrimSpace(path) == "" {
		return "", errors.New("project_path is empty; give the project's folder")
	}
	dir, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no folder %s; give the project's absolute path", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; give the project's folder", dir)
	}
	return dir, nil
}
