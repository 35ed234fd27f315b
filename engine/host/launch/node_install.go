package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
	"reprobe/engine/textfile"
)

// nodeStack prepares a Node.js app.
type nodeStack struct {
	*Plan
	// own is the app's manifest, and root that of its workspace, which may be the same.
	own, root manifest
	members   []manifest
	manager   manager
	// runtime identifies the Node.js that native addons are built for.
	runtime string
}

// plainInstall is a command that does what the cache's install does.
var plainInstall = regexp.MustCompile(`^(npm (ci|i|install)|pnpm (i|install)|yarn( install)?)( --(frozen-lockfile|immutable))?$`)

func (n *nodeStack) readsDotenv() bool {
	m, _ := readManifest(n.app)
	return m.uses("dotenv*", "@dotenvx/*", "env-cmd", "next", "@nestjs/config")
}

func (n *nodeStack) install(ctx context.Context) (err error) {
	if n.own, err = readManifest(n.app); err != nil {
		return err
	}
	n.root = n.own.installRoot()
	n.members, n.manager = n.root.members(), chooseManager(n.root)
	if err := n.findRuntime(ctx); err != nil {
		return err
	}
	n.actAsNpm()

	if own := n.config.Install; own != "" && (!plainInstall.MatchString(own) || !runs(own, n.manager.name)) {
		return n.installInCopy(ctx, own, n.app)
	}
	dependencies := n.allDependencies()
	if slices.ContainsFunc(dependencies, isLocalPackage) {
		return n.installInCopy(ctx, n.manager.install, n.root.folder)
	}
	if len(dependencies) > 0 {
		err = n.installFromCache(ctx)
	}
	if asSetupError(err) != nil || len(dependencies) == 0 {
		err = n.useOwnersPackages(ctx, err)
	}
	if err != nil {
		return err
	}
	return n.generate(ctx)
}

func (n *nodeStack) findRuntime(ctx context.Context) error {
	node := n.findProgram("node")
	if node != "" && isShim(node) {
		node = n.ask(ctx, node, "-p", "process.execPath")
	}
	if node == "" {
		return &SetupError{
			Cause: "This is a Node.js app, and there is no `node` on the PATH.",
			Help:  []string{"Install Node.js, for example with `apt install nodejs npm` or `brew install node`."},
		}
	}
	n.runtime = fingerprint(node)
	n.setenv("npm_node_execpath", node)
	n.setenv("NODE", node)
	return nil
}

// actAsNpm gives scripts what `npm run` would, so that they can run without its cost.
func (n *nodeStack) actAsNpm() {
	for _, f := range slices.Backward(n.app.upward()) {
		prependPath(n.Runner, "PATH", f.abs("node_modules", ".bin"))
	}
	for _, key := range []string{"name", "version"} {
		n.setenv("npm_package_"+key, textAt(n.own.json, key))
	}
	for _, setting := range itemsOf(n.own.json.Get("config")) {
		n.setenv("npm_package_config_"+setting.Key, setting.Text)
	}
	n.setenv("INIT_CWD", n.app.abs())
	n.setenv("npm_package_json", n.app.abs("package.json"))
	// Scripts run it both as a program and through node, so it must be the script that the link leads to.
	program, _ := filepath.EvalSymlinks(cmp.Or(n.findProgram(n.manager.name), n.findProgram("npm")))
	n.setenv("npm_execpath", program)
}

func (n *nodeStack) allDependencies() []*textfile.Node {
	all := n.root.dependencies()
	for _, member := range n.members {
		all = append(all, member.dependencies()...)
	}
	return all
}

var localVersion = regexp.MustCompile(`^(file:|link:|portal:|\.\.?/)`)

// isLocalPackage reports a dependency on the app's own files, which a manifest alone cannot install.
func isLocalPackage(d *textfile.Node) bool { return localVersion.MatchString(d.Text) }

func (n *nodeStack) installInCopy(ctx context.Context, command string, f folder) error {
	if err := n.provideFor(ctx, command); err != nil {
		return err
	}
	return n.run(ctx, step{doing: "Installing", shell: command, dir: f.abs(), env: managerEnv, help: []string{installHelp}})
}

var installHelp = setting("install: COMMAND", "if its packages are installed in another way")

func (n *nodeStack) installFromCache(ctx context.Context) error {
	inputs := n.installInputs()
	manifests := strings.Join(assignments(inputs), "\x00")
	env := n.installerEnv(manifests)
	key := workspace.Key("node", n.runtime, n.manager.pkg, n.manager.install, manifests, strings.Join(env, "\x00"))
	fill := n.fillCache
	if n.root.first(lockfiles...) == "" {
		fill = n.fillCacheAfresh
	}
	dir, err := fill(ctx, key, slices.Concat(managerEnv, env), func(dir string, r *proc.Runner) error {
		return n.installInto(ctx, dir, inputs, r)
	})
	if err != nil {
		return err
	}
	for _, m := range append([]manifest{n.root}, n.members...) {
		if installed := filepath.Join(dir, m.from(n.root.folder), "node_modules"); isFolder(installed) {
			if err := n.copy.Borrow(ctx, installed, path.Join(m.dir, "node_modules")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *nodeStack) installInto(ctx context.Context, dir string, inputs map[string]string, r *proc.Runner) error {
	if npmrc, changed := n.npmrcAllowingBuilds(); changed {
		inputs[".npmrc"] = npmrc
	}
	for name, text := range inputs {
		if err := writeFile(filepath.Join(dir, name), text); err != nil {
			return fmt.Errorf("add to the dependency cache: %w", err)
		}
	}
	if n.manager.pkg != "" {
		if err := n.provide(ctx, n.manager.pkg, r); err != nil {
			return err
		}
	}
	install := step{
		doing:  "Installing",
		shell:  n.manager.install,
		shown:  n.manager.name + " install",
		dir:    dir,
		runner: r,
		help:   []string{installHelp},
	}
	err := n.run(ctx, install)
	if setupErr := asSetupError(err); setupErr != nil && strings.Contains(setupErr.output, "ERESOLVE") {
		// npm before version 7 took conflicts between peers, and many apps date from then.
		install.shell += " --legacy-peer-deps"
		install.shown += " --legacy-peer-deps"
		return n.run(ctx, install)
	}
	return err
}

// useOwnersPackages falls back on the node_modules in the app's own folder, if there is one.
func (n *nodeStack) useOwnersPackages(ctx context.Context, failure error) error {
	modules := path.Join(n.root.dir, "node_modules")
	owners, err := filepath.EvalSymlinks(filepath.Join(n.copy.Source(), modules))
	// A server must not follow a repository's link to the machine's other files.
	if err != nil || !isFolder(owners) || n.options.Isolated && owners != filepath.Join(n.copy.Source(), modules) {
		return failure
	}
	if failure != nil {
		n.notef("%s The app's own node_modules was copied instead.", failure)
	}
	return n.copy.Take(ctx, owners, modules)
}

func writeFile(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(text), 0o644)
}
