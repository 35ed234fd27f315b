package rules

import (
	"context"
	"path"
	"slices"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var structuredLogs = rule{
	title:       "Logs are structured, not plain console calls",
	explanation: "Lines with a level, a time and fields can be searched and alerted on; free text cannot.",
	advice:      "Log through a structured logger such as pino or winston, and replace each console call with it.",
	reads:       server,
	check:       checkLogs,
	fix:         addLogger,
}

var (
	loggerPackages = []string{
		"pino",
		"pino-http",
		"express-pino-logger",
		"winston",
		"express-winston",
		"bunyan",
		"log4js",
		"roarr",
		"tslog",
		"bole",
		"jet-logger",
	}
	logMethods = []string{"log", "info", "warn", "error", "debug"}
)

// consoleMethod names the method of console that a call uses, also under a name of the file's own.
func (a *app) consoleMethod(call syntax.Node) string {
	object, name := call.Callee().Member()
	if binding := call.Callee().Declaration(); binding.Kind == syntax.BoundVariable && len(binding.Path) == 1 {
		object, name = binding.Value, binding.Path[0]
	} else if flow.Name(binding.Value.Callee()) == "bind" {
		object, name = binding.Value.Receiver().Member()
	} else if binding.Kind == syntax.BoundVariable {
		object, name = binding.Value.Member()
	}
	if !slices.Contains(logMethods, name) || object.Text() != "console" || object.Declaration().Exists() {
		return ""
	}
	return name
}

// plainFormats finds where winston is told to write text, in an app that nowhere asks it for JSON.
func (a *app) plainFormats() (plain []syntax.Node) {
	for _, call := range a.code.Calls("json", "logstash", "simple", "cli", "printf", "prettyPrint") {
		if a.code.Package(call.Callee()) != "winston" || a.code.OffInProduction(call) {
			continue
		}
		stringifies := slices.ContainsFunc(
			a.code.Value(call.Argument(0)).Returns(),
			func(n syntax.Node) bool { return n.Callee().Dotted() == "JSON.stringify" },
		)
		if name := flow.Name(call.Callee()); name == "json" || name == "logstash" || stringifies {
			return nil
		}
		plain = append(plain, call)
	}
	return plain
}

// consoleCalls splits the calls of console into those that print JSON and the rest.
func (a *app) consoleCalls() (plain, structured []syntax.Node) {
	for call := range a.code.Find("call_expression") {
		switch {
		case a.consoleMethod(call) == "" || a.code.OffInProduction(call):
		case len(call.Arguments()) == 1 && a.code.Value(call.Argument(0)).Callee().Dotted() == "JSON.stringify":
			structured = append(structured, call)
		default:
			plain = append(plain, call)
		}
	}
	return plain, structured
}

// usesLogger asks for a call that logs, or for middleware that does: making a logger is not enough.
func (a *app) usesLogger() bool {
	if slices.ContainsFunc(a.code.Calls(logMethods...), func(call syntax.Node) bool {
		return slices.Contains(loggerPackages, a.code.Package(call.Receiver()))
	}) {
		return true
	}
	for _, s := range a.servers() {
		if len(s.Having(a.madeBy(loggerPackages...))) > 0 {
			return true
		}
	}
	return false
}

func checkLogs(_ context.Context, a *app) (result appResult) {
	plain, structured := a.consoleCalls()
	for _, call := range plain {
		result.findings = append(result.findings, at(call, "console.%s writes plain text", a.consoleMethod(call)))
	}
	for _, format := range a.plainFormats() {
		result.findings = append(result.findings, at(format, "this format makes the logger write plain text"))
	}
	if len(plain)+len(structured) == 0 && !a.usesLogger() {
		return fails(at(a.servers()[0].Creation, "the app logs nothing through a structured logger"))
	}
	return result
}

// loggerCode takes what console takes, since pino alone would drop every argument after a string.
const loggerCode = `const base = pino({ level: process.env.LOG_LEVEL || 'info' });

// Each method takes the same arguments as on console, and writes one line of JSON.
const logger = {
  debug: (...parts«: unknown[]») => base.debug(format(...parts)),
  info: (...parts«: unknown[]») => base.info(format(...parts)),
  warn: (...parts«: unknown[]») => base.warn(format(...parts)),
  error: (...parts«: unknown[]») => base.error(format(...parts)),
};
`

const requestLogCode = `%s.use((req, res, next) => {
  res.on('finish', () => %s.info(` + "`${req.method} ${req.path} ${res.statusCode}`" + `));
  next();
});`

func addLogger(d *draft, _ []finding) error {
	if made := d.code.CallsInto(loggerPackages...); len(made) > 0 {
		var candidates []string
		for _, call := range made {
			if !call.Parent().Is("arguments", "array", "pair") {
				candidates = append(candidates, call.Location())
			}
		}
		return choice("the app has a logger, whose methods take other arguments than console's", candidates)
	}
	home := d.servers()[0].Creation.File()
	module := d.freshFile(home, "logger", scriptExtension(home))
	template := "const { format } = require('node:util');\nconst { pino } = require('pino');\n\n" + loggerCode + "\nmodule.exports = { logger };\n"
	if isModule(home) {
		template = "import { format } from 'node:util';\nimport { pino } from 'pino';\n\n" + loggerCode + "\nexport { logger };\n"
	}
	d.write(module, written(home, template))
	logger := func(file *syntax.File) string {
		return d.importInto(file, d.specifier(file, module), "logger", "logger")
	}
	plain, _ := d.consoleCalls()
	for _, call := range plain {
		if file := call.File(); isModule(file) != isModule(home) && isModule(home) || home.IsTypeScript() != file.IsTypeScript() ||
			d.owners[path.Dir(file.Path)] != d.dir {
			return leave("%s could not import a logger from beside %s", file.Path, home.Path)
		}
		method := d.consoleMethod(call)
		if method == "log" {
			method = "info"
		}
		d.replace(call.Callee(), logger(call.File())+"."+method)
	}
	if len(plain) == 0 {
		place, err := d.afterHeaders(d.servers()[0])
		if err != nil {
			return err
		}
		d.put(place, written(place.file(), requestLogCode, place.app, logger(place.file())))
	}
	d.needEnv(envKey{name: "LOG_LEVEL", example: "info"})
	return d.needPackage("pino")
}

func scriptExtension(file *syntax.File) string {
	if extension := path.Ext(file.Path); extension != "" {
		return extension
	}
	return ".js"
}
