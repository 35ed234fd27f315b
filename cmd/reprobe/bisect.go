package main

import (
	"github.com/spf13/cobra"

	"reprobe/engine"
)

func bisectCommand() *cobra.Command {
	var (
		options       engine.BisectOptions
		asJSON, edges bool
	)
	cmd := &cobra.Command{
		Use:   "bisect --good REF [DIR]",
		Short: "Name the commit that brought a crash",
		Long: `Find a crash of the app as it stands, and replay its steps at the commits since REF to name
the first that has it. Commits that do not run are passed over. The repository is only read.

Exit 0: the commit is named, or the crash came with uncommitted changes. Exit 1: anything else.`,
		Example: "  reprobe bisect --good v1.4.0\n  reprobe bisect --good main~50 --request 'POST /orders' ./my-api",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Good, "good", "", "a branch, tag or commit `REF` that does not have the crash")
	flags.StringVar(&options.Request, "request", "", "follow the crash of this `REQUEST` or route, such as 'POST /orders' (default: the first found)")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "send nothing but GET, and the logins that you declare")
	flags.BoolVar(&edges, "edges", true, "also look for the crash with made-up values")
	flags.BoolVar(&asJSON, "json", false, "print one JSON document")
	_ = cmd.MarkFlagRequired("good")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.NoEdges = !edges
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		result, err := engine.Bisect(cmd.Context(), dir, options, showProgress(cmd))
		if err != nil {
			return err
		}
		if err := printResult(cmd, asJSON, result, result.Summary()); err != nil {
			return err
		}
		return exitWith(result.ExitCode())
	}
	return cmd
}
