package main

import (
	"cmp"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker where a build has no git history to name it, as in an image.
var release string

var version = cmp.Or(release, versionOf(debug.ReadBuildInfo()))

// versionOf gives the tag or the commit that Go recorded in the binary.
func versionOf(build *debug.BuildInfo, known bool) string {
	if !known || build.Main.Version == "" || build.Main.Version == "(devel)" {
		return "unknown (the build recorded no commit)"
	}
	return build.Main.Version
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "reprobe",
		Short:         "Boot a backend, probe it, reproduce its crashes and prove their fixes",
		Example:       "  reprobe run ./my-api\n  reprobe serve --demo",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		initCommand(), runCommand(), compareCommand(), bisectCommand(), verifyCommand(),
		routesCommand(), draftCommand(), auditCommand(), mcpCommand(), mobileCommand(),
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
