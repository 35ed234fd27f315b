package main

import (
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"reprobe/engine/report"
)

// showProgress prints each step on stderr as it begins.
func showProgress(cmd *cobra.Command) report.Progress {
	return func(event report.Event) {
		switch event.Kind {
		case report.EventPhase:
			fmt.Fprintf(cmd.ErrOrStderr(), "%-11s %s\n", event.Phase, report.Printable(event.Text))
		case report.EventCrash:
			fmt.Fprintf(cmd.ErrOrStderr(), "%-11s %s\n", event.Kind, report.Printable(event.Crash.Name()))
		}
	}
}

func printResult(cmd *cobra.Command, asJSON bool, document any, summary report.Block) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), document)
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return summary.Write(cmd.OutOrStdout(), wantsColour(cmd.OutOrStdout()))
}

func wantsColour(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && isatty.IsTerminal(file.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
