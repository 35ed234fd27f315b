package service

import (
	"context"
	"path/filepath"

	"reprobe/examples"
	"reprobe/store"
)

// addDemo adds each sample app that has never been added, and queues its first run.
func addDemo(ctx context.Context, s *store.Store, dataDir string) error {
	dir := filepath.Join(dataDir, "examples")
	if err := examples.Unpack(dir); err != nil {
		return err
	}
	for _, example := range examples.List() {
		if err := s.AddSample(ctx, example.Title, filepath.Join(dir, example.Name)); err != nil {
			return asInputError(err)
		}
	}
	return nil
}
