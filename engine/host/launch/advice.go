package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/host/service"
)

// symptom is a kind of failure that a line of config or a command can mend.
type symptom struct {
	// sign's first group that matched, if any, is handed to advise.
	sign   *regexp.Regexp
	advise func(p *Plan, named string) []string
}

// warning is a line that tells of something which the program got over.
var warning = regexp.MustCompile(`^(?:\S+ ){0,4}\W*(?i:warn|warning|deprecation|notice)\b|\b[A-Z]\w*Warning: |^\s*warnings\.warn\(`)

var symptoms = []symptom{
	{regexp.MustCompile(`(?i)no such table|relation "[^"]+" does not exist|table \S+ (?:doesn't|does not) exist|UndefinedTable`), adviseTables},
	{
		regexp.MustCompile(
			`(?i)(?:ECONNREFUSED|refused|connect call failed|could not connect).{0,120}\b5432\b|\b5432\b.{0,120}(?:refused|failed)|password authentication failed`,
		),
		advisePostgres,
	},
	{
		regexp.MustCompile(
			`(?i)(?:ECONNREFUSED|refused|connecting to|connect call failed).{0,80}\b(27017|6379|3306|5672|9200)\b|\b(27017|6379|3306|5672|9200)\b.{0,80}refused`,
		),
		adviseService,
	},
	{
		regexp.MustCompile(
			`KeyError: '([A-Z][A-Z0-9_]{2,})'|(?i:environment variable|env var\w*)(?: not found)?:? ["'` + "`" + `]?([A-Z][A-Z0-9_]{2,})|` +
				`\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)["'` + "`" + `]? (?:environment variable |setting )?(?:is |was )?(?:required|missing|not set|not defined|not found|must be set|must not be empty)|` +
				`(?i:missing)[^\n]{0,40}?\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)|(?m:^([A-Za-z][A-Za-z0-9_]+)\n\s+Field required)`,
		),
		adviseVariable,
	},
	{regexp.MustCompile(`Cannot find (?:module|package) '([^']+)'`), adviseNodeModule},
	{regexp.MustCompile(`No module named '(\w+)`), advisePythonModule},
	{regexp.MustCompile(`(?m)(?:^|: )([\w.-]+): (?:command )?not found`), adviseProgram},
	{regexp.MustCompile(`the package (\S+) waits for a connection`), adviseDriver},
	{regexp.MustCompile(`Unsupported URL Type "(?:workspace|catalog):`), adviseWorkspace},
	{regexp.MustCompile(`gyp ERR!|NODE_MODULE_VERSION`), adviseAddon},
	{
		regexp.MustCompile(
			`Could not locate the bindings file\. Tried:\s+\S+ .*?(node_modules/\S+)|Cannot find module '[^']*?(node_modules/[^' ]+\.node)'|` +
				`Cannot find module '[^']+\.node'\nRequire stack:\n.*?(node_modules/\S+)`,
		),
		adviseUnbuiltAddon,
	},
	{missingHeader, adviseHeader},
	{regexp.MustCompile(`cannot import name '\w+' from '(?:collections|werkzeug|jinja2|markupsafe|itsdangerous|flask)\b`), advisePins},
	{regexp.MustCompile(`ensurepip is not available`), func(*Plan, string) []string { return []string{"Run `apt install python3-venv`."} }},
}

// Advice says which line of config or which command would help, given the log
// of a failed boot or the error of a route whose environment is not ready.
func (p *Plan) Advice(log string) []string {
	log = withoutWarnings(log)
	var advice []string
	for _, s := range symptoms {
		var names []string
		for _, match := range s.sign.FindAllStringSubmatch(log, -1) {
			names = append(names, cmp.Or(match[1:]...))
		}
		if names != nil {
			advice = append(advice, s.advise(p, strings.Join(distinct(names), " "))...)
		}
	}
	for _, missing := range p.MissingServices() {
		advice = append(advice, missing.Help...)
	}
	if python, ok := p.stack.(*pythonStack); ok && python.lacking != "" {
		advice = append(advice, getPython(python.lacking))
	}
	return distinct(advice)
}

func adviseTables(p *Plan, _ string) []string {
	commands := slices.DeleteFunc(p.stack.setupCommands(), func(command string) bool { return slices.Contains(p.config.Setup, command) })
	if len(commands) == 0 {
		return []string{setting("setup: [COMMAND]", "with the command that creates the app's tables")}
	}
	return []string{setting(fmt.Sprintf("setup: [%q]", commands[0]), "to create the app's tables")}
}

func advisePostgres(p *Plan, _ string) []string { return adviseService(p, "5432") }

var otherServers = map[string]string{"5672": "RabbitMQ", "9200": "Elasticsearch"}

func adviseService(p *Plan, ports string) (advice []string) {
	for port := range strings.FieldsSeq(ports) {
		name := findKind(func(k serviceKind) bool { return port == strconv.Itoa(k.usual[0]) }).name
		switch {
		case name == "" && p.sealed:
			advice = append(
				advice,
				setting(
					"allowHosts: [localhost:"+port+"]",
					"to let the app reach a "+otherServers[port]+" of yours, since Reprobe has no throwaway one",
				),
			)
		case name == "":
			advice = append(
				advice,
				fmt.Sprintf("Start %s on port %s of this machine, or set its address under `env` in .reprobe/config.yaml.", otherServers[port], port),
			)
		case p.sealed:
			// It was supplied, or else is among the missing services.
		case slices.Contains(p.config.Services, name):
			given, _, _ := strings.Cut(handedOver[name], " ")
			advice = append(
				advice,
				fmt.Sprintf(
					"The app did not use the throwaway %s. Have it read %s, or hand that over under its own name: ",
					service.Title(name),
					given,
				)+
					setting(
						`env: { NAME: "${`+given+`}" }`,
						"with the variable that it reads",
					),
			)
		default:
			advice = append(advice, setting("services: ["+name+"]", "for a throwaway "+service.Title(name)))
		}
	}
	return advice
}

func adviseVariable(p *Plan, names string) []string {
	line := "env: { " + strings.Join(strings.Fields(strings.ToUpper(names)), ": VALUE, ") + ": VALUE }"
	advice := []string{setting(line, "with what the app needs there")}
	if !p.options.Isolated && isFile(filepath.Join(p.copy.Source(), "..", ".env")) {
		advice = append(advice, "The folder above has a .env, which is not part of the copy. If the app reads it, run Reprobe on that folder.")
	}
	return advice
}

func adviseWorkspace(*Plan, string) []string {
	return []string{
		"The app is part of a workspace. Run Reprobe on the workspace's top folder. " + setting("dir: FOLDER", "there, if it holds several apps"),
	}
}

func adviseNodeModule(p *Plan, names string) []string {
	name, _, _ := strings.Cut(names, " ")
	switch {
	case strings.HasSuffix(name, ".node"):
		return nil
	case strings.HasPrefix(name, "/") && slices.ContainsFunc(outputFolders, func(dir string) bool { return strings.Contains(name, "/"+dir+"/") }):
		return []string{setting("build: COMMAND", "with the command that makes "+strings.TrimPrefix(name, p.copy.Root()+"/"))}
	case strings.HasPrefix(name, "/") || strings.HasPrefix(name, "."):
		return []string{
			fmt.Sprintf(
				"The app loads %s, which is not among its files: add it, or mend the path (its case counts).",
				strings.TrimPrefix(name, p.copy.Root()+"/"),
			),
		}
	}
	parts := strings.Split(name, "/")
	if name = parts[0]; strings.HasPrefix(name, "@") && len(parts) > 1 {
		name += "/" + parts[1]
	}
	return []string{fmt.Sprintf("If %s is a package, add it to package.json: `npm install %[1]s`.", name)}
}

func advisePythonModule(_ *Plan, names string) []string {
	name, _, _ := strings.Cut(names, " ")
	switch name {
	case "pkg_resources":
		return []string{"Add `setuptools<81` to the app's requirements."}
	case "distutils", "imp", "cgi", "asyncore":
		return []string{setting(`env: { `+versionSetting+`: "3.11" }`, "since newer Pythons have no "+name)}
	}
	return []string{fmt.Sprintf("Add the package that provides %s to the app's requirements.", cmp.Or(packageFor(name), name))}
}

func adviseProgram(_ *Plan, names string) []string {
	name, _, _ := strings.Cut(names, " ")
	return []string{fmt.Sprintf("Add %s to the app's dependencies, or install it on this machine.", name)}
}

func adviseDriver(_ *Plan, names string) []string {
	name, _, _ := strings.Cut(names, " ")
	return []string{fmt.Sprintf("This version of %s is too old for this Node.js: run `npm install %[1]s@latest`.", name)}
}

func adviseAddon(*Plan, string) []string {
	return []string{
		"A native addon was not built. It needs a compiler (`apt install build-essential python3`), and a version that supports this Node.js.",
		setting("install: npm install --ignore-scripts", "if the app runs without that addon"),
	}
}

func advisePins(*Plan, string) []string {
	return []string{
		"A package is newer than the app expects: pin the versions that it works with (`pip freeze > requirements.txt`).",
		setting(`env: { `+versionSetting+`: "3.9" }`, "if it was written for an older Python"),
	}
}
