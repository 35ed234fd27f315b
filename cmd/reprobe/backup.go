package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reprobe/cmd/reprobe/service"
)

func backupCommand() *cobra.Command {
	var data service.Data
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a dashboard's database to a file",
		Long:    "Write a dashboard's database to a new file. The server may go on running." + settingsHelp,
		Example: "  reprobe backup reprobe-$(date +%F).dump",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := readSettings(cmd); err != nil {
				return err
			}
			if err := service.Backup(cmd.Context(), data, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(
				cmd.OutOrStdout(),
				"Wrote %s.\nThe secrets in it are encrypted. Keep their key too, elsewhere: REPROBE_SECRET_KEY, or else secret.key in %s.\n",
				args[0],
				data.Dir,
			)
			return nil
		},
	}
	dataFlags(cmd.Flags(), &data)
	return cmd
}
