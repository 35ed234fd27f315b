package launch

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"slices"
)

var (
	lockfiles = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"}
	// installFiles are the other files that a package manager reads.
	installFiles = []string{
		".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		"patches/*.patch", ".yarn/patches/*", ".yarn/releases/*", ".yarn/plugins/*", ".yarn/plugins/*/*",
	}
	// installFields are those of a manifest that decide what is installed.
	installFields = []string{
		"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta",
		"dependenciesMeta", "overrides", "resolutions", "workspaces", "pnpm", "allowScripts",
	}
	// identityFields matter only when a lockfile or another package refers to this one.
	identityFields = []string{"name", "version", "private", "bin"}
)

// installInputs gives all that an install into the cache sees, by path from the
// workspace's root. The app's scripts and code are not among it, so like apps
// share an entry, and no app's own code can write to one.
func (n *nodeStack) installInputs() map[string]string {
	inputs := map[string]string{}
	for _, name := range n.root.glob(slices.Concat(lockfiles, installFiles)...) {
		// Not folder.read: a lockfile may be larger than a file that someone typed.
		if file, err := os.OpenInRoot(n.root.root, path.Join(n.root.dir, name)); err == nil {
			inputs[name] = readAll(file)
		}
	}
	maps.DeleteFunc(inputs, func(_, text string) bool { return text == "" })
	fields := installFields
	if len(n.members) > 0 || n.root.first(lockfiles...) != "" {
		fields = slices.Concat(installFields, identityFields)
	}
	for _, m := range append([]manifest{n.root}, n.members...) {
		kept := map[string]any{}
		for _, field := range fields {
			if value := m.json.Get(field); value != nil {
				kept[field] = value.Value()
			}
		}
		text, _ := json.Marshal(kept) // It was JSON a moment ago.
		inputs[path.Join(m.from(n.root.folder), "package.json")] = string(text)
	}
	return inputs
}

func readAll(file *os.File) string {
	defer file.Close()
	text, _ := io.ReadAll(file) // A folder reads as empty.
	return string(text)
}
