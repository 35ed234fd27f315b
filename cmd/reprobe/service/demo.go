package service

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"os/exec"
	"path/filepath"
	"sync"

	"reprobe/examples"
	"reprobe/store"
)

// startDemo adds each sample app that has never been added, queues its first run, and plays
// what is left of the shop's history until stop is called.
func startDemo(ctx context.Context, s *store.Store, dataDir string, log *slog.Logger) (stop func(), err error) {
	dir := filepath.Join(dataDir, "examples")
	if err := examples.Unpack(dir); err != nil {
		return nil, err
	}
	// First, since its runs wait for each other.
	shop := newShopHistory(s, dir)
	if err := shop.add(ctx); errors.Is(err, exec.ErrNotFound) {
		log.Warn("the sample that has a history is left out until git is installed", "sample", examples.ShopTitle)
	} else if err != nil {
		return nil, asInputError(err)
	}
	for _, example := range examples.List() {
		if err := s.AddSample(ctx, example.Title, filepath.Join(dir, example.Name)); err != nil {
			return nil, asInputError(err)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var playing sync.WaitGroup
	playing.Go(func() { shop.play(ctx, log) })
	return func() { cancel(); playing.Wait() }, nil
}

// shopHistory moves the shop's main branch on by one stage each time that its run has ended.
// The database alone says how far it has come, so it goes on after a restart or a restore.
type shopHistory struct {
	store      *store.Store
	repository examples.Repository
	source     string
}

func newShopHistory(s *store.Store, dir string) shopHistory {
	path := filepath.Join(dir, "shop.git")
	return shopHistory{s, examples.Repository(path), (&url.URL{Scheme: "file", Path: path}).String()}
}

func (h shopHistory) add(ctx context.Context) error {
	if err := h.repository.Create(ctx); err != nil {
		return err
	}
	if err := h.store.AddSample(ctx, examples.ShopTitle, h.source); err != nil {
		return err
	}
	progress, err := h.store.SampleProgress(ctx, h.source)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// After a restore the repository is new, and behind the runs.
	return h.repository.Advance(ctx, progress.Runs)
}

func (h shopHistory) play(ctx context.Context, log *slog.Logger) {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	h.store.WatchRuns(ctx, func(int64) {
		done, err := h.step(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
			log.Warn("the demo's history stopped, and goes on at the next start", "error", err)
		}
		if done || err != nil {
			finish()
		}
	})
}

func (h shopHistory) step(ctx context.Context) (done bool, err error) {
	progress, err := h.store.SampleProgress(ctx, h.source)
	switch {
	case err != nil || progress.Runs >= examples.ShopStages:
		return true, err
	case progress.Busy:
		return false, nil
	}
	if err := h.repository.Advance(ctx, progress.Runs+1); err != nil {
		return false, err
	}
	var branch string
	if progress.Runs+1 == examples.ShopStages {
		branch = examples.ShopBranch
	}
	return false, h.store.ContinueSample(ctx, progress, branch)
}
