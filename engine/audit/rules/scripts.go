package rules

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/launch"
)

var startWithoutWatcher = rule{
	title:       "The start script uses no watcher",
	explanation: "A watcher outlives a crashed app, so the host never restarts it, and it is not installed in production.",
	advice:      "Give package.json a `start` script that runs the built app with node.",
	check:       checkStart,
	fix:         fixStart,
}

var hasBuildScript = rule{
	title:       "There is a build script",
	explanation: "Images, CI and hosts all make the production bundle with `npm run build`.",
	check: func(_ context.Context, a *app) appResult {
		switch {
		case a.manifestErr != nil:
			return cannotTell(a.manifestErr)
		case a.script("build") == "":
			return a.lacks("build script")
		}
		command, _ := a.followedScript("build")
		line := a.manifest.Get("scripts").Get("build").Line
		switch {
		case doesNothing.MatchString(command):
			return fails(inFile(a.manifestPath(), line, "the build script builds nothing"))
		case !bundles.MatchString(command):
			return fails(inFile(a.manifestPath(), line, "the build script runs no bundler that Reprobe knows").inDoubt())
		}
		return appResult{}
	},
	fix: func(d *draft, _ []finding) error { return d.setInManifest("scripts", "build", "vite build") },
}

var (
	watcher = regexp.MustCompile(
		`(?:^|[\s/"'])(nodemon|ts-node-dev|tsnd|node-dev|supervisor|pm2-dev|tsc-watch|babel-watch|tsx\s+watch|--watch(?:-path)?|tsc\s.*-w)(?:$|[\s="'@.])`,
	)
	otherScript    = regexp.MustCompile(`\b(?:npm|yarn|pnpm|bun)(?: run(?:-script)?)?[ :]([\w:.-]+)`)
	severalScripts = regexp.MustCompile(`\b(?:run-p|run-s|npm-run-all2?)\s[^&|;]*`)
	// launcher finds a shell script, or the settings of pm2, which say in their turn what is run.
	launcher    = regexp.MustCompile(`[\w./-]+\.sh\b|[\w./-]*(?:ecosystem|pm2|process)[\w.-]*\.(?:c?js|json|ya?ml)\b`)
	pm2Watches  = regexp.MustCompile(`\bwatch["']?\s*:\s*(?:true|\[|["'])`)
	commentLine = regexp.MustCompile(`(?m)^\s*(?:#|//).*$`)
	hiddenStart = regexp.MustCompile(`(?:^|[&|;]\s*)(?:exec\s+)?(?:"?\$|(?:make|gulp|grunt|turbo|nx|lerna)\s)`)
	doesNothing = regexp.MustCompile(`^(?:\s*(?:echo\b[^&|;]*|true|exit \d+|:)\s*(?:&&|;|$))+$`)
	bundles     = regexp.MustCompile(
		`\b(?:vite|vite-react-ssg|vike|react-router|remix|rsbuild|react-scripts)\b[^&|;]*\bbuild\b|\b(?:webpack|esbuild|rollup|parcel)\b`,
	)
	// watchOnly are options that mean nothing without a watcher.
	watchOnly = regexp.MustCompile(`\s+(?:` + strings.NewReplacer(" ", `\b|`, "=", `[ =]\S+`).Replace(launch.NodemonOptions) + `\b)`)
)

// expandedScript is a script with the other scripts that it runs written out.
func (a *app) expandedScript(name string) string {
	command := a.script(name)
	for range 4 {
		command = otherScript.ReplaceAllStringFunc(command, func(call string) string {
			if inner := a.script(otherScript.FindStringSubmatch(call)[1]); inner != "" && len(command) < 4000 {
				return inner
			}
			return call
		})
	}
	return command
}

// followedScript adds what a script runs through npm-run-all, a shell script or pm2. missing names a file that is not there.
func (a *app) followedScript(name string) (command, missing string) {
	command = a.expandedScript(name)
	for _, pattern := range strings.Fields(strings.Join(severalScripts.FindAllString(command, -1), " ")) {
		for _, script := range a.manifest.Get("scripts").Items {
			if matched, _ := path.Match(strings.Trim(pattern, `"'`), script.Key); matched {
				command += "\n" + a.expandedScript(script.Key)
			}
		}
	}
	for _, file := range launcher.FindAllString(command, -1) {
		text, err := a.files.Text(a.path(file))
		if err != nil {
			missing = file
		}
		command += "\n" + pm2Watches.ReplaceAllString(commentLine.ReplaceAllString(text, ""), " --watch ")
	}
	return command, missing
}

func checkStart(_ context.Context, a *app) appResult {
	switch {
	case a.manifestErr != nil:
		return cannotTell(a.manifestErr)
	case a.script("start") == "":
		return a.lacks("start script")
	}
	command, missing := a.followedScript("start")
	line := a.manifest.Get("scripts").Get("start").Line
	switch found := watcher.FindStringSubmatch(command); {
	case found != nil:
		return fails(inFile(a.manifestPath(), line, "the start script runs a watcher (%s)", found[1]))
	case doesNothing.MatchString(command):
		return fails(inFile(a.manifestPath(), line, "the start script starts nothing"))
	case missing != "" || hiddenStart.MatchString(a.expandedScript("start")):
		return fails(inFile(a.manifestPath(), line, "what the start script runs could not be followed").inDoubt())
	}
	return appResult{}
}

func fixStart(d *draft, _ []finding) error {
	command := d.expandedScript("start")
	if before, after, found := strings.Cut(command, "nodemon"); found {
		command = strings.TrimSuffix(before, "npx ") + "node" + watchOnly.ReplaceAllString(after, "")
	}
	command = strings.NewReplacer("tsx watch", "tsx", " --watch ", " ").Replace(command + " ")
	command = strings.TrimSpace(command)
	if command == "" || command == "node" {
		entry, err := d.onlyEntry()
		if err != nil {
			return err
		}
		command = "node " + entry
	}
	nodeOnTypeScript := slices.Contains(strings.Fields(command), "node") && strings.HasSuffix(command, ".ts") && command != d.script("start")
	if watcher.MatchString(command) || strings.Contains(command, "--exec") || nodeOnTypeScript {
		return leave("it is not plain how this app is built and started without its watcher")
	}
	if old := d.script("start"); old != "" && d.script("dev") == "" {
		if err := d.setInManifest("scripts", "dev", old); err != nil {
			return err
		}
	}
	return d.setInManifest("scripts", "start", command)
}

// onlyEntry gives the one JavaScript file that nothing imports and that leads to a listening server.
func (d *draft) onlyEntry() (string, error) {
	var candidates []string
	for _, call := range d.listenCalls() {
		for file := range d.graph.Needing(call.File()) {
			if file == call.File() && !d.graph.IsImported(file) || !d.graph.IsImported(file) && !isTooling(d.relative(file.Path)) {
				candidates = append(candidates, d.relative(file.Path))
			}
		}
	}
	slices.Sort(candidates)
	switch candidates = slices.Compact(candidates); {
	case len(candidates) == 0:
		return "", leave("no file of the app listens on a port")
	case len(candidates) > 1:
		return "", choice("more than one file could be the one to start", candidates)
	case strings.HasSuffix(path.Ext(candidates[0]), "ts"):
		return "", choice(
			"it is not settled whether the TypeScript is built or run directly",
			[]string{"node on the output of tsc", "tsx " + candidates[0]},
		)
	}
	return candidates[0], nil
}
