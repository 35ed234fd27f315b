package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"reprobe/engine"
)

func verifyCommand() *cobra.Command {
	var (
		options                engine.Options
		source, request, claim string
		asJSON, edges          bool
	)
	cmd := &cobra.Command{
		Use:   "verify --patch FILE [DIR]",
		Short: "Judge anyone's patch by restarting the app with it",
		Long: `Reproduce the app's crashes, apply the patch to a throwaway copy, restart it, and compare.
DIR must hold the code without the patch. Where nothing crashes, the patch must meet the broken expectations.

resolved (exit 0)    the crash is gone, its handler still does its work, and nothing else changed
unresolved (exit 1)  the patch does not apply, does not mend the crash, or only hides it
blocked (exit 1)     the crash could not be reproduced, the patch breaks something else, or that cannot be told`,
		Example: "  reprobe verify --patch fix.patch ./my-api\n  git diff main fix | reprobe verify --patch - --request '/orders?page=abc'",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	flags := cmd.Flags()
	flags.StringVar(&source, "patch", "", "the unified diff to judge: a `FILE`, or - for standard input")
	flags.StringVar(
		&request,
		"request",
		"",
		"judge only the crash or broken expectation of this `PATH` with its query, or of a write such as 'POST /orders'",
	)
	flags.StringVar(&claim, "claim", "", "what the author says of the patch; the `TEXT` is recorded, and decides nothing")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "send nothing but GET, and the logins that you declare")
	flags.BoolVar(&edges, "edges", true, "also look for crashes with made-up values")
	flags.BoolVar(&asJSON, "json", false, "print one JSON document")
	_ = cmd.MarkFlagRequired("patch")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.NoEdges = !edges
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		patch, err := readPatch(source, cmd.InOrStdin())
		if err != nil {
			return usageErrorf("--patch: %w", err)
		}
		verification, err := engine.Verify(cmd.Context(), dir, patch, request, options, showProgress(cmd))
		if err != nil {
			return err
		}
		verification.Claim = claim
		if err := printResult(cmd, asJSON, verification, verification.Summary()); err != nil {
			return err
		}
		return exitWith(verification.Outcome.ExitCode())
	}
	return cmd
}

// readPatch reads just enough of a patch that is too large for the engine to refuse it.
func readPatch(name string, source io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, engine.MaxPatchBytes+1))
}
