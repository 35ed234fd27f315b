package mobile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

const (
	largestLogMB = 256
	savedAction  = "saved log"
)

// ReadLog reports the app's crashes in a saved logcat or .ips. Since nothing
// is exercised, the verdict is crashed or inconclusive.
func ReadLog(ctx context.Context, platform report.Platform, id, path string) (*Result, error) {
	s, err := newSession(platform, id, nil)
	if err != nil {
		return nil, err
	}
	s.report.Mobile.Log = printable(filepath.Base(path))
	text, err := readText(path)
	if err == nil {
		s.log.WriteString(text)
		err = s.readSaved(text)
	}
	if err != nil {
		return nil, &report.InputError{File: path, Err: err}
	}
	return s.finish(ctx, nil)
}

func (s *session) readSaved(text string) error {
	if strings.TrimSpace(text) == "" {
		s.note("The log is empty.")
		return nil
	}
	crashReport, err := readIPS(text)
	switch {
	case s.report.Mobile.Platform == report.Android && err == nil:
		return errors.New("it is an iOS report; read it with `reprobe mobile ios`")
	case s.report.Mobile.Platform == report.Android:
		s.record(savedAction, readLogcat(text, s.id).faults()...)
		if len(s.report.Crashes) == 0 {
			s.record(savedAction, readMonkey(text, s.id).faults...)
		}
		if !strings.Contains(text, s.id) && len(s.report.Crashes) == 0 {
			s.note("The log never mentions %s; check --package.", s.id)
		}
	case err != nil:
		return err
	case crashReport.whyNotACrashOf(s.id) != "":
		s.note("%s", crashReport.whyNotACrashOf(s.id))
	default:
		s.record(savedAction, crashReport.fault())
	}
	return nil
}

// readText takes a pipe too, and the UTF-16 that PowerShell's redirection writes.
func readText(path string) (string, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, largestLogMB<<20+1))
	}
	var pathErr *fs.PathError
	switch {
	case errors.As(err, &pathErr):
		return "", pathErr.Err
	case len(data) > largestLogMB<<20:
		return "", fmt.Errorf("it is larger than %d MB", largestLogMB)
	case strings.HasPrefix(string(data), "PK\x03\x04"), strings.HasPrefix(string(data), "\x1f\x8b"):
		return "", errors.New("it is an archive; unpack it, and give the log inside")
	}
	return textfile.Decode(data), err
}
