package examples

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// The shop is the sample that has a history. Its main branch is run at each of its stages: with a crash
// (the files in shop/), with the crash fixed and a flow declared, and with the crash back again.
const (
	ShopTitle  = "Shop API"
	ShopStages = 3
	// ShopBranch leaves the last stage, and lets one user read another's order.
	ShopBranch = "simpler-orders"
)

// history holds the commits that lead to each stage, as `git format-patch --stdout` writes them.
//
//go:embed history/*.mbox
var history embed.FS

// gitEnvironment leaves out the user's git settings and the clock, so that the commits have the same ids everywhere.
var gitEnvironment = []string{
	"GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C",
	"GIT_AUTHOR_NAME=Reprobe demo", "GIT_AUTHOR_EMAIL=demo@reprobe.invalid", "GIT_AUTHOR_DATE=2026-12-30T00:00:00Z",
	"GIT_COMMITTER_NAME=Reprobe demo", "GIT_COMMITTER_EMAIL=demo@reprobe.invalid", "GIT_COMMITTER_DATE=2026-12-30T00:00:00Z",
}

// Repository is the path of a bare repository that holds the shop's history.
type Repository string

// Create makes the repository, with main at the first stage, unless it is there already.
func (r Repository) Create(ctx context.Context) error {
	if _, err := os.Stat(string(r)); !os.IsNotExist(err) {
		return err
	}
	// In another folder until it is whole, so that half a history is never taken for one.
	draft, err := os.MkdirTemp(filepath.Dir(string(r)), ".shop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	shop, err := fs.Sub(files, "shop")
	if err != nil {
		return err
	}
	if err := os.CopyFS(draft, shop); err != nil {
		return err
	}
	if err := commitHistory(ctx, draft); err != nil {
		return err
	}
	return os.Rename(filepath.Join(draft, ".git"), string(r))
}

func commitHistory(ctx context.Context, dir string) (err error) {
	run := func(input []byte, arguments ...string) {
		if err == nil {
			err = git(ctx, dir, input, arguments...)
		}
	}
	apply := func(name string) {
		var commits []byte
		if err == nil {
			commits, err = history.ReadFile("history/" + name + ".mbox")
		}
		run(commits, "am", "--committer-date-is-author-date")
	}
	run(nil, "init", "--template=", "--initial-branch="+ShopBranch)
	run(nil, "add", ".")
	run(nil, "commit", "--message=Sell products, with reviews and orders")
	run(nil, "branch", "main")
	run(nil, "update-ref", stageRef(1), "HEAD")
	for stage := 2; stage <= ShopStages; stage++ {
		apply(fmt.Sprint("stage-", stage))
		run(nil, "update-ref", stageRef(stage), "HEAD")
	}
	apply("branch")
	run(nil, "symbolic-ref", "HEAD", "refs/heads/main")
	run(nil, "config", "core.bare", "true")
	return err
}

// Advance moves main on to a stage, counted from 1. It never moves it back, and drops no commit that somebody pushed.
func (r Repository) Advance(ctx context.Context, stage int) error {
	if git(ctx, string(r), nil, "merge-base", "--is-ancestor", stageRef(stage), "main") == nil {
		return nil
	}
	return git(ctx, string(r), nil, "fetch", ".", stageRef(stage)+":refs/heads/main")
}

func stageRef(stage int) string { return fmt.Sprint("refs/stages/", stage) }

func git(ctx context.Context, dir string, input []byte, arguments ...string) error {
	cmd := exec.CommandContext(ctx, "git", arguments...)
	cmd.Dir, cmd.Stdin = dir, bytes.NewReader(input)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, gitEnvironment...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w: %s", arguments[0], err, bytes.TrimSpace(output))
	}
	return nil
}
