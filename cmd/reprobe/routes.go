package main

import (
	"context"

	"github.com/spf13/cobra"

	"reprobe/engine/config"
	"reprobe/engine/launch"
	"reprobe/engine/routes"
)

func routesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "routes [DIR]",
		Short: "List an app's routes",
		Long: `List the routes that an app's source declares, without running anything.
A declaration whose path cannot be worked out is listed as unresolved.

Exits 1 when no route's path is known, or when --live cannot boot the app.`,
		Example: "  reprobe routes ./my-api\n  reprobe routes --live --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := appDir(args)
			if err != nil {
				return err
			}
			listing, err := declaredRoutes(cmd.Context(), dir)
			switch {
			case err != nil:
			case asJSON:
				err = printJSON(cmd.OutOrStdout(), listing)
			default:
				err = listing.Write(cmd.OutOrStdout())
			}
			if err != nil {
				return err
			}
			return exitWith(listing.ExitCode())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document")
	return cmd
}

func declaredRoutes(ctx context.Context, root string) (*routes.Listing, error) {
	cfg, err := config.Load(root, nil, nil)
	if err != nil {
		return nil, err
	}
	// With no backend in sight, or several, the whole folder is read.
	dir, err := launch.Locate(root, cfg)
	if err != nil && cfg.Dir != "" {
		return nil, usageErrorf("%w", err)
	} else if err != nil {
		dir = "."
	}
	return routes.List(ctx, root, dir)
}
