package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reprobe/cmd/reprobe/service"
)

func restoreCommand() *cobra.Command {
	var data service.Data
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Load a backup into a new data folder or an empty database",
		Long:    "Load a backup into a new data folder or an empty database. It never overwrites." + settingsHelp,
		Example: "  reprobe restore reprobe.dump --data-dir /var/lib/reprobe-restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := readSettings(cmd); err != nil {
				return err
			}
			if err := service.Restore(cmd.Context(), data, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(
				cmd.OutOrStdout(),
				"Restored %s.\nBefore you start the server, copy the old secret.key into %s, or set REPROBE_SECRET_KEY.\n",
				args[0],
				data.Dir,
			)
			return nil
		},
	}
	dataFlags(cmd.Flags(), &data)
	return cmd
}
