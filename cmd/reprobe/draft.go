package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/check/expect"
	"reprobe/engine/report"
)

func draftCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "draft [DIR]",
		Short: "Draft expectations from what the app answers",
		Long: `Boot a copy of the app several times, and draft an expectation for each route that has none.
Steady values become "equals"; times, ids and counters become checks of their type.
Each kind of record also gets a flow: it is created, read back, changed and deleted.

A draft repeats what the app did, right or wrong, and decides nothing. Correct it,
remove its "draft": true, and keep it in .reprobe/expectations.json.

Exits 1 when the app cannot be booted, or no probe reached a handler.`,
		Example: "  reprobe draft ./my-api\n  reprobe draft --out .reprobe/expectations.json",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	cmd.Flags().StringVar(&out, "out", "", "add the drafts to `FILE`, or to expectations.json in that folder, and keep what it holds")
	asJSON := cmd.Flags().Bool("json", false, "print the drafts even with --out; they are always one JSON document")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		var file *expect.DraftFile
		if out != "" {
			if file, err = expect.OpenDraftFile(out); err != nil {
				return err
			}
		}
		result, err := engine.Run(cmd.Context(), dir, engine.Options{NoFix: true, NoEdges: true, Draft: true}, showProgress(cmd))
		if err != nil {
			return err
		}
		drafts := slices.DeleteFunc(result.Drafts, func(d expect.Draft) bool { return d.Declared })
		summary := result.Report.Summary()
		flows := len(slices.DeleteFunc(slices.Clone(drafts), func(d expect.Draft) bool { return d.Flow == "" }))
		summary.Add(
			"drafted",
			report.Count(
				len(drafts)-flows,
				"route",
			)+" and "+report.Count(
				flows,
				"flow",
			)+`; a draft decides nothing until you remove its "draft": true`,
		)
		var saveErr error
		if file != nil {
			var added int
			if added, saveErr = file.Save(drafts); saveErr == nil {
				summary.Add("saved", fmt.Sprintf("%s to %s", report.Count(added, "new draft"), file.Path))
			}
		}
		// Drafts that could not be saved are printed, so that they are not lost.
		if file == nil || *asJSON || saveErr != nil {
			if err := expect.WriteDrafts(cmd.OutOrStdout(), drafts); err != nil {
				return err
			}
		}
		fmt.Fprintln(cmd.ErrOrStderr())
		if err := errors.Join(
			summary.Write(cmd.ErrOrStderr(), wantsColour(cmd.ErrOrStderr())),
			saveErr,
		); err != nil ||
			result.Report.Scope.Probed > 0 {
			return err
		}
		return exitWith(report.ExitUnresolved)
	}
	return cmd
}
