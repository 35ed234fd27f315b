package main

import (
	"errors"

	"github.com/spf13/cobra"

	"reprobe/engine"
)

func runCommand() *cobra.Command {
	var (
		options engine.Options
		strict  bool
		output  resultFlags
		server  uploadFlags
	)
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Boot a copy of the app, probe its routes, and prove a fix for what crashes",
		Long: `Boot a throwaway copy of the app, find its routes, probe them with GET requests,
replay each crash, write a patch, and prove it by restarting the app. DIR is never written to.

Exit 0: healthy, or fixed without --strict. Exit 1: anything else, "could not tell" included.`,
		Example: "  reprobe run ./my-api\n  reprobe run --edges --fix-all --out results\n  reprobe run --strict --json | jq .verdict",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.FixAll, "fix-all", false, "go on until nothing crashes or no fix holds, and give one patch")
	flags.BoolVar(&options.NoFix, "no-fix", false, "report crashes without trying to repair them")
	flags.BoolVar(&options.Edges, "edges", false, "also send absent, empty and malformed values, and ids that do not exist")
	flags.BoolVar(&strict, "strict", false, "exit 1 on a verified fix too, since the code as given still crashes")
	flags.Float64Var(&options.MinCoverage, "min-coverage", 0, "be inconclusive when under `PCT` percent of the routes were probed")
	cmd.MarkFlagsMutuallyExclusive("fix-all", "no-fix")
	output.register(cmd)
	server.register(cmd)
	ci, pull := addCIFlags(cmd), addPullRequestFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !(options.MinCoverage >= 0 && options.MinCoverage <= 100) {
			return usageErrorf("--min-coverage is a percentage from 0 to 100, not %g", options.MinCoverage)
		}
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		if err := errors.Join(output.prepare(), pull.prepare(), ci.prepare()); err != nil {
			return err
		}
		dashboard, err := server.connect(cmd.Context(), dir)
		if err != nil {
			return err
		}
		dashboard.prepare(&options)

		result, err := engine.Run(cmd.Context(), dir, options, showProgress(cmd))
		if err != nil {
			return err
		}
		leastCode := pull.propose(cmd.Context(), result, dir)
		dashboard.includeAudit(cmd, dir)
		err = errors.Join(output.deliver(cmd, result, dir), ci.write(result.Report, dir), dashboard.upload(cmd, result.Report, result.Log))
		if err != nil {
			return err
		}
		return exitWith(max(leastCode, result.Report.Verdict.ExitCode(strict)))
	}
	return cmd
}
