package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/integration/client"
	"reprobe/engine/report"
)

// uploadFlags name the dashboard, and the project on it, that a command reports to.
type uploadFlags struct{ server, project string }

func (f *uploadFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.server, "server", "", "report to the dashboard at this `URL`, with the token in REPROBE_TOKEN")
	cmd.Flags().StringVar(&f.project, "project", "", "the `name` or id of the project there (default: REPROBE_PROJECT, or the folder's name)")
}

// destination is nil without --server, and its methods then do nothing.
type destination struct {
	client  *client.Client
	project client.Project
	job     client.Job
	audit   *report.Audit
}

// connect finds the project before any work is done. fallback is a folder's full path, or a name.
func (f *uploadFlags) connect(ctx context.Context, fallback string) (_ *destination, err error) {
	token := os.Getenv("REPROBE_TOKEN")
	switch {
	case f.server == "" && f.project != "":
		return nil, usageErrorf("--project needs --server")
	case f.server == "":
		return nil, nil
	case token == "":
		return nil, usageErrorf("--server needs a token in REPROBE_TOKEN; make one on the dashboard's Account page")
	}
	d := &destination{client: client.New(f.server, token)}
	if d.project, err = d.client.FindProject(ctx, cmp.Or(f.project, os.Getenv("REPROBE_PROJECT"), fallback)); err != nil {
		return nil, err
	}
	d.job, err = d.client.Job(ctx, d.project.ID)
	return d, err
}

// prepare gives a run the project's approved expectations, and its open incidents to check again.
func (d *destination) prepare(options *engine.Options) {
	if d != nil {
		options.Expectations, options.Recheck = []byte(d.job.Expectations), d.job.Recheck
	}
}

func (d *destination) upload(cmd *cobra.Command, r *report.Report, log string) error {
	if d == nil {
		return nil
	}
	page, err := d.client.Upload(cmd.Context(), d.project.ID, *r, log, d.audit)
	if err != nil {
		return fmt.Errorf("the run was not uploaded: %w", err)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Uploaded to %s: %s\n", d.project.Name, page)
	return nil
}
