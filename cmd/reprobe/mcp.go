package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"reprobe/engine/audit"
	"reprobe/engine/integration/mcp"
	"reprobe/engine/repair"
	"reprobe/engine/report"
)

func mcpCommand() *cobra.Command {
	var (
		ledger audit.Ledger
		upload uploadFlags
		forget string
	)
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the audit and the verifiers to a coding agent, over MCP on stdio",
		Long: `Serve six tools to a coding agent. The agent asks for a fix contract, makes the
change and reports it; Reprobe judges it from the files, whatever it is told.
An editor starts this command by itself; see docs/mcp.md.`,
		Example: "  claude mcp add reprobe -- reprobe mcp\n  REPROBE_TOKEN=... reprobe mcp --server https://reprobe.example.com\n  reprobe mcp --forget ./my-api",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if ledger.Dir, err = baselineDir(ledger.Dir); err != nil {
				return err
			}
			if forget != "" {
				return forgetBaselines(cmd, &ledger, forget)
			}
			ledger.Engine.Model = repair.ReadModelSettings(os.Getenv)
			options := mcp.Options{Version: version, Ledger: &ledger}
			if options.Send, err = upload.claimSender(cmd.Context()); err != nil {
				return err
			}
			err = mcp.NewServer(options).Run(cmd.Context(), &sdk.StdioTransport{})
			if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
				return nil // These are how an editor ends the session.
			}
			return err
		},
	}
	upload.register(cmd)
	cmd.Flags().StringVar(&ledger.Dir, "state-dir", "", "keep baselines in `DIR` (default: reprobe/baselines in the user's cache folder)")
	cmd.Flags().StringVar(&forget, "forget", "", "drop the baselines of the project in `DIR`, and exit")
	return cmd
}

func baselineDir(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", usageErrorf("there is no folder for baselines (%w); give --state-dir", err)
	}
	return filepath.Join(cache, "reprobe", "baselines"), nil
}

func forgetBaselines(cmd *cobra.Command, ledger *audit.Ledger, given string) error {
	dir, err := appDir([]string{given})
	if err != nil {
		return err
	}
	count, err := ledger.Forget(dir)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Dropped %s of %s.\n", report.Count(count, "baseline"), dir)
	}
	return err
}

// claimSender is nil without --server. Each claim's folder says which project it
// is for, and a server that is down must not keep an editor from its tools, so
// only what is wrong with the flags themselves is found beforehand.
func (f *uploadFlags) claimSender(ctx context.Context) (func(context.Context, string, report.JudgedClaim) error, error) {
	if f.server == "" || os.Getenv("REPROBE_TOKEN") == "" {
		_, err := f.connect(ctx, "")
		return nil, err
	}
	return func(ctx context.Context, dir string, claim report.JudgedClaim) error {
		to, err := f.connect(ctx, dir)
		if err != nil {
			return err
		}
		return to.client.SendClaim(ctx, to.project.ID, claim)
	}, nil
}
