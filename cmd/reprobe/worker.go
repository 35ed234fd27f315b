package main

import (
	"github.com/spf13/cobra"

	"reprobe/cmd/reprobe/service"
)

func workerCommand() *cobra.Command {
	var data service.Data
	var work service.Work
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run a dashboard's worker alone, for more machines",
		Long: "Run a worker alone. On another machine it needs the servers' --database-url and --secret-key;\n" +
			"beside a server it needs only the same --data-dir." + settingsHelp,
		Example: "  REPROBE_DATABASE_URL=postgres://reprobe@db/reprobe REPROBE_SECRET_KEY_FILE=secret.key reprobe worker --workers 4",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if work.Hidden, err = readSettings(cmd); err != nil {
				return err
			}
			return service.RunWorker(cmd.Context(), data, work, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	dataFlags(cmd.Flags(), &data)
	workFlags(cmd.Flags(), &data, &work)
	return cmd
}
