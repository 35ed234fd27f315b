// Package commits finds the credentials that were ever committed.
package commits

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/secret/scan"
)

// Secrets finds each credential that a commit on any branch or tag added to
// the folder, once for each file, at the commit that first added it.
func Secrets(ctx context.Context, repository *folder.Repository) ([]scan.Secret, error) {
	cmd := repository.Git(ctx, "log", "--exclude=refs/stash", "--all", "--full-history", "--root", "--patch", "--unified=0", "--inter-hunk-context=0",
		"--diff-merges=first-parent", "--relative", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--no-prefix", "--no-notes",
		"--format=commit %H", "--", ".")
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("git could not be run: %w", err)
	}
	found := scanLog(out)
	if err := cmd.Wait(); err != nil {
		reason, _, _ := strings.Cut(complaint.String(), "\n")
		return found, fmt.Errorf("git log failed (%w): %s", err, reason)
	}
	return found, nil
}

// logScan follows the output of git log, newest commit first.
type logScan struct {
	commit, file string
	inHeader     bool
	firstLine    int
	added        strings.Builder
	found        []scan.Secret
	index        map[[2]string]int
}

func scanLog(log io.Reader) []scan.Secret {
	s := logScan{index: map[[2]string]int{}}
	for reader := bufio.NewReaderSize(log, 1<<16); ; {
		line, err := reader.ReadString('\n')
		s.take(line)
		if err != nil {
			s.flush()
			slices.Reverse(s.found)
			return s.found
		}
	}
}

func (s *logScan) take(line string) {
	switch {
	case s.inHeader && strings.HasPrefix(line, "+++ "):
		if s.file = strings.TrimRight(line[4:], "\t\n"); strings.HasPrefix(s.file, `"`) {
			s.file, _ = strconv.Unquote(s.file)
		}
		if !scan.Worth(s.file) {
			s.file = ""
		}
	case strings.HasPrefix(line, "+"):
		if strings.Contains(line, "\x00") {
			s.file = "" // It is binary. Git is not asked, since .gitattributes can call any file so.
			s.added.Reset()
		}
		if s.file != "" {
			s.added.WriteString(line[1:])
		}
	case strings.HasPrefix(line, "@@ "):
		s.flush()
		_, position, _ := strings.Cut(line, "+")
		s.inHeader, s.firstLine = false, 1
		if end := strings.IndexAny(position, ", "); end > 0 {
			s.firstLine, _ = strconv.Atoi(position[:end])
		}
	case strings.HasPrefix(line, "diff "):
		s.flush()
		s.inHeader, s.file = true, ""
	case strings.HasPrefix(line, "commit "):
		s.flush()
		s.commit = strings.TrimSpace(line[len("commit "):])
	}
}

func (s *logScan) flush() {
	for _, secret := range scan.FileAndPasswords(s.file, s.added.String()) {
		secret.Commit, secret.Line, secret.Value = s.commit, secret.Line+s.firstLine-1, strings.Clone(secret.Value)
		key := [2]string{secret.File, secret.Value}
		if at, seen := s.index[key]; seen {
			s.found[at] = secret
			continue
		}
		s.index[key] = len(s.found)
		s.found = append(s.found, secret)
	}
	s.added.Reset()
}
