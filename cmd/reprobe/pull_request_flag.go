package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/integration/github"
	"reprobe/engine/report"
)

type pullRequestFlag struct {
	wanted     bool
	repository *github.Repository
}

func addPullRequestFlag(cmd *cobra.Command) *pullRequestFlag {
	flag := &pullRequestFlag{}
	cmd.Flags().BoolVar(&flag.wanted, "pull-request", false, "open a draft pull request with a verified fix (reads the GITHUB_* variables)")
	return flag
}

// prepare finds a missing variable before the work is done.
func (f *pullRequestFlag) prepare() (err error) {
	if f.wanted {
		f.repository, err = github.FromEnv(os.Getenv)
	}
	return err
}

// propose tells what came of it in the report's notes, which every surface
// shows. It gives the least exit code that the command may end with.
func (f *pullRequestFlag) propose(ctx context.Context, result *engine.Result, dir string) int {
	if !f.wanted {
		return report.ExitGood
	}
	pull, err := f.repository.Propose(ctx, result.Proof, result.Report, dir)
	note, code := "Opened the draft pull request "+pull.URL, report.ExitGood
	switch {
	case errors.Is(err, github.ErrNoProof):
		note = "No pull request was opened, since no patch was verified."
	case err != nil:
		note, code = "The verified patch was kept, but not proposed: "+err.Error(), report.ExitUnresolved
	case pull.Updated:
		note = "Updated the pull request " + pull.URL
	}
	result.Report.Notes = append([]string{note}, result.Report.Notes...)
	return code
}
