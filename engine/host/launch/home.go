package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The folders that a command has beside the copy.
const (
	homeFolder  = "home"
	tempFolder  = "tmp"
	cacheFolder = "cache"
)

// A throwaway home has links to these parts of the user's, which stay read-only.
var (
	// toolSettings are installers' settings and version managers' runtimes.
	toolSettings = []string{
		".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm", ".pip", ".config/pip", ".config/uv", ".config/pypoetry", ".pydistutils.cfg",
		".netrc", ".gitconfig", ".git-credentials", ".config/git", ".config/gh", ".cargo/config.toml", ".rustup",
		".pyenv", ".nvm", ".volta", ".nodenv", ".asdf", ".asdfrc", ".tool-versions", ".config/mise", ".local/share/mise",
	}
	// downloads are what libraries fetch once, and then expect to find.
	downloads = []string{".cache/ms-playwright", ".cache/puppeteer", "nltk_data"}
)

var (
	cacheSettings = []string{
		"XDG_CACHE_HOME", "npm_config_cache", "PNPM_HOME", "YARN_CACHE_FOLDER", "YARN_GLOBAL_FOLDER",
		"COREPACK_HOME", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CARGO_HOME",
	}
	// compileCaches are kept in the temporary folder, and are worth keeping from boot to boot.
	compileCaches = []string{fmt.Sprint("tsx-", os.Geteuid()), "node-compile-cache"}
)

// makeFolders makes a temporary folder, a home and caches in dir, and gives the environment that leads to them.
func (p *Plan) makeFolders(dir string, fromHome []string) (env []string, err error) {
	temp, home, cache := filepath.Join(dir, tempFolder), filepath.Join(dir, homeFolder), filepath.Join(dir, cacheFolder)
	err = errors.Join(os.MkdirAll(temp, 0o700), os.MkdirAll(home, 0o700))
	for _, name := range compileCaches {
		err = errors.Join(err, os.MkdirAll(filepath.Join(cache, name), 0o700), link(filepath.Join(cache, name), filepath.Join(temp, name)))
	}
	env = []string{"TMPDIR=" + temp}
	// Landlock lets nothing new be made in a folder that holds a read-only one, as the user's home holds our cache.
	if p.confined() || p.Runner.Files().Landlock {
		for _, name := range cacheSettings {
			env = append(env, name+"="+filepath.Join(cache, strings.ToLower(name)))
		}
	}
	if p.confined() && p.Runner.Sandbox() != "" {
		env = append(env, "HOME="+home, "XDG_DATA_HOME="+filepath.Join(home, ".local/share"), "XDG_STATE_HOME="+filepath.Join(home, ".local/state"))
		err = errors.Join(err, furnish(home, cache, fromHome))
	}
	if err != nil {
		return nil, fmt.Errorf("make the app's home and temporary folder: %w", err)
	}
	return env, nil
}

func furnish(home, cache string, names []string) error {
	users, unknown := os.UserHomeDir()
	caches := filepath.Join(cache, "xdg_cache_home")
	err := errors.Join(os.MkdirAll(caches, 0o700), link(caches, filepath.Join(home, ".cache")))
	for _, name := range names {
		if _, missing := os.Stat(filepath.Join(users, name)); unknown != nil || missing != nil {
			continue
		}
		place := filepath.Join(home, name)
		if rest, ofCargo := strings.CutPrefix(name, ".cargo/"); ofCargo {
			place = filepath.Join(cache, "cargo_home", rest)
		}
		err = errors.Join(err, link(filepath.Join(users, name), place))
	}
	return err
}

func link(target, place string) error {
	if err := os.MkdirAll(filepath.Dir(place), 0o700); err != nil {
		return err
	}
	return os.Symlink(target, place)
}

// savedFolder is out of the app's reach.
func (p *Plan) savedFolder(name string) string {
	return filepath.Join(filepath.Dir(p.copy.Scratch()), "saved-"+name)
}

// saveFolders keeps the home and the temporary folder as set-up left them, since an app may store data there.
func (p *Plan) saveFolders() error {
	// Through a root, so that no link of the app's leads to files that it cannot read itself.
	scratch, err := os.OpenRoot(p.copy.Scratch())
	if err != nil {
		return fmt.Errorf("save the app's home and temporary folder: %w", err)
	}
	defer scratch.Close()
	for _, name := range []string{homeFolder, tempFolder} {
		err = errors.Join(err, scratch.MkdirAll(name, 0o700), fs.WalkDir(scratch.FS(), name, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0 {
				return scratch.Remove(path)
			}
			return err
		}))
		folder, _ := fs.Sub(scratch.FS(), name) // The name is valid.
		err = errors.Join(err, os.CopyFS(p.savedFolder(name), folder))
	}
	if err != nil {
		return fmt.Errorf("save the app's home and temporary folder: %w", err)
	}
	return nil
}

func (p *Plan) restoreFolders() error {
	for _, name := range []string{homeFolder, tempFolder} {
		folder := filepath.Join(p.copy.Scratch(), name)
		err := os.RemoveAll(folder)
		if err == nil {
			err = os.CopyFS(folder, os.DirFS(p.savedFolder(name)))
		}
		if err != nil {
			return fmt.Errorf("restore the app's home and temporary folder: %w", err)
		}
	}
	return nil
}
