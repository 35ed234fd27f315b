package localpg

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// prepareCluster makes the data ready to start on, and gives the superuser's password.
func (s *Server) prepareCluster(ctx context.Context, fresh, throwaway bool) (string, error) {
	data := s.folder.path(dataName)
	if !fresh {
		// A copy or a restore may have changed the owner and the mode; Postgres insists on both.
		if err := errors.Join(s.account.own(data), os.Chmod(data, 0o700)); err != nil {
			return "", err
		}
		if password := s.folder.read(passwordName); password != "" {
			return password, nil
		}
	}
	password := rand.Text()
	var err error
	if fresh {
		err = s.createCluster(ctx, password, throwaway)
	} else {
		err = s.resetPassword(ctx, password)
	}
	// An app under test runs as the same user, and could read a throwaway's password from disk.
	if err != nil || throwaway {
		return password, err
	}
	return password, os.WriteFile(s.folder.path(passwordName), []byte(password), 0o600)
}

// createCluster works under another name, so that an interrupted first start
// leaves nothing that could be taken for data.
func (s *Server) createCluster(ctx context.Context, password string, throwaway bool) error {
	unborn, passwordFile := s.folder.path(unbornName), filepath.Join(s.runDir, passwordName)
	defer os.Remove(passwordFile)
	err := errors.Join(
		os.RemoveAll(unborn), os.RemoveAll(s.folder.path(passwordName)),
		os.Mkdir(unborn, 0o700), s.account.own(unborn),
		os.WriteFile(passwordFile, []byte(password), 0o600), s.account.own(passwordFile),
	)
	if err != nil {
		return fmt.Errorf("prepare the Postgres folder: %w", err)
	}
	args := []string{
		"--pgdata", s.account.reach(s.folder, unbornName), "--username", s.superuser, "--pwfile", passwordFile,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--lc-ctype", unicodeLocale(),
	}
	if throwaway {
		args = append(args, "--no-sync", "--wal-segsize", "1")
	}
	var output bytes.Buffer
	if err := s.command(ctx, "initdb", &output, args...).Run(); err != nil {
		return fmt.Errorf("create a database in %s: initdb: %w\n%s", s.folder.dir, err, lastLines(output.String()))
	}
	_ = os.Remove(s.folder.path(dataName)) // Only an empty folder can go this way.
	return os.Rename(unborn, s.folder.path(dataName))
}

// resetPassword gets back into data whose password file was lost.
func (s *Server) resetPassword(ctx context.Context, password string) error {
	var output bytes.Buffer
	cmd := s.command(ctx, "postgres", &output, "--single", "-D", s.account.reach(s.folder, dataName), "-c", "exit_on_error=on", "postgres")
	cmd.Stdin = strings.NewReader(fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\n", s.superuser, password))
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("set a new password for the database in %s: %w\n%s", s.folder.dir, err, lastLines(output.String()))
	}
	return nil
}

// unicodeLocale makes searches that ignore case work beyond ASCII. Sorting stays
// bytewise, so that an upgrade of the system's locales cannot spoil an index.
func unicodeLocale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-8):], "\n")
}
