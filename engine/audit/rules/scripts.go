package rules

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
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
	check: func(_ context.Context, a *app) outcome {
		switch {
		case a.manifestErr != nil:
			return cannotTell(a.manifestErr)
		case a.script("build") == "":
			return a.lacks("build script")
		}
		return outcome{}
	},
	fix: func(d *draft, _ []finding) error { return d.setInManifest("scripts", "build", "vite build") },
}

var (
	watcher     = regexp.MustCompile(`(?:^|[\s/"'])(nodemon|ts-node-dev|tsnd|node-dev|supervisor|pm2-dev|tsc-watch|babel-watch|tsx\s+watch|--watch(?:-path)?|tsc\s.*-w)(?:$|[\s="'@.])`)
	otherScript = regexp.MustCompile(`\b(?:npm|yarn|pnpm|bun)(?: run(?:-script)?)?[ :]([\w:.-]+)`)
	// watchOnly are options that mean nothing without a watcher.
	watchOnly = regexp.MustCompile(`\s+(?:(?:--watch|-w|--ignore|-i|--ext|-e|--delay|--config|--signal)[ =]\S+|-L|--legacy-watch|-q|--quiet|--verbose)\b`)
)

// expandedStart is the start script with the other scripts that it runs written out.
func (a *app) expandedStart() string {
	command := a.script("start")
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

func checkStart(_ context.Context, a *app) outcome {
	switch {
	case a.manifestErr != nil:
		return cannotTell(a.manifestErr)
	case a.script("start") == "":
		return a.lacks("start script")
	}
	if found := watcher.FindStringSubmatch(a.expandedStart()); found != nil {
		return fails(inFile(a.manifestPath(), a.manifest.Get("scripts").Get("start").Line, "the start script runs a watcher (%s)", found[1]))
	}
	return outcome{}
}

func fixStart(d *draft, _ []finding) error {
	command := d.expandedStart()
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
		return "", choice("it is not settled whether the TypeScript is built or run directly", []string{"node on the output of tsc", "tsx " + candidates[0]})
	}
	return candidates[0], nil
}
