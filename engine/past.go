package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"reprobe/engine/check/expect"
	"reprobe/engine/config"
	"reprobe/engine/host/history"
	"reprobe/engine/report"
	"reprobe/engine/textfile"
)

var configNames = []string{".reprobe/config.yaml", ".reprobe/config.yml"}

// Checkout says which code a comparison or a bisection begins from.
type Checkout struct {
	// Head names a commit. Empty means the folder as it stands.
	Head string
	// TempDir is where commits are written out. Empty means the machine's folder for temporary files.
	TempDir string
}

// open gives the repository around dir and the tree to begin from. The caller must call remove when done with that.
func (c Checkout) open(ctx context.Context, dir string) (repository *history.Repository, head history.Tree, remove func(), err error) {
	if repository, err = history.Open(ctx, dir); err != nil {
		return nil, head, nil, err
	}
	repository.TempDir = c.TempDir
	if c.Head == "" {
		return repository, history.Tree{Dir: dir}, func() {}, nil
	}
	if head.Commit, err = repository.Resolve(ctx, c.Head); err == nil {
		head.Dir, remove, err = repository.Export(ctx, head.Commit)
	}
	return repository, head, remove, err
}

// pastRun prepares a run of an earlier commit, exported to dir. The commit keeps its own way of starting,
// but what may be sent and reached is as its owner says today. One from before Reprobe takes today's config.
func (r *run) pastRun(dir string, progress report.Progress) (*run, error) {
	if _, err := expect.Load(dir, nil); err != nil {
		r.note("The expectations of an earlier commit could not be read, and were left out: " + err.Error())
		if err := removeFrom(dir, ".reprobe/expectation*", ".prodcritic/expectations.json"); err != nil {
			return nil, err
		}
	}
	name, _, _ := textfile.ReadFirst(dir, configNames...)
	_, fault := config.Load(dir, r.options.Config, lookupIn(r.options))
	takesTodays := name == "" || fault != nil
	options := r.options
	if takesTodays {
		options.Config = nil
		if err := removeFrom(dir, configNames...); err != nil {
			return nil, err
		}
	}
	past, err := newRun(dir, options, progress)
	if err != nil {
		return nil, err
	}
	if takesTodays {
		past.config = r.config
	}
	c := &past.config
	c.Network, c.AllowRemoteDatabase, c.ReadOnly, c.Allow = r.config.Network, r.config.AllowRemoteDatabase, r.config.ReadOnly, r.config.Allow
	c.Exclude = appendNew(slices.Clone(c.Exclude), r.config.Exclude...)
	past.report.ReadOnly = r.report.ReadOnly
	// One masker knows the secrets of both, whichever of them an answer holds.
	r.masker.AddSettings(past.config, nil, nil)
	past.masker = r.masker
	return past, nil
}

// removeFrom follows no link out of dir, which a commit may hold.
func removeFrom(dir string, patterns ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, pattern := range patterns {
		names, _ := fs.Glob(root.FS(), pattern) // The patterns are well formed.
		for _, name := range names {
			err = errors.Join(err, root.RemoveAll(name))
		}
	}
	return err
}
