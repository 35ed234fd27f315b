package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"reprobe/engine/integration/github"
	"reprobe/engine/report"
)

// ciFile is one format that CI systems read, and where the user wants it.
type ciFile struct {
	flag, usage string
	render      func(*report.Digest, io.Writer) error
	path        string
}

type ciFiles []*ciFile

func addCIFlags(cmd *cobra.Command) ciFiles {
	files := ciFiles{
		{flag: "junit", usage: "write JUnit XML to `FILE`", render: (*report.Digest).WriteJUnit},
		{flag: "sarif", usage: "write SARIF 2.1.0 to `FILE`", render: (*report.Digest).WriteSARIF},
		{flag: "markdown", usage: "write a Markdown summary to `FILE`", render: (*report.Digest).WriteMarkdown},
		{flag: "annotations", usage: "write GitHub Actions annotations to `FILE`", render: (*report.Digest).WriteAnnotations},
	}
	for _, file := range files {
		cmd.Flags().StringVar(&file.path, file.flag, "", file.usage)
	}
	return files
}

// prepare finds a bad path before the work is done. It also clears the files of
// an earlier run, which would pass for this one's should it fail.
func (files ciFiles) prepare() error {
	taken := map[string]string{}
	for _, file := range files {
		if file.path == "" {
			continue
		}
		path, _ := filepath.Abs(file.path)
		if other, ok := taken[path]; ok {
			return usageErrorf("--%s and --%s both name %s", other, file.flag, file.path)
		}
		taken[path] = file.flag
		if err := clearForWriting(file.path); err != nil {
			return usageErrorf("--%s: %w", file.flag, err)
		}
	}
	return nil
}

func clearForWriting(path string) error {
	info, err := os.Lstat(path)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // A link, a pipe or a device is written through.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		return err
	}
	_ = os.Remove(path) // An empty file passes for nothing either.
	return nil
}

// digester is a run's report or an audit.
type digester interface {
	Digest(report.Place) *report.Digest
}

// write renders the result of checking dir into each file that was asked for.
func (files ciFiles) write(result digester, dir string) error {
	appDir := "."
	if run, ok := result.(*report.Report); ok {
		appDir = run.App.Dir
	}
	digest := result.Digest(github.PlaceOf(dir, appDir))
	var errs []error
	for _, file := range files {
		if file.path != "" {
			var text bytes.Buffer
			errs = append(errs, file.render(digest, &text), writeOutput(file.path, text.Bytes()))
		}
	}
	return errors.Join(errs...)
}

// writeOutput does not reopen /dev/stdout, which would empty a file that it is redirected to.
func writeOutput(path string, text []byte) error {
	if path != "/dev/stdout" {
		return os.WriteFile(path, text, 0o644)
	}
	_, err := os.Stdout.Write(text)
	return err
}
