package service

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"reprobe/examples"
	"reprobe/store"
)

// addDemo adds each sample app that is not yet a project, and queues its first run.
func addDemo(ctx context.Context, s *store.Store, dataDir string) error {
	dir := filepath.Join(dataDir, "examples")
	if err := examples.Unpack(dir); err != nil {
		return err
	}
	existing, err := s.Projects(ctx)
	if err != nil {
		return err
	}
	for _, example := range examples.List() {
		source := filepath.Join(dir, example.Name)
		if slices.ContainsFunc(existing, func(p store.Project) bool { return p.Source == source }) {
			continue
		}
		project, err := s.CreateProject(ctx, store.Location{Name: example.Title, Source: source})
		if _, nameTaken := errors.AsType[*store.Invalid](err); nameTaken {
			project, err = s.CreateProject(ctx, store.Location{Name: example.Title + " (sample)", Source: source})
		}
		if err != nil {
			return asInputError(err)
		}
		if _, err := s.StartRun(ctx, project.ID, store.RunRequest{Trigger: store.ByDemo}); err != nil {
			return err
		}
	}
	return nil
}
