package main

import "github.com/spf13/cobra"

// version is set by the linker in a release build.
var version = "dev"

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "reprobe",
		Short:         "Boot a backend, probe it, reproduce its crashes and prove their fixes",
		Example:       "  reprobe run ./my-api\n  reprobe serve --demo",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		// One line for each command.
		mobileCommand(),
		draftCommand(),
		auditCommand(),
		mcpCommand(),
		routesCommand(),
		runCommand(),
		verifyCommand(),
		serveCommand(),
		workerCommand(),
		resetPasswordCommand(),
		backupCommand(),
		restoreCommand(),
	)
	return root
}
