package launch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/host/proc"
)

// quietDefaults make an app one process whose output comes at once. The owner's env wins over them.
var quietDefaults = []string{
	"WEB_CONCURRENCY=1", "PYTHONUNBUFFERED=1", "NO_COLOR=1", "BROWSER=none", "HUSKY=0",
	"NEXT_TELEMETRY_DISABLED=1", "CHECKPOINT_DISABLE=1", "SCARF_ANALYTICS=false",
	"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1",
}

// An isolated app is also kept from the usual ways to a server's other powers.
var (
	homeCredentials = []string{
		".ssh", ".pgpass", ".pg_service.conf", ".postgresql", ".git-credentials", ".config/git/credentials",
		".config/gh", ".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".gnupg",
	}
	systemSockets = []string{
		"/run/docker.sock", "/run/containerd", "/run/podman", "/run/postgresql", "/run/mysqld",
		"/run/dbus", "/run/user", "/run/secrets", "/run/systemd/private",
	}
)

// baseRunner has nothing that is the app's own: neither its settings nor its folders.
func (p *Plan) baseRunner() *proc.Runner {
	r := &proc.Runner{
		Env:         append(p.inheritedEnv(), quietDefaults...),
		Hidden:      append([]string{p.copy.Area()}, p.options.Hidden...),
		HiddenPorts: p.options.HiddenPorts,
		Isolated:    p.options.Isolated,
	}
	if !r.Isolated {
		r.ReadOnly = []string{p.copy.Source(), p.cache.Dir()}
		r.Isolated, r.SeesTemp = p.confined(), true
		// An empty /tmp must not take the machine's programs away.
		for _, dir := range filepath.SplitList(r.Getenv("PATH")) {
			if rest, inTemp := strings.CutPrefix(dir, "/tmp/"); inTemp && r.Files().EmptyTemp {
				top, _, _ := strings.Cut(rest, "/")
				r.ReadOnly = append(r.ReadOnly, "/tmp/"+top)
			}
		}
		return r
	}
	r.Hidden = slices.Concat(r.Hidden, systemSockets, []string{p.copy.Source(), p.cache.Dir()})
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range homeCredentials {
			r.Hidden = append(r.Hidden, filepath.Join(home, name))
		}
	}
	return r
}

// confined says that commands can write only to the run's own folders, where there is a sandbox.
func (p *Plan) confined() bool { return p.options.Isolated || p.whyLifted() == "" }

func (p *Plan) makeRunner(ctx context.Context) error {
	p.Runner = p.baseRunner()
	p.Runner.ReadOnly = append(p.Runner.ReadOnly, filepath.Dir(p.copy.Root()))
	p.Runner.Writable = []string{p.copy.Root(), p.copy.Scratch()}
	if err := p.makeSeal(ctx); err != nil {
		return err
	}
	folders, err := p.makeFolders(p.copy.Scratch(), slices.Concat(toolSettings, downloads))
	// Only now is it known how much of Reprobe's environment the app gets.
	p.Runner.Env = slices.Concat(p.inheritedEnv(), quietDefaults, folders, assignments(p.ownersEnv()))
	return err
}

func (p *Plan) ownersEnv() map[string]string {
	env := map[string]string{}
	maps.Copy(env, p.options.Secrets)
	maps.Copy(env, p.config.Env)
	return env
}

var installerSetting = regexp.MustCompile(`(?i)^((npm_config|yarn|pip)_.*|(https?|no)_proxy|(c|cxx|cpp|ld)flags)$`)

// installerEnv is the part of the owner's environment that an install into the
// shared cache gets: installers' settings, and what the manifests name. It must
// go into the entry's key, or one app could choose what another is given.
func (p *Plan) installerEnv(manifests string) []string {
	env := p.ownersEnv()
	maps.DeleteFunc(env, func(name, _ string) bool {
		return !installerSetting.MatchString(name) && !strings.Contains(manifests, "${"+name)
	})
	return assignments(env)
}

// fillCache gives the cache's entry for key, and lets the app read it. If it is
// missing, fill makes it with a runner that can write there and cannot reach the copy.
func (p *Plan) fillCache(ctx context.Context, key string, env []string, fill func(dir string, r *proc.Runner) error) (string, error) {
	dir, err := p.cache.Ensure(ctx, key, func(dir string) error {
		// Not under dir, whose path may be too long for the sockets that build tools make.
		temp, err := os.MkdirTemp(filepath.Dir(p.copy.Scratch()), "t")
		if err != nil {
			return fmt.Errorf("make the installer's temporary folder: %w", err)
		}
		folders, err := p.makeFolders(temp, toolSettings)
		if err != nil {
			return err
		}
		r := p.baseRunner()
		r.Writable = []string{dir, temp}
		r.Env = slices.Concat(r.Env, folders, env)
		return fill(dir, r)
	})
	if err == nil {
		p.Runner.ReadOnly = append(p.Runner.ReadOnly, dir)
	}
	return dir, err
}

// unpinnedLifetime is how long packages that no lockfile pins stay at one version.
const unpinnedLifetime = 7 * 24 * time.Hour

// fillCacheAfresh is fillCache for what a later install may resolve differently. If that fails, the old entry serves.
func (p *Plan) fillCacheAfresh(ctx context.Context, key string, env []string, fill func(dir string, r *proc.Runner) error) (string, error) {
	dir, err := p.fillCache(ctx, p.cache.Fresh(key, unpinnedLifetime), env, fill)
	if old := p.cache.Newest(key); asSetupError(err) != nil && old != "" {
		p.notef("%s The packages of an earlier install were used instead.", err)
		return p.fillCache(ctx, old, env, fill)
	}
	return dir, err
}

func (p *Plan) setenv(name, value string) { p.Runner.Env = append(p.Runner.Env, name+"="+value) }

// prependPath puts dirs at the front of a variable such as PATH.
func prependPath(r *proc.Runner, name string, dirs ...string) {
	list := distinct(slices.Concat(dirs, filepath.SplitList(r.Getenv(name))))
	r.Env = append(r.Env, name+"="+strings.Join(list, string(filepath.ListSeparator)))
}

// findProgram looks on the app's PATH, and gives "" if name is not there.
func (p *Plan) findProgram(name string) string {
	for _, dir := range filepath.SplitList(p.Runner.Getenv("PATH")) {
		if program := filepath.Join(dir, name); filepath.IsAbs(program) && isFile(program) && (!p.sealed || !isCorepack(program)) {
			return program
		}
	}
	return ""
}

// isCorepack reports a stand-in that downloads its program on first use, which it cannot under the seal.
func isCorepack(program string) bool {
	resolved, _ := filepath.EvalSymlinks(program)
	return strings.Contains(resolved, "/corepack/")
}

// fingerprint changes when the program is upgraded, and costs no process.
func fingerprint(program string) string {
	resolved, _ := filepath.EvalSymlinks(program)
	info, err := os.Stat(resolved)
	if err != nil {
		return program
	}
	return fmt.Sprint(resolved, info.Size(), info.ModTime().Unix())
}

// isShim reports whether program is a version manager's stand-in for a runtime.
func isShim(program string) bool {
	resolved, _ := filepath.EvalSymlinks(program)
	return filepath.Base(filepath.Dir(program)) == "shims" || !matchesAny(filepath.Base(resolved), "node*", "python3.*")
}

// ask runs a command outside the app, and gives the last line that it prints, or "".
func (p *Plan) ask(ctx context.Context, words ...string) string {
	var answer strings.Builder
	r := p.baseRunner()
	r.Isolated = p.options.Isolated // A version manager may keep notes in the user's home.
	if r.Run(ctx, proc.Command{Shell: proc.Quote(words...), Dir: "/", Output: &answer}) != nil {
		return ""
	}
	lines := strings.Split(strings.TrimSpace(answer.String()), "\n")
	return lines[len(lines)-1]
}

func assignments(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
