package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/repair"
)

func runCommand() *cobra.Command {
	var (
		options engine.Options
		strict  bool
		edges   bool
		output  resultFlags
		server  uploadFlags
	)
	cmd := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Boot a copy of the app, probe its routes, and prove a fix for what crashes",
		Long: `Boot a throwaway copy of the app, find its routes, sign up, log in and use them all.
Report each crash as the shortest list of requests that causes it, write a patch, and prove it
by restarting the app. The copy is sealed off from your data, and DIR is never written to.

Exit 0: healthy. Exit 1: anything else, "could not tell" included.`,
		Example: "  reprobe run ./my-api\n  reprobe run --fix-all --out results\n  reprobe run --read-only --json | jq .verdict",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.FixAll, "fix-all", false, "go on until nothing crashes or no fix holds, and give one patch")
	flags.BoolVar(&options.NoFix, "no-fix", false, "report crashes without trying to repair them")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "send nothing but GET, and the logins that you declare")
	flags.BoolVar(&edges, "edges", true, "also send absent, empty and malformed values, and ids that do not exist")
	flags.BoolVar(&strict, "strict", true, "exit 1 on a verified fix too, since the code as given still crashes")
	options.MinCoverage = flags.Float64(
		"min-coverage",
		engine.DefaultMinCoverage,
		"be inconclusive when under `PCT` percent of the routes were probed",
	)
	cmd.MarkFlagsMutuallyExclusive("fix-all", "no-fix")
	output.register(cmd)
	server.register(cmd)
	ci, pull := addCIFlags(cmd), addPullRequestFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if share := *options.MinCoverage; !(share >= 0 && share <= 100) {
			return usageErrorf("--min-coverage is a percentage from 0 to 100, not %g", share)
		}
		options.NoEdges, options.Model = !edges, repair.ReadModelSettings(os.Getenv)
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
