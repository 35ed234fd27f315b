package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/integration/github"
	"reprobe/engine/report"
	"reprobe/engine/report/comparison"
)

const comparisonFile = "comparison.json"

func compareCommand() *cobra.Command {
	var (
		options                engine.CompareOptions
		accepted               []string
		failOn, out            string
		asJSON, edges, comment bool
	)
	cmd := &cobra.Command{
		Use:   "compare --base REF [DIR]",
		Short: "Say what a change broke, by running the app before and after it",
		Long: `Run the same scenarios on the commit REF and on DIR as it stands, uncommitted changes included.
It takes no expectations, and crashes that REF has too fail nothing. The repository is only read.

regressed (exit 1)     a new crash, a field or route that is gone, somebody who now gets in, and the like
inconclusive (exit 1)  a side did not run, or too little of the change did
changed (exit 1)       an answer differs, and nobody has accepted that
compatible (exit 0)    nothing else`,
		Example:           "  reprobe compare --base HEAD\n  reprobe compare --base $(git merge-base origin/main HEAD) ./my-api\n  reprobe compare --base main --accept c1f0e93ab42",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Base, "base", "", "the branch, tag or commit `REF` to compare with")
	flags.StringSliceVar(&accepted, "accept", nil, "accept the intended change with this `ID`; may be repeated")
	flags.StringVar(&failOn, "fail-on", string(comparison.Changed), "the mildest `OUTCOME` that exits 1: changed or regressed")
	options.MinChanged = flags.Float64("min-coverage", engine.DefaultMinChanged, "be inconclusive when under `PCT` percent of the changed lines ran")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "send nothing but GET, and the logins that you declare")
	flags.BoolVar(&edges, "edges", true, "also send absent, empty and malformed values, and ids that do not exist")
	flags.BoolVar(&asJSON, "json", false, "print the comparison as one JSON document")
	flags.StringVar(&out, "out", "", "keep the comparison as "+comparisonFile+" in `DIR`")
	flags.BoolVar(&comment, "comment", false, "in a GitHub Actions job, keep one comment on the pull request up to date")
	_ = cmd.MarkFlagRequired("base")
	ci := addCIFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if share := *options.MinChanged; !(share >= 0 && share <= 100) {
			return usageErrorf("--min-coverage is a percentage from 0 to 100, not %g", share)
		}
		if failOn != string(comparison.Changed) && failOn != string(comparison.Regressed) {
			return usageErrorf("--fail-on is changed or regressed, not %q", failOn)
		}
		options.NoEdges, options.Accept = !edges, map[string]string{}
		for _, id := range accepted {
			options.Accept[id] = "by --accept"
		}
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		if err := ci.prepare(); err != nil {
			return err
		}
		if out != "" {
			if err := clearForWriting(filepath.Join(out, comparisonFile)); err != nil {
				return usageErrorf("--out: %w", err)
			}
		}
		result, err := engine.Compare(cmd.Context(), dir, options, showProgress(cmd))
		if comment {
			commentOn(cmd, result, dir)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(printResult(cmd, asJSON, result, result.Summary()), ci.write(result, dir), saveComparison(out, result)); err != nil {
			return err
		}
		return exitWith(result.Outcome.ExitCode(comparison.Outcome(failOn)))
	}
	return cmd
}

func saveComparison(out string, result *comparison.Report) error {
	if out == "" {
		return nil
	}
	var document bytes.Buffer
	return errors.Join(printJSON(&document, result), os.WriteFile(filepath.Join(out, comparisonFile), document.Bytes(), 0o644))
}

// commentOn leaves the exit code alone when it fails, since the job's summary says the same.
// With no result it still writes, or an earlier commit's pass would stand for this one.
func commentOn(cmd *cobra.Command, result *comparison.Report, dir string) {
	if result == nil {
		result = &comparison.Report{Doubts: []string{"Reprobe did not finish; the job's log says why."}}
		result.Conclude()
	}
	repository, err := github.FromEnv(os.Getenv)
	if err == nil {
		place := github.PlaceOf(dir, result.Head.Dir)
		err = repository.Comment(cmd.Context(), place.Prefix, result.Digest(place))
	}
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "reprobe: no comment was left:", report.Printable(strings.TrimPrefix(err.Error(), "--pull-request: ")))
	}
}
