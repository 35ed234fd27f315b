package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"reprobe/engine"
	"reprobe/engine/host/proc"
	"reprobe/engine/report"
	"reprobe/engine/report/repro"
)

// The files that a run leaves in its --out folder.
const (
	reportFile = "report.json"
	patchFile  = "fix.patch"
	logFile    = "app.log"
	scriptFile = "repro-%d.sh"
)

// resultFlags say how a run's result is shown, and where it is kept.
type resultFlags struct {
	json bool
	out  string
}

func (f *resultFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print the report as one JSON document")
	cmd.Flags().
		StringVar(&f.out, "out", "", "keep the patch, report, app log and each crash's script in `DIR` (default: a new folder outside the app)")
	_ = cmd.MarkFlagDirname("out")
}

// prepare also clears an earlier run's files, which would pass for this one's.
func (f *resultFlags) prepare() error {
	if f.out == "" {
		return nil
	}
	for _, name := range []string{reportFile, patchFile, logFile} {
		if err := clearForWriting(filepath.Join(f.out, name)); err != nil {
			return usageErrorf("--out: %w", err)
		}
	}
	for n := 1; ; n++ {
		if err := os.Remove(f.script(n)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return usageErrorf("--out: %w", err)
		}
	}
}

func (f *resultFlags) script(n int) string { return filepath.Join(f.out, fmt.Sprintf(scriptFile, n)) }

// replayable leaves out the crashes of a phone app, which are no requests.
func replayable(r *report.Report) []report.Crash {
	if r.Mobile != nil {
		return nil
	}
	return r.Crashes
}

// folder gives the folder for the files of a run of that name, and makes it if none was given.
func (f *resultFlags) folder(name string) (_ string, err error) {
	if f.out == "" {
		f.out, err = os.MkdirTemp("", fmt.Sprintf("reprobe-%s-%s-", filepath.Base(name), time.Now().Format("20060102-150405")))
	}
	return f.out, err
}

// deliver prints the result even when its files cannot be saved, patch and all.
func (f *resultFlags) deliver(cmd *cobra.Command, result *engine.Result, dir string) error {
	summary := result.Report.Summary()
	saveErr := f.save(result, dir)
	switch {
	case saveErr != nil:
		saveErr = fmt.Errorf("save the results: %w", saveErr)
		defer fmt.Fprint(cmd.ErrOrStderr(), result.Report.Patch)
	case f.json:
		fmt.Fprintln(cmd.ErrOrStderr(), "Saved in", f.out)
	default:
		summary.Add("saved in", f.out)
		for i, crash := range replayable(result.Report) {
			if crash.NeedsSteps() {
				summary.Add("to replay", "BASE_URL=http://localhost:$PORT sh "+proc.Quote(f.script(i+1)))
			}
		}
		if patch, err := filepath.Abs(filepath.Join(f.out, patchFile)); err == nil && result.Report.PatchVerified {
			summary.Add("to apply", "cd "+proc.Quote(dir)+" && git apply "+proc.Quote(patch))
		}
	}
	return errors.Join(printResult(cmd, f.json, result.Report, summary), saveErr)
}

func (f *resultFlags) save(result *engine.Result, name string) error {
	folder, err := f.folder(name)
	if err != nil {
		return err
	}
	var document bytes.Buffer
	errs := []error{
		printJSON(&document, result.Report),
		os.WriteFile(filepath.Join(folder, reportFile), document.Bytes(), 0o644),
		os.WriteFile(filepath.Join(folder, logFile), []byte(result.Log), 0o644),
	}
	for i, crash := range replayable(result.Report) {
		script := repro.Script(crash, result.Report.Actors, result.Report.App.Language)
		errs = append(errs, os.WriteFile(f.script(i+1), []byte(script), 0o755))
	}
	if result.Report.PatchVerified {
		errs = append(errs, os.WriteFile(filepath.Join(folder, patchFile), []byte(result.Report.Patch), 0o644))
	}
	return errors.Join(errs...)
}
