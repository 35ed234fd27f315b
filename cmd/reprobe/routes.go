package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/config"
	"reprobe/engine/host/launch"
	"reprobe/engine/source/routes"
)

func routesCommand() *cobra.Command {
	var asJSON, live bool
	cmd := &cobra.Command{
		Use:   "routes [DIR]",
		Short: "List an app's routes",
		Long: `List the routes that an app's source declares, without running anything.
A declaration whose path cannot be worked out is listed as unresolved.

Exits 1 when no route's path is known, or when --live cannot boot the app.`,
		Example: "  reprobe routes ./my-api\n  reprobe routes --live --json",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := appDir(args)
			if err != nil {
				return err
			}
			list := declaredRoutes
			if live {
				list = liveRoutes
			}
			listing, err := list(cmd, dir)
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
	cmd.Flags().BoolVar(&live, "live", false, "also boot a copy of the app, and add what its router, OpenAPI document and links show")
	return cmd
}

func liveRoutes(cmd *cobra.Command, root string) (*routes.Listing, error) {
	found, err := engine.Routes(cmd.Context(), root, engine.Options{}, showProgress(cmd))
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(cmd.ErrOrStderr())
	return routes.ListingOf(found), nil
}

func declaredRoutes(cmd *cobra.Command, root string) (*routes.Listing, error) {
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
	return routes.List(cmd.Context(), root, dir)
}
