package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"reprobe/engine/audit"
	"reprobe/engine/audit/rules"
	"reprobe/engine/host/proc"
	"reprobe/engine/report"
)

const auditPatchFile = "audit.patch"

func auditCommand() *cobra.Command {
	var (
		options audit.Options
		results resultFlags
		static  bool
	)
	cmd := &cobra.Command{
		Use:   "audit [DIR]",
		Short: "Check an Express or React app against 50 readiness rules",
		Long: `Check each Express app, and each React app built with Vite, against the readiness rules.
The folder is only read. Where the source does not show whether CORS, a rate limiter
or an error handler is sound, a throwaway copy is booted to find out.

It exits 0 at a score of 90 or more, with no P0 rule failing and none in error.
With --rule it exits 0 only if that rule passes. Both speak of the folder as it
is, with or without --fix.`,
		Example:           "  reprobe audit ./my-api\n  reprobe audit --rule SEC-003\n  reprobe audit --fix --out ../fixes",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
	}
	ci := addCIFlags(cmd)
	cmd.Flags().StringVar(&options.Only, "rule", "", "check the rule with this `ID` alone")
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "fix what can be fixed in a copy, boot it, and give one patch")
	cmd.Flags().BoolVar(&static, "static", false, "only read the source, and run nothing")
	cmd.MarkFlagsMutuallyExclusive("static", "fix")
	cmd.Flags().BoolVar(&results.json, "json", false, "print the audit as one JSON document")
	cmd.Flags().StringVar(&results.out, "out", "", "keep the patch in `DIR` (default: a new folder outside the app)")
	_ = cmd.MarkFlagDirname("out")
	_ = cmd.RegisterFlagCompletionFunc("rule", cobra.FixedCompletions(rules.IDs(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := appDir(args)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("rule") {
			if options.Only, err = rules.CanonicalID(options.Only); err != nil {
				return err
			}
		}
		if err := errors.Join(ci.prepare(), results.clearAuditPatch()); err != nil {
			return err
		}
		options.Boot = !static
		options.Step = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), report.Printable(text)) }
		result, err := audit.Run(cmd.Context(), dir, options)
		if err != nil {
			return err
		}
		if err := errors.Join(results.deliverAudit(cmd, result, dir), ci.write(result, dir)); err != nil {
			return err
		}
		return exitWith(result.ExitCode())
	}
	return cmd
}

func (f *resultFlags) clearAuditPatch() error {
	if f.out == "" {
		return nil
	}
	if err := clearForWriting(filepath.Join(f.out, auditPatchFile)); err != nil {
		return usageErrorf("--out: %w", err)
	}
	return nil
}

func (f *resultFlags) deliverAudit(cmd *cobra.Command, result *report.Audit, dir string) error {
	summary := result.Summary()
	if result.Patch == "" || f.json && f.out == "" {
		return printResult(cmd, f.json, result, summary)
	}
	folder, err := f.folder(dir)
	patch, _ := filepath.Abs(filepath.Join(folder, auditPatchFile))
	if err == nil {
		// It may quote a credential that it takes out of the source.
		err = os.WriteFile(patch, []byte(result.Patch), 0o600)
	}
	if err == nil {
		summary.Add("to apply", "cd "+proc.Quote(applyFolder(dir, result.Fix))+" && git apply "+proc.Quote(patch))
	} else {
		err = fmt.Errorf("save the patch, which --json also gives: %w", err)
	}
	return errors.Join(printResult(cmd, f.json, result, summary), err)
}

// applyFolder follows links first, since a repository holds the folder that they lead to.
func applyFolder(dir string, fix *report.AuditFix) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil && fix.ApplyIn != "" {
		return filepath.Join(target, fix.ApplyIn)
	}
	return dir
}

// includeAudit adds the audit to an uploaded run. It has no patch, which would take more boots.
func (d *destination) includeAudit(cmd *cobra.Command, dir string) {
	if d == nil {
		return
	}
	var err error
	if d.audit, err = audit.Run(cmd.Context(), dir, audit.Options{}); err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "The run is uploaded without an audit:", err)
	}
}
