package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/textfile"
)

// deepestScript ends the expansion of scripts that call each other.
const deepestScript = 8

var shellAssignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// nodeRunners are the programs that run a server's code.
var nodeRunners = []string{"node", "tsx", "ts-node", "ts-node-esm", "babel-node", "nest", "next", "fastify"}

// expand gives what `npm run name` would run, with no package manager and no
// watcher: a watcher outlives a crash, and restarts the app when it writes a file.
func (m manifest) expand(name string, depth int) string {
	if m.script(name) == "" {
		return ""
	}
	return inTurn(m.simplify(m.script("pre"+name), depth), m.simplify(m.script(name), depth), m.simplify(m.script("post"+name), depth))
}

func (m manifest) simplify(script string, depth int) string {
	// After a cd, the names of scripts are another package's.
	if depth > deepestScript || runs(script, "cd") {
		return script
	}
	return rewrite(script, func(c call) string { return m.simplifyCall(c, depth+1) })
}

func (m manifest) simplifyCall(c call, depth int) string {
	if slices.Contains(linters, c.program()) {
		return "true"
	}
	if slices.Contains(compilers, c.program()) {
		return compileOnce(c).String()
	}
	for i, word := range c.words[:min(len(c.words), 2)] {
		if strings.Trim(word, `"${}`) == "npm_execpath" {
			if asNpm := c.with("npm").plus(c.words[i+1:]...); isScriptCall(asNpm) {
				c = asNpm
			}
			break
		}
	}
	switch c.program() {
	case "cross-env", "npx", "set", "SET":
		return m.unwrap(c, depth)
	case "npm", "pnpm", "yarn":
		if name := c.word(len(c.words) - 1); m.script(name) != "" && isScriptCall(c) {
			return c.as(m.expand(name, depth))
		}
	case "concurrently", "npm-run-all", "run-p":
		return m.serverAmong(c, depth)
	case "nodemon":
		return m.withoutNodemon(c, depth)
	case "node":
		return c.without("--watch --watch-path= --watch-preserve-output --inspect --inspect-brk").String()
	case "tsx":
		return c.without("watch --watch --clear-screen --include= --exclude= --ignore= --inspect").String()
	case "fastify":
		return c.without("--watch -w --debug").String()
	case "ts-node-dev", "tsnd":
		c = c.without(
			"--respawn --poll --clear --cls --rs --debug --exit-child --no-notify --notify --quiet --no-deps --all-deps --inspect --watch= --ignore-watch= --",
		)
		return c.with("ts-node").plus(c.words[1:]...).String()
	case "pm2", "pm2-runtime", "forever", "supervisor", "node-dev":
		if file := m.managedFile(c); file != "" {
			return c.as(runFile(file))
		}
	}
	return c.String()
}

func isScriptCall(c call) bool {
	if len(c.words) == 3 {
		return c.word(1) == "run" || c.word(1) == "run-script"
	}
	return len(c.words) == 2 && c.word(1) != "install" && (c.program() != "npm" || c.word(1) == "start")
}

// unwrap turns `cross-env A=b cmd`, `npx cmd` and Windows' `set A=b` into plain shell.
func (m manifest) unwrap(c call, depth int) string {
	inner := call{slices.Clone(c.env), c.words[1:]}
	for len(inner.words) > 0 && shellAssignment.MatchString(inner.words[0]) {
		inner = call{append(inner.env, inner.words[0]), inner.words[1:]}
	}
	switch {
	case len(inner.words) == 0 && len(inner.env) > 0:
		return "export " + inner.String()
	case len(inner.words) == 0 || strings.EqualFold(c.program(), "set"):
		return c.String()
	case c.program() == "cross-env" && !strings.Contains(inner.words[0], "="), inner.program() == "nodemon", m.uses(inner.word(0)):
		return m.simplifyCall(inner, depth)
	}
	return c.String()
}

// serverAmong picks the one server among commands that run side by side, such
// as a compiler that watches and a front end.
func (m manifest) serverAmong(c call, depth int) string {
	var servers []string
	for _, part := range c.without("-n= --names= -c= --prefix-colors= -p --prefix=").operands() {
		if name := strings.TrimPrefix(part, "npm:"); m.script(name) != "" {
			part = "npm run " + proc.Quote(name)
		}
		if part = m.simplify(part, depth); runs(part, nodeRunners...) {
			servers = append(servers, part)
		}
	}
	sequential := c.program() == "npm-run-all" && !slices.Contains(c.words, "-p") && !slices.Contains(c.words, "--parallel")
	if len(servers) != 1 || sequential {
		return c.String()
	}
	return c.as(servers[0])
}

// NodemonOptions mean nothing without the watcher. Those that take a value end in "=".
const NodemonOptions = "--config= --watch= -w= --ext= -e= --ignore= -i= --delay= -d= --signal= -s= " +
	"-L --legacy-watch -q --quiet -V --verbose -I --no-stdin --exitcrash"

func (m manifest) withoutNodemon(c call, depth int) string {
	settings := m.json.Get("nodemonConfig")
	if file, _ := textfile.ParseToolJSON("", m.read(cmp.Or(c.option("--config"), "nodemon.json"))); file != nil {
		settings = file
	}
	for _, variable := range itemsOf(settings.Get("env")) {
		c.env = append(slices.Clone(c.env), variable.Key+"="+proc.Quote(variable.Text))
	}
	exec := cmp.Or(c.option("--exec", "-x"), textAt(settings, "exec"))
	rest := c.without(NodemonOptions + " --exec= -x= --inspect --")
	if exec != "" {
		return c.as(m.simplify(strings.Join(append([]string{exec}, rest.words[1:]...), " "), depth))
	}
	operands := rest.without("-r= --require= --import= --loader=").operands()
	if len(operands) == 0 {
		operands = []string{cmp.Or(m.first(textAt(m.json, "main")), m.entry(), "index.js")}
		rest = rest.plus(proc.Quote(operands[0]))
	}
	runner := "node"
	if isTypeScript(operands[0]) {
		runner = cmp.Or(textAt(settings, "execMap", "ts"), "ts-node")
	}
	return c.with(runner).plus(rest.words[1:]...).String()
}

// managedFile gives the file that a process manager would run.
func (m manifest) managedFile(c call) string {
	for _, file := range c.operands() {
		if m.has(file) && !matchesAny(path.Base(file), "*.json", "*.y*ml", "*.config.*") {
			return file
		}
	}
	return m.entry()
}

func runFile(file string) string {
	if isTypeScript(file) {
		return proc.Quote("tsx", file)
	}
	return proc.Quote("node", file)
}

func isTypeScript(file string) bool { return matchesAny(path.Ext(file), ".ts", ".mts", ".cts", ".tsx") }
