package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/textfile"
)

// manifest is a package.json. One that is missing reads as empty.
type manifest struct {
	folder
	json *textfile.Node
}

func readManifest(f folder) (manifest, error) {
	json, err := textfile.ParseToolJSON(path.Join(f.dir, "package.json"), f.read("package.json"))
	if err != nil {
		return manifest{folder: f}, &SetupError{
			Cause: "The app's manifest cannot be read: " + err.Error() + ".",
			Help:  []string{"Mend that line; `npm pkg get name` fails until the file is valid."},
		}
	}
	return manifest{f, json}, nil
}

// textAt gives the string at a path of keys, or "".
func textAt(n *textfile.Node, keys ...string) string {
	for _, key := range keys {
		n = n.Get(key)
	}
	if n == nil || n.Kind == textfile.Null {
		return ""
	}
	return n.Text
}

func itemsOf(n *textfile.Node) []*textfile.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

func (m manifest) script(name string) string {
	return strings.TrimSpace(textAt(m.json, "scripts", name))
}

// dependencies has a member for each package: its name is the Key, and its version the Text.
func (m manifest) dependencies() []*textfile.Node {
	return slices.Concat(itemsOf(m.json.Get("dependencies")), itemsOf(m.json.Get("devDependencies")), itemsOf(m.json.Get("optionalDependencies")))
}

func (m manifest) uses(patterns ...string) bool {
	return slices.ContainsFunc(m.dependencies(), func(d *textfile.Node) bool { return matchesAny(d.Key, patterns...) })
}

// members are the packages of the workspace that m is the root of.
func (m manifest) members() []manifest {
	listed := m.json.Get("workspaces")
	if pnpm, _ := textfile.ParseYAML("", m.read("pnpm-workspace.yaml")); pnpm.Get("packages") != nil {
		listed = pnpm
	}
	if packages := listed.Get("packages"); packages != nil {
		listed = packages
	}
	var files []string
	for _, pattern := range itemsOf(listed) {
		for _, levels := range []string{"*", "*/*", "*/*/*"} {
			files = append(files, m.glob(path.Join(strings.Replace(pattern.Text, "**", levels, 1), "package.json"))...)
		}
	}
	var found []manifest
	for _, file := range distinct(files) {
		if member, err := readManifest(m.sub(path.Dir(file))); err == nil && member.folder != m.folder && !strings.Contains(file, "node_modules/") {
			found = append(found, member)
		}
	}
	return found
}

// installRoot is the root of the workspace that m is part of, or else the nearest manifest.
func (m manifest) installRoot() manifest {
	for _, f := range m.upward()[1:] {
		above, _ := readManifest(f)
		if m.json == nil && above.json != nil {
			return above.installRoot()
		}
		if slices.ContainsFunc(above.members(), func(member manifest) bool { return member.folder == m.folder }) {
			return above
		}
	}
	return m
}

var (
	serverPackages = []string{
		"express",
		"fastify",
		"koa",
		"hono",
		"@nestjs/core",
		"@hapi/hapi",
		"restify",
		"polka",
		"@adonisjs/core",
		"@feathersjs/feathers",
		"sails",
	}
	listens      = regexp.MustCompile(`\.listen\s*\(|\bserve\s*\(|\bcreateServer\s*\(`)
	entryFolders = []string{".", "src", "bin", "server", "app", "api", "backend", "lib"}
	entryNames   = []string{"www", "server", "index", "app", "main", "start"}
	entryEndings = []string{"", ".js", ".mjs", ".cjs", ".ts", ".mts"}
)

// entry gives the file that makes the app listen, or "".
func (m manifest) entry() string {
	files := []string{path.Clean(textAt(m.json, "main"))}
	for _, dir := range entryFolders {
		if dir != "." && (!isFolder(m.abs(dir)) || m.sub(dir).has("package.json")) {
			continue
		}
		for _, name := range entryNames {
			for _, ending := range entryEndings {
				files = append(files, path.Join(dir, name+ending))
			}
		}
	}
	for _, file := range append(files, m.glob("*.js", "*.mjs", "*.cjs", "*.ts")...) {
		if !matchesAny(file, "*.test.*", "*.spec.*", "*.config.*", "test*", "gulpfile*") && m.has(file) && listens.MatchString(m.read(file)) {
			return file
		}
	}
	return ""
}

func nodeEvidence(f folder) evidence {
	m, _ := readManifest(f)
	scripted := m.script("start")+m.script("dev")+m.procfile() != ""
	delegates := len(m.members()) > 0 || runs(m.script("start"), "cd") || strings.Contains(m.script("start"), "--prefix")
	switch {
	case m.uses("next") && len(m.glob("pages/api", "src/pages/api", "app/api", "src/app/api")) == 0:
		return servesPages
	case m.uses("next"), m.uses(serverPackages...) && scripted && !delegates:
		return serves
	case m.has("package.json") && m.entry() != "":
		return serves
	case m.has("package.json"):
		return mayServe
	}
	// Without a manifest, a server further down is found when its own folder is examined.
	if entry := m.entry(); entry != "" && path.Dir(entry) == "." {
		return servesPages
	}
	return noApp
}
