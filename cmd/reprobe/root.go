package main

import "github.com/spf13/cobra"

// version is set by the linker in a release build.
var version = "dev"

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "reprobe",
		Short:         "Boot a backend, probe it, reproduce its crashes and prove their fixes",
		Example:       "  reprobe run ./my-api\n  reprobe serve --demo",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		runCommand(), verifyCommand(), routesCommand(), draftCommand(), auditCommand(), mcpCommand(), mobileCommand(),
		serveCommand(), workerCommand(), backupCommand(), restoreCommand(), resetPasswordCommand(),
	)
	root.SetVersionTemplate("reprobe version {{.Version}}\n")
	offerVersion(root)
	return root
}

func offerVersion(cmd *cobra.Command) {
	cmd.Version = version
	// Cobra's own flag would take -v as well, which reads as "verbose".
	cmd.Flags().Bool("version", false, "print Reprobe's version")
	for _, child := range cmd.Commands() {
		offerVersion(child)
	}
}
