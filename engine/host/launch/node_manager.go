package launch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
)

// manager is the package manager that an app's lockfile was written by.
type manager struct {
	name string
	// pkg is the package on npm that provides it. It is empty for npm, which comes with Node.
	pkg     string
	install string
}

var (
	declaredManager = regexp.MustCompile(`^(npm|pnpm|yarn)@(\d[\w.-]*)`)
	pnpmLockVersion = regexp.MustCompile(`lockfileVersion: '?(\d+)`)
	// pnpmFor gives the last pnpm that reads a version of its lockfile.
	pnpmFor = map[string]string{"5": "7", "6": "8"}
	// managerEnv keeps installs unattended, complete, and laid out as node_modules.
	managerEnv = []string{
		"NODE_ENV=development", "CI=1", "CYPRESS_INSTALL_BINARY=0", "JOBS=max",
		"YARN_NODE_LINKER=node-modules", "YARN_ENABLE_IMMUTABLE_INSTALLS=false", "YARN_ENABLE_TELEMETRY=false",
	}
)

func chooseManager(root manifest) manager {
	var name, version string
	if match := declaredManager.FindStringSubmatch(textAt(root.json, "packageManager")); match != nil {
		name, version = match[1], match[2]
	}
	hasNpmLock := root.first("package-lock.json", "npm-shrinkwrap.json") != ""
	switch {
	case name == "pnpm" || name == "" && root.first("pnpm-lock.yaml", "pnpm-workspace.yaml") != "":
		if match := pnpmLockVersion.FindStringSubmatch(root.read("pnpm-lock.yaml")); match != nil {
			version = cmp.Or(version, pnpmFor[match[1]])
		}
		install := "pnpm install --no-frozen-lockfile --prod=false --package-import-method=clone-or-copy"
		return manager{"pnpm", "pnpm@" + cmp.Or(version, "10"), install + pnpmBuildOption(root)}
	case name == "yarn" && !strings.HasPrefix(version, "1.") || name == "" && strings.Contains(root.read("yarn.lock"), "\n__metadata:"):
		return manager{"yarn", "@yarnpkg/cli-dist@" + cmp.Or(version, "4"), "yarn install"}
	case name == "yarn" || name == "" && root.has("yarn.lock") && !hasNpmLock:
		return manager{"yarn", "yarn@" + cmp.Or(version, "1"), "yarn install --non-interactive --ignore-engines --production=false"}
	}
	return manager{"npm", "", "npm install --include=dev --no-audit --no-fund --engine-strict=false"}
}

// provide installs a tool that the app needs and does not list, and puts it on the PATH of r.
func (n *nodeStack) provide(ctx context.Context, pkg string, r *proc.Runner) error {
	dir, err := n.fillCache(ctx, workspace.Key("tool", pkg, n.runtime), nil, func(dir string, r *proc.Runner) error {
		if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}"), 0o600); err != nil {
			return err
		}
		return n.run(ctx, step{
			doing: "Fetching a tool", shell: proc.Quote("npm", "install", "--no-audit", "--no-fund", pkg), dir: dir, runner: r,
			help: []string{setting("install: COMMAND", "to install the app's packages in another way")},
		})
	})
	if err != nil {
		return err
	}
	r.ReadOnly = append(r.ReadOnly, dir)
	prependPath(r, "PATH", filepath.Join(dir, "node_modules", ".bin"))
	return nil
}

// provideFor gives the app the tools that these commands call and that it lacks.
func (n *nodeStack) provideFor(ctx context.Context, commands ...string) error {
	tools := map[string]string{"tsx": "tsx@4", "pnpm": "pnpm@10", "yarn": "yarn@1"}
	if n.manager.pkg != "" {
		tools[n.manager.name] = n.manager.pkg
	}
	for program, pkg := range tools {
		if runs(strings.Join(commands, "\n"), program) && n.findProgram(program) == "" {
			if err := n.provide(ctx, pkg, n.Runner); err != nil {
				return err
			}
		}
	}
	return nil
}
