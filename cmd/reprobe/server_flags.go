package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reprobe/cmd/reprobe/service"
	"reprobe/engine/textfile"
	"reprobe/store/queue"
	"reprobe/web"
)

const settingsHelp = "\n\nEach flag can also be a variable: REPROBE_DATA_DIR for --data-dir, or REPROBE_DATA_DIR_FILE\nto read it from a file. Give secrets in those ways, since other users can see flags."

func dataFlags(flags *pflag.FlagSet, data *service.Data) {
	flags.StringVar(&data.Dir, "data-dir", service.DefaultDataDir(), "the `folder` for the private Postgres and the key for secrets")
	flags.StringVar(&data.DatabaseURL, "database-url", "", "the `URL` of a Postgres to use in place of the private one")
}

func workFlags(flags *pflag.FlagSet, data *service.Data, work *service.Work) {
	flags.StringVar(
		&data.SecretKey,
		"secret-key",
		"",
		"the `key` that encrypts secrets, the same on every machine (default: secret.key in the data folder)",
	)
	flags.IntVar(&work.Workers, "workers", 2, "how many runs this process does at once")
	flags.DurationVar(&work.RunTimeout, "run-timeout", queue.DefaultRunTimeout, "stop a run that takes longer")
	flags.DurationVar(&work.WorkerTimeout, "worker-timeout", queue.DefaultWorkerTimeout, "take a run away from a worker that is silent for longer")
	flags.StringVar(&work.CacheDir, "cache-dir", "", "the `folder` for installed dependencies (default: the user's cache folder)")
	flags.StringVar(&work.LogFormat, "log-format", "text", "text or json")
	flags.StringVar(&work.LogLevel, "log-level", "info", "debug, info, warn or error")
}

func signOnFlags(flags *pflag.FlagSet, o *web.OIDC) {
	flags.StringVar(&o.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider, for single sign-on")
	flags.StringVar(&o.ClientID, "oidc-client-id", "", "Reprobe's client `id` at the provider")
	flags.StringVar(&o.ClientSecret, "oidc-client-secret", "", "Reprobe's client `secret` at the provider")
	flags.StringSliceVar(&o.Scopes, "oidc-scopes", nil, "`scopes` to ask for beside openid, email and profile, such as groups")
	flags.StringVar(&o.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that lists a person's groups")
	flags.StringSliceVar(&o.AdminGroups, "oidc-admin-groups", nil, "the provider's `groups` whose members are admins")
	flags.StringSliceVar(&o.OwnerGroups, "oidc-owner-groups", nil, "the provider's `groups` whose members have the owner role")
	flags.StringSliceVar(&o.ViewerGroups, "oidc-viewer-groups", nil, "the provider's `groups` whose members are viewers; * is everybody")
}

// readSettings fills the flags that were not given from the environment, and lists the files that it read.
func readSettings(cmd *cobra.Command) (files []string, err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if err != nil || flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		name := "REPROBE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if file := os.Getenv(name + "_FILE"); value == "" && file != "" {
			text, failure := os.ReadFile(file)
			if failure != nil {
				err = usageErrorf("%s_FILE: %w", name, failure)
			}
			// A key may be random bytes, which decoding would change.
			if value = string(text); flag.Name != "secret-key" {
				value = textfile.Decode(text)
			}
			value, files = strings.TrimSpace(value), append(files, file)
		}
		if value != "" && flag.Value.Set(value) != nil {
			err = usageErrorf("%s is %q, which is no %s", name, value, flag.Value.Type())
		}
	})
	return files, err
}
