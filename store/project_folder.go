package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// RegisterProject is CreateProject for a location that a person typed.
func (s *Store) RegisterProject(ctx context.Context, location Location, dataDir string, open bool) (_ *Project, err error) {
	if location.Source, err = ResolveSource(location.Source, dataDir); err != nil {
		return nil, err
	}
	project, err := s.CreateProject(ctx, location)
	if err != nil || !open {
		return project, err
	}
	project.Open = true
	return project, s.SetOpen(ctx, project.ID, true)
}

// ResolveSource gives the full path of a folder that can be run, and leaves a git URL as it is.
// The folder may share nothing with dataDir.
func ResolveSource(source, dataDir string) (string, error) {
	source = strings.TrimSpace(source)
	if source == "" || IsGitURL(source) {
		return source, nil
	}
	refuse := func(format string, args ...any) (string, error) {
		return "", invalid("source", format, args...)
	}
	if rest, ok := strings.CutPrefix(source, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			source = filepath.Join(home, rest)
		}
	}
	folder, err := filepath.Abs(source)
	if err != nil {
		return "", err
	}
	_, err = os.ReadDir(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("The server has no folder %s. Give a folder's full path, or a git URL that begins with https://.", folder)
	case err != nil:
		return refuse("The server cannot read that as a folder: %v.", err)
	case dataDir != "" && (holds(folder, dataDir) || holds(dataDir, folder)):
		return refuse("That folder overlaps Reprobe's data folder, %s, which no app may see.", dataDir)
	}
	return folder, nil
}

// holds says whether inner is outer, or lies within it, once links are followed.
func holds(outer, inner string) bool {
	outer, outerErr := filepath.EvalSymlinks(outer)
	inner, innerErr := filepath.EvalSymlinks(inner)
	relative, err := filepath.Rel(outer, inner)
	return errors.Join(outerErr, innerErr, err) == nil && filepath.IsLocal(relative)
}
