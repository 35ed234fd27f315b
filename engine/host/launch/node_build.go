package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/textfile"
)

var (
	compilers     = []string{"tsc", "nest", "babel", "swc", "esbuild", "tsup", "webpack", "rollup"}
	outputFolders = []string{"dist", "build", "out", ".next", ".output"}
	// linters add nothing to a build, and with --fix would move the lines of the source.
	linters = []string{"eslint", "tslint", "prettier", "biome"}
	// sourceMapOptions make a compiler write maps. tsc and nest go by tsconfig.json.
	sourceMapOptions = map[string]string{
		"babel": "--source-maps", "swc": "--source-maps=true", "esbuild": "--sourcemap", "tsup": "--sourcemap", "rollup": "--sourcemap",
	}
)

// build gives the package's own build, or "".
func (m manifest) build() string {
	for _, name := range []string{"build:server", "build", "compile", "tsc"} {
		if script := m.expand(name, 0); script != "" {
			return script
		}
	}
	if m.has("tsconfig.json") && m.uses("typescript") {
		return "tsc"
	}
	return ""
}

// compileOnce makes a compiler write source maps, and end when it is done.
func compileOnce(c call) call {
	if option := sourceMapOptions[c.program()]; option != "" && !strings.Contains(strings.ReplaceAll(c.String(), "-", ""), "sourcemap") {
		c = c.plus(option)
	}
	return c.without("--watch -w --debug")
}

// needsBuild reports whether a script runs what a build makes. A build that is
// already there does not count: it may be stale, and a patch would not reach it.
func (m manifest) needsBuild(script string) bool {
	script = m.simplify(script, 0)
	if m.build() == "" || runs(script, compilers...) {
		return false
	}
	if strings.Contains(script, "next start") {
		return !strings.Contains(script, "next build")
	}
	tsconfig, _ := textfile.ParseToolJSON("", m.read("tsconfig.json"))
	outDir := path.Clean(textAt(tsconfig, "compilerOptions", "outDir"))
	return slices.ContainsFunc(nodeFiles(script), func(file string) bool {
		if file == "." {
			file = path.Clean(textAt(m.json, "main"))
		}
		top, _, _ := strings.Cut(file, "/")
		return !m.resolves(file) || slices.Contains(outputFolders, top) || strings.HasPrefix(file, outDir+"/") ||
			m.has(strings.TrimSuffix(file, ".js")+".ts")
	})
}

// memberBuilds builds the workspace's packages that the app needs, each after those that it needs.
func (n *nodeStack) memberBuilds() string {
	var builds []string
	seen := map[folder]bool{n.app: true}
	var visit func(m manifest)
	visit = func(m manifest) {
		for _, member := range n.members {
			if seen[member.folder] || !m.uses(textAt(member.json, "name")) {
				continue
			}
			seen[member.folder] = true
			visit(member)
			if member.script("build") != "" {
				builds = append(
					builds,
					fmt.Sprintf(`cd %s && PATH="$PWD/node_modules/.bin:$PATH" && %s`, proc.Quote(member.from(n.app)), member.build()),
				)
			}
		}
	}
	visit(n.own)
	if len(builds) == 1 {
		return call{}.as(builds[0])
	}
	return inTurn(builds...)
}

// turnOnSourceMaps makes stack traces name the source instead of its build.
func (n *nodeStack) turnOnSourceMaps(built bool) error {
	if n.own.uses("next") || !built && !n.own.has("tsconfig.json") {
		return nil
	}
	const option = "--enable-source-maps"
	if options := n.Runner.Getenv("NODE_OPTIONS"); !strings.Contains(options, option) {
		n.setenv("NODE_OPTIONS", strings.TrimSpace(options+" "+option))
	}
	for _, m := range append([]manifest{n.own}, n.members...) {
		for _, name := range m.glob("tsconfig*.json") {
			if text := withSourceMaps(m.read(name)); text != "" {
				if err := m.write(name, text); err != nil {
					return fmt.Errorf("write %s in the copy: %w", name, err)
				}
			}
		}
	}
	return nil
}

// withSourceMaps gives a tsconfig.json that writes maps, or "" if it is best left alone.
func withSourceMaps(text string) string {
	parsed, _ := textfile.ParseToolJSON("", text)
	if parsed == nil || parsed.Kind != textfile.Object {
		return ""
	}
	tsconfig, _ := parsed.Value().(map[string]any)
	options, _ := tsconfig["compilerOptions"].(map[string]any)
	if options == nil {
		options = map[string]any{}
	}
	if options["sourceMap"] == true && options["tsBuildInfoFile"] == nil && options["sourceRoot"] == nil {
		return ""
	}
	options["sourceMap"], options["inlineSourceMap"] = true, false
	delete(options, "sourceRoot")
	// In node_modules it would outlast a reset, and tsc would then skip a patched file.
	delete(options, "tsBuildInfoFile")
	tsconfig["compilerOptions"] = options
	changed, _ := json.MarshalIndent(tsconfig, "", "  ") // It was JSON a moment ago.
	return string(changed)
}

// hookTools serve git or guard the choice of package manager, and have no place in a copy.
var hookTools = []string{"husky", "lefthook", "simple-git-hooks", "only-allow"}

// generate does in the copy what an install into the cache could not: the app's
// own install scripts, and code that is made from its schema.
func (n *nodeStack) generate(ctx context.Context) error {
	for _, m := range slices.CompactFunc([]manifest{n.root, n.own}, func(a, b manifest) bool { return a.folder == b.folder }) {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepare"} {
			script := m.simplify(m.script(name), 0)
			if len(calls(script)) <= 2 && slices.ContainsFunc(hookTools, func(tool string) bool { return strings.Contains(script, tool) }) ||
				script == "" {
				continue
			}
			if err := n.provideFor(ctx, script); err != nil {
				return err
			}
			if err := n.attempt(ctx, step{doing: "The app's " + name + " script", shell: script, dir: m.abs()}); err != nil {
				return err
			}
		}
	}
	if n.own.prismaSchema() == "" || strings.Contains(n.own.script("postinstall"), "prisma generate") {
		return nil
	}
	return n.attempt(ctx, step{doing: "Generating code", shell: "prisma generate"})
}

func (m manifest) prismaSchema() string {
	if !m.uses("prisma") {
		return ""
	}
	return m.read(cmp.Or(textAt(m.json, "prisma", "schema"), m.first("prisma/schema.prisma", "schema.prisma", "prisma/schema/schema.prisma")))
}
