package localpg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"reprobe/engine/host/workspace"
)

// preparedSuperuser leaves the role and the database "postgres" free for an app to ask for.
const preparedSuperuser = "reprobe_admin"

const preparation = `ALTER DATABASE postgres RENAME TO ` + preparedSuperuser + `
CREATE ROLE ` + owner + `
CREATE DATABASE ` + owner + ` OWNER ` + owner + `
`

// copyPrepared spares a throwaway server the seconds that initdb takes, and gives the superuser's password.
func (s *Server) copyPrepared(ctx context.Context, cache *workspace.Cache) (string, error) {
	program, err := os.Stat(filepath.Join(s.programs.Dir, "postgres"))
	if err != nil {
		return "", err
	}
	data := s.folder.path(dataName)
	key := workspace.Key("postgres", s.programs.Dir, fmt.Sprint(program.Size(), program.ModTime().Unix()), preparation)
	entry, err := cache.Ensure(ctx, key, func(dir string) error {
		password, err := s.prepareCluster(ctx, true, true)
		if err != nil {
			return err
		}
		var output bytes.Buffer
		cmd := s.command(ctx, "postgres", &output, "--single", "-F", "-D", s.account.reach(s.folder, dataName), "-c", "exit_on_error=on", "template1")
		cmd.Stdin = strings.NewReader(preparation)
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("prepare a database: %w\n%s", err, lastLines(output.String()))
		}
		return errors.Join(
			os.CopyFS(filepath.Join(dir, dataName), os.DirFS(data)), os.RemoveAll(data),
			os.WriteFile(filepath.Join(dir, passwordName), []byte(password), 0o600),
		)
	})
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.CopyFS(data, os.DirFS(filepath.Join(entry, dataName))), os.Chmod(data, 0o700), s.account.own(data)); err != nil {
		return "", fmt.Errorf("copy the prepared database: %w", err)
	}
	password, err := os.ReadFile(filepath.Join(entry, passwordName))
	return string(password), err
}
