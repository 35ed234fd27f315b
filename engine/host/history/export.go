package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/workspace"
)

// ErrAbsent says that a commit does not have the folder.
var ErrAbsent = errors.New("the folder does not exist at that commit")

// Export writes the folder as it stood at a commit into a new one of the same name, which remove takes away.
// What git ignores and the app may need, such as .env, is taken from the folder as it is now.
func (r *Repository) Export(ctx context.Context, commit string) (dir string, remove func(), err error) {
	home, err := os.MkdirTemp(r.TempDir, "reprobe-commit-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(home) }
	dir = filepath.Join(home, "tree", filepath.Base(r.dir))
	if err = r.checkOut(ctx, commit, dir, filepath.Join(home, "index")); err == nil {
		err = r.lendIgnored(ctx, dir)
	}
	if err != nil {
		remove()
		return "", nil, err
	}
	return dir, remove, nil
}

// checkOut goes through an index of its own, since `git archive` leaves files out and rewrites others.
func (r *Repository) checkOut(ctx context.Context, commit, into, index string) error {
	tree, err := r.git(ctx, "rev-parse", "--verify", "--quiet", commit+":"+strings.TrimSuffix(r.prefix, "/"))
	if err != nil {
		return errors.Join(ErrAbsent, ctx.Err())
	}
	gitDir, err := r.git(ctx, "rev-parse", "--absolute-git-dir")
	if err := errors.Join(err, os.MkdirAll(into, 0o755), os.RemoveAll(index)); err != nil {
		return err
	}
	apart := []string{
		"-c",
		"core.splitIndex=false",
		"-c",
		"core.sparseCheckout=false",
		"--git-dir=" + strings.TrimSpace(gitDir),
		"--work-tree=" + into,
	}
	for _, args := range [][]string{{"read-tree", strings.TrimSpace(tree)}, {"checkout-index", "--all", "--force"}} {
		cmd := workspace.Git(ctx, r.dir, slices.Concat(apart, args)...)
		cmd.Dir, cmd.Env = into, append(cmd.Env, "GIT_INDEX_FILE="+index)
		if _, err := output(cmd); err != nil {
			return fmt.Errorf("read commit %.10s: %w", commit, err)
		}
	}
	entries, err := r.paths(ctx, "ls-tree", "-r", "-z", commit)
	for _, entry := range entries {
		facts, name, _ := strings.Cut(entry, "\t")
		pinned, isSubmodule := strings.CutPrefix(facts, "160000 commit ")
		inner := &Repository{dir: filepath.Join(r.dir, name)}
		// One that is not checked out is empty on both sides.
		if _, absent := os.Stat(filepath.Join(inner.dir, ".git")); isSubmodule && absent == nil && filepath.IsLocal(name) {
			if err := inner.checkOut(ctx, pinned, filepath.Join(into, name), index); err != nil {
				return fmt.Errorf("submodule %s: %w", name, err)
			}
		}
	}
	return err
}

var (
	// builtFolder holds what was installed, or made from the code as it is now. Lent to a commit, it would run in that commit's place.
	builtFolder = regexp.MustCompile(
		`(?i)^(\..*|node_modules|__pycache__|venv|env|dist|build|out|lib|generated|coverage|htmlcov|logs?|tmp|.*\.egg-info)$`,
	)
	codeFile = regexp.MustCompile(`\.([cm]?[jt]sx?|py[cod]?|map|tsbuildinfo|so|node|wasm|log)$`)
	// settingsFile is code that people keep out of git because it holds their own settings.
	settingsFile = regexp.MustCompile(`(?i)(config|settings|secret|local|keys|credentials|env).*\.([cm]?[jt]s|py)$`)
)

func (r *Repository) lendIgnored(ctx context.Context, into string) error {
	ignored, err := r.paths(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	untracked, err := r.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	ignored = append(ignored, slices.DeleteFunc(untracked, func(name string) bool { return !strings.HasPrefix(path.Base(name), ".env") })...)
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	folder := os.DirFS(r.dir)
	for _, top := range ignored {
		// What cannot be read is missing from the folder's own copy too.
		_ = fs.WalkDir(folder, path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fs.SkipDir
			case entry.IsDir() && entry.Name() != ".reprobe" && (builtFolder.MatchString(entry.Name()) || r.has(name+"/pyvenv.cfg")):
				return fs.SkipDir
			case entry.Type().IsRegular() && !r.isBuilt(name):
				r.lend(root, name)
			}
			return ctx.Err()
		})
	}
	return ctx.Err()
}

func (r *Repository) has(name string) bool {
	_, err := os.Lstat(filepath.Join(r.dir, name))
	return err == nil
}

func (r *Repository) isBuilt(name string) bool {
	isCompiled := strings.HasSuffix(name, "js") && r.has(strings.TrimSuffix(name, "js")+"ts")
	return codeFile.MatchString(name) && (isCompiled || !settingsFile.MatchString(name))
}

// lend copies a file unless the commit has its own.
func (r *Repository) lend(into *os.Root, name string) {
	if _, err := into.Lstat(name); err == nil {
		return
	}
	if content, err := os.ReadFile(filepath.Join(r.dir, name)); err == nil && into.MkdirAll(path.Dir(name), 0o755) == nil {
		_ = into.WriteFile(name, content, 0o600) // An app that misses it says so.
	}
}
