package main

import (
	"github.com/spf13/cobra"

	"reprobe/cmd/reprobe/service"
)

func serveCommand() *cobra.Command {
	var data service.Data
	var work service.Work
	var site service.Site
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the dashboard, with a worker inside",
		Long: "Run the dashboard, with a worker inside. Without --database-url it starts its own Postgres\n" +
			"in the data folder. The first start prints a one-time link that creates the admin." + settingsHelp,
		Example: "  reprobe serve --demo\n  reprobe serve --data-dir /var/lib/reprobe --public-url https://qa.example.com",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if work.Hidden, err = readSettings(cmd); err != nil {
				return err
			}
			return service.Serve(cmd.Context(), data, work, site, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	dataFlags(flags, &data)
	workFlags(flags, &data, &work)
	flags.StringVar(&site.Addr, "addr", service.DefaultAddr, "the `host:port` that the dashboard listens on")
	flags.StringVar(&site.PublicURL, "public-url", "", "the `URL` that people open, behind a proxy; its path is the base path")
	flags.StringVar(&site.BasePath, "base-path", "", "serve the dashboard under this `prefix`, such as /reprobe")
	flags.BoolVar(&site.Demo, "demo", false, "add the sample apps as projects, and run them")
	flags.StringVar(&site.AdminToken, "admin-token", "", "an admin's API `token`, for scripted set-ups")
	flags.StringSliceVar(&site.TrustedProxies, "trusted-proxies", nil, "the `addresses` or networks whose X-Forwarded-For is believed")
	flags.IntVar(
		&site.RetentionDays,
		"retention-days",
		0,
		"delete reports and logs after this many `days`; trends and incidents stay (default: keep all)",
	)
	signOnFlags(flags, &site.OIDC)
	return cmd
}
