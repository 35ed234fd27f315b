package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// pnpm from version 10, and npm from 12, run a dependency's install script only where the owner allows it.

var (
	pnpmBuildPolicy = regexp.MustCompile(`(?i)built-?dependencies|allow-?builds|allow-?all-?builds`)
	npmScriptPolicy = regexp.MustCompile(`(?m)"allowScripts"|^\s*allow-scripts\b`)
	// builtPackages are well known, and do not work without their install script.
	builtPackages = strings.Fields(`sqlite3 better-sqlite3 bcrypt argon2 sharp canvas esbuild @swc/core prisma @prisma/client @prisma/engines
		re2 isolated-vm libxmljs libxmljs2 leveldown classic-level node-pty libpq oracledb`)
)

// pnpmBuildOption leaves the owner's choice of scripts in force. An app that has made none dates from when all ran.
func pnpmBuildOption(root manifest) string {
	if pnpmBuildPolicy.MatchString(root.read("package.json") + root.read("pnpm-workspace.yaml") + root.read(".npmrc")) {
		// A script that the owner has not ruled on is skipped, and is no reason to fail.
		return " --config.strict-dep-builds=false"
	}
	return " --config.dangerously-allow-all-builds=true"
}

// npmrcAllowingBuilds gives the app's .npmrc with the well-known addons allowed, unless the owner has a policy.
func (n *nodeStack) npmrcAllowingBuilds() (string, bool) {
	home, _ := os.UserHomeDir()
	users, _ := os.ReadFile(filepath.Join(home, ".npmrc")) // Most have none.
	own := n.root.read(".npmrc")
	if n.manager.name != "npm" || npmScriptPolicy.MatchString(strings.Join([]string{n.root.read("package.json"), own, string(users)}, "\n")) {
		return own, false
	}
	return own + "\nallow-scripts=" + strings.Join(builtPackages, ",") + "\n", true
}

var addonFolder = regexp.MustCompile(`.*node_modules/((?:@[\w.-]+/)?[\w.-]+)/`)

// adviseUnbuiltAddon is for an addon whose install script never ran, so that no compiler is to blame.
func adviseUnbuiltAddon(p *Plan, files string) []string {
	file, _, _ := strings.Cut(files, " ")
	name := "PACKAGE"
	if match := addonFolder.FindStringSubmatch(file); match != nil {
		name = match[1]
	}
	allow := "run `npm approve-scripts " + name + "`, and see that `ignore-scripts` is off"
	if n, ok := p.stack.(*nodeStack); ok && n.manager.name == "pnpm" {
		allow = "allow it with `pnpm approve-builds`"
	} else if ok && n.manager.name == "yarn" {
		allow = "allow it under `dependenciesMeta` in package.json"
	}
	return []string{fmt.Sprintf("The install script of %s was not run, so its native addon is missing: %s.", name, allow)}
}
