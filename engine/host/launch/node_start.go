package launch

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

const mostStarts = 3

var (
	startScripts = []string{"start", "dev", "start:dev", "serve", "server", "develop"}
	// devScript is a name such as watch-server or api:dev, which may be the server's.
	devScript = regexp.MustCompile(`^(dev|watch|local|start|serve|server|api|backend)([:_-](dev|watch|local|server|api|backend))?$`)
)

func (n *nodeStack) commands(ctx context.Context) (starts []string, build string, err error) {
	candidates := []string{n.config.Start}
	if n.config.Start == "" {
		candidates = n.own.starts(n.config.Build != "")
	}
	build = n.config.Build
	for i, start := range candidates[:min(len(candidates), mostStarts)] {
		rest, buildsFirst := strings.CutPrefix(start, n.own.build()+" && ")
		switch needed := n.config.Build == "" && n.own.needsBuild(start); {
		case buildsFirst && i == 0 && n.config.Start == "" && n.config.Build == "" && !runs(n.own.build(), "cd", "export"):
			// Otherwise every boot would compile the app.
			build, start = n.own.build(), rest
		case needed && i == 0:
			build = n.own.build()
		case needed && build == "":
			// Only a fallback needs the build, so only the fallback pays for it.
			start = inTurn(n.own.build(), start)
		}
		starts = append(starts, start)
	}
	if n.config.Build == "" {
		build = inTurn(n.memberBuilds(), build)
	}
	if len(starts) > 0 {
		if i := slices.IndexFunc(startScripts, func(name string) bool { return n.own.expand(name, 0) == starts[0] }); i >= 0 {
			n.setenv("npm_lifecycle_event", startScripts[i])
		}
		n.CompilesOnRequest = n.own.uses("next") && !strings.Contains(n.own.simplify(starts[0], 0), "next start")
	}
	if err := n.turnOnSourceMaps(build != ""); err != nil {
		return nil, "", err
	}
	return starts, build, n.provideFor(ctx, slices.Concat(starts, n.config.Setup, []string{build})...)
}

// starts lists the ways to start the app, best first. Unless it is built anyway,
// one that runs the source comes before one that runs a build: it is quicker,
// and a patch takes effect at once.
func (m manifest) starts(built bool) []string {
	scripts := []string{m.simplify(m.procfile(), 0)}
	for _, name := range startScripts {
		scripts = append(scripts, m.expand(name, 0))
	}
	for _, other := range itemsOf(m.json.Get("scripts")) {
		if devScript.MatchString(other.Key) && runs(other.Text, "nodemon", "ts-node-dev", "ts-node", "tsx") &&
			runs(m.expand(other.Key, 0), nodeRunners...) {
			scripts = append(scripts, m.expand(other.Key, 0))
		}
	}
	// These compile the whole app at every start.
	if slices.ContainsFunc(scripts, func(script string) bool { return runs(script, "nest") }) && m.script("start:prod") != "" {
		scripts = slices.Insert(scripts, 0, m.expand("start:prod", 0))
	}
	scripts = distinct(scripts)
	rank := func(script string) int {
		switch needsBuild := m.needsBuild(script); {
		case runs(script, frontEndServers...) && !runs(script, nodeRunners...), m.isBroken(script):
			return 3
		case runs(script, "nest"):
			return 2
		case needsBuild != built:
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(scripts, func(a, b string) int { return rank(a) - rank(b) })
	if len(scripts) > 0 && rank(scripts[0]) < 3 {
		return slices.DeleteFunc(scripts, func(script string) bool { return rank(script) == 3 })
	}
	if entry := cmp.Or(m.entry(), m.mainOfServer()); entry != "" {
		return distinct(append([]string{runFile(entry)}, scripts...))
	}
	return scripts
}

var frontEndServers = []string{"react-scripts", "vite", "vue-cli-service", "ng", "webpack-dev-server", "parcel", "docker", "docker-compose"}

// mainOfServer is the last guess: a main file that may call on another to listen.
func (m manifest) mainOfServer() string {
	if !m.uses(serverPackages...) {
		return ""
	}
	return m.first(textAt(m.json, "main"), "server.js", "index.js", "app.js", "src/index.js", "src/index.ts")
}

// nodeFiles gives the files that a script hands to node.
func nodeFiles(script string) []string {
	var files []string
	for _, c := range calls(script) {
		operands := c.without("-r= --require= --import= --loader= --env-file= start").operands()
		if (c.program() == "node" || c.program() == "fastify") && len(operands) > 0 && c.option("-e", "-p", "--eval") == "" {
			files = append(files, path.Clean(operands[0]))
		}
	}
	return files
}

func (m manifest) resolves(file string) bool {
	if file == "." {
		file = path.Clean(cmp.Or(textAt(m.json, "main"), "index"))
	}
	return strings.Contains(file, "$") || m.first(file, file+".js", file+"/index.js") != ""
}

// isBroken reports a script that names a file which is not there and which no build could make.
func (m manifest) isBroken(script string) bool {
	return !runs(script, "cd") && !runs(script, compilers...) && m.build() == "" &&
		slices.ContainsFunc(nodeFiles(script), func(file string) bool { return !m.resolves(file) })
}
