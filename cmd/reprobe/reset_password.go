package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reprobe/cmd/reprobe/service"
)

func resetPasswordCommand() *cobra.Command {
	var data service.Data
	cmd := &cobra.Command{
		Use:     "reset-password EMAIL",
		Short:   "Print a link with which a dashboard's user sets a new password",
		Long:    "Print a one-time link with which a user sets a new password. Run it on the server,\nrunning or not." + settingsHelp,
		Example: "  reprobe reset-password admin@example.com",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := readSettings(cmd); err != nil {
				return err
			}
			link, err := service.ResetLink(cmd.Context(), data, args[0])
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "This link sets a new password for %s. It works once, for 24 hours:\n\n    %s\n\n", args[0], link)
			}
			return err
		},
	}
	dataFlags(cmd.Flags(), &data)
	return cmd
}
