package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/report"
)

const initConfigFile = ".reprobe/config.yaml"

func initCommand() *cobra.Command {
	var action string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Try a run, ask for what could not be worked out, and write the config",
		Long: `Boot a copy of the app and try its routes. Ask only for what Reprobe could not work out,
and try again with the answer. Then write .reprobe/config.yaml and, if you want one, a GitHub workflow.
An empty answer skips a question. No file is ever overwritten.

Exit 0: the app served. Exit 1: it did not. Neither is a verdict on the app: that takes reprobe run.`,
		Example: "  reprobe init\n  reprobe init ./my-api --action my-org/reprobe@main",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeFolder,
	}
	cmd.Flags().StringVar(&action, "action", "", "write a GitHub workflow that uses your copy of Reprobe, `OWNER/REPO@REF`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		if action != "" && !actionName.MatchString(action) {
			return usageErrorf("--action is written OWNER/REPO@REF, not %q", action)
		}
		talk := &interview{in: bufio.NewScanner(cmd.InOrStdin()), out: cmd.OutOrStdout(), answers: map[string]any{}, secrets: map[string]string{}}
		tried, err := talk.tryUntilSettled(cmd, dir)
		if err != nil {
			return err
		}
		if err := talk.writeConfig(dir, tried); err != nil {
			return err
		}
		if !tried.Served {
			return exitWith(report.ExitUnresolved)
		}
		if err := talk.offerWorkflow(dir, action); err != nil {
			return err
		}
		talk.sayf("Nothing has been verified yet. For a verdict: reprobe run")
		return nil
	}
	return cmd
}

// tryUntilSettled runs the app with the answers so far, until a run leaves no question that gets an answer.
func (i *interview) tryUntilSettled(cmd *cobra.Command, dir string) (*report.Report, error) {
	for {
		text, err := i.yaml()
		if err != nil {
			return nil, err
		}
		result, err := engine.Run(cmd.Context(), dir, engine.Options{NoFix: true, NoEdges: true, Config: text, Secrets: i.secrets}, showProgress(cmd))
		if err != nil {
			return nil, err
		}
		tried := result.Report
		i.describe(tried)
		if !i.followHelp(tried) && !i.askForLogin(tried) {
			return tried, nil
		}
	}
}

func (i *interview) describe(tried *report.Report) {
	if !tried.Served {
		i.sayf("\nThe app did not start. %s", tried.Cause)
		return
	}
	i.sayf(
		"\nThe app started with `%s`, and %d of its %s were probed.",
		tried.App.Start,
		tried.Scope.Probed,
		report.Count(len(tried.Routes), "route"),
	)
	if len(tried.Crashes) > 0 {
		i.sayf("It crashed at %s.", tried.Crashes[0].Name())
	}
}

func (i *interview) writeConfig(dir string, tried *report.Report) error {
	text, err := i.yaml()
	if err != nil || len(text) == 0 && !tried.Served {
		return err
	}
	for _, name := range []string{initConfigFile, ".reprobe/config.yml"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			continue
		}
		if i.sayf("%s is there already, and was left as it is.", name); len(text) > 0 {
			fmt.Fprintf(i.out, "Add this to it:\n\n%s\n", text)
		}
		return nil
	}
	header := "# Reprobe works out all that is not set here.\n"
	if err := i.create(dir, initConfigFile, header+string(text)); err != nil {
		return err
	}
	for _, name := range i.secretNames() {
		i.sayf("The config takes %s from the environment, so set it before a run.", name)
	}
	return nil
}

var actionName = regexp.MustCompile(`^[\w.-]+/[\w./-]+@[\w./-]+$`)

const workflowText = `name: Reprobe
on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

jobs:
  reprobe:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: %s
        with:
          path: %q
`

func (i *interview) offerWorkflow(dir, action string) error {
	const name = ".github/workflows/reprobe.yml"
	top := repositoryTop(dir)
	if _, err := os.Lstat(filepath.Join(top, name)); err == nil {
		i.sayf("%s is there already, and was left as it is.", name)
		return nil
	}
	for !actionName.MatchString(action) {
		if action = i.ask("For a GitHub workflow, name your copy of Reprobe's source as OWNER/REPO@REF"); action == "" {
			return nil
		}
	}
	app, _ := filepath.Rel(top, dir) // The one holds the other.
	text := fmt.Sprintf(workflowText, action, filepath.ToSlash(app))
	if names := i.secretNames(); len(names) > 0 {
		text += "        env:\n"
		for _, name := range names {
			text += fmt.Sprintf("          %s: ${{ secrets.%[1]s }}\n", name)
		}
		i.sayf("Add %s to the repository's secrets.", strings.Join(names, " and "))
	}
	return i.create(top, name, text)
}

// repositoryTop is dir itself if no repository holds it.
func repositoryTop(dir string) string {
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return above
		}
	}
	return dir
}

func (i *interview) create(dir, name, text string) error {
	path := filepath.Join(dir, name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		fmt.Fprintf(i.out, "%s would have held:\n\n%s\n", name, text)
		return fmt.Errorf("write %s: %w", name, err)
	}
	i.sayf("Wrote %s.", path)
	return nil
}
