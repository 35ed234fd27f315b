package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

var (
	plainNodeCommand = regexp.MustCompile(`^node( [\w./=@-]+)+$`)
	// envFileOption stops node when the file is missing, as it is from an image.
	envFileOption = regexp.MustCompile(` --env-file[= ]((?:\S*/)?\.env[\w.]*)`)
	// onlyInstalls matches a RUN whose whole effect lies in the working folder.
	onlyInstalls = regexp.MustCompile(`^(\s*((npm|yarn|pnpm|npx|mkdir|chown)\s[^&;|]*|yarn\s*)(&&|$))+$`)
	viteOutDir   = regexp.MustCompile(`\boutDir\s*:\s*['"](?:\./)?([\w./-]+)['"]`)
)

func (d *draft) newDockerfile() (string, error) {
	if outside := d.needsWorkspace(); outside != "" {
		return "", leave("the app needs %s from outside its folder, so its image must be built from the whole workspace", outside)
	}
	tool := d.installer()
	text := fmt.Sprintf("FROM node:%d AS build\nWORKDIR /app\nCOPY . .\nRUN %s\n", d.nodeLine(), tool.install)
	if d.stack == React {
		return d.staticImage(text, tool)
	}
	start := d.script("start")
	if start == "" || watcher.MatchString(d.expandedScript("start")) {
		return "", leave("there is no start script that an image could run")
	}
	if d.script("build") != "" {
		text += "RUN " + tool.name + " run build\n"
	}
	command := []string{"npm", "start"}
	// Started directly, node gets SIGTERM itself, and needs no development tool.
	direct := plainNodeCommand.MatchString(start) && d.script("prestart") == ""
	if option := envFileOption.FindStringSubmatch(d.expandedScript("start")); option != nil {
		if !direct {
			return "", leave("the start script needs %s, which must stay out of an image", option[1])
		}
		d.assume("The container is given the keys of %s, which stays out of the image.", option[1])
	}
	if direct {
		if command = strings.Fields(envFileOption.ReplaceAllString(start, "")); tool.name == "npm" {
			text += "RUN npm prune --omit=dev\n"
		}
	}
	return text + fmt.Sprintf(
		"\nFROM node:%d-slim\nENV NODE_ENV=production\nWORKDIR /app\nCOPY --from=build --chown=node:node /app ./\nUSER node\nCMD %s\n",
		d.nodeLine(),
		strings.ReplaceAll(quoteJSON(command), `","`, `", "`),
	), nil
}

func (d *draft) staticImage(text string, tool installer) (string, error) {
	sites, err := d.sites()
	if err != nil || len(sites) == 0 || d.script("build") == "" {
		return "", leave("the image needs a build script and an nginx configuration first")
	}
	site, target := sites[0], "/etc/nginx/conf.d/default.conf"
	if site.Parent.Name == "http" {
		target = "/etc/nginx/nginx.conf"
	}
	if d.dir != "." && d.relative(site.File) == site.File {
		return "", leave("%s lies outside the app's folder, from which the image is built", site.File)
	}
	root := "/usr/share/nginx/html"
	if set := site.All("root"); len(set) > 0 {
		root = set[0].Arg(0)
	}
	// Vite writes these into the bundle, so they are arguments of the build.
	var keys []string
	for _, read := range d.code.EnvReads() {
		if strings.HasPrefix(read.Key, "VITE_") && !slices.Contains(keys, read.Key) {
			keys = append(keys, read.Key)
			text += "ARG " + read.Key + "\n"
		}
	}
	return text + fmt.Sprintf("RUN %s run build\n\nFROM nginxinc/nginx-unprivileged:stable-alpine\nCOPY %s %s\nCOPY --from=build %s %s\nUSER 101\n",
		tool.name, d.relative(site.File), target, path.Join("/app", d.outDir()), root), nil
}

func (a *app) outDir() string {
	for _, extension := range []string{"ts", "js", "mts", "mjs"} {
		if file := a.graph.File(a.path("vite.config." + extension)); file != nil {
			for pair := range file.Root().Find("pair") {
				if found := viteOutDir.FindStringSubmatch(pair.Text()); found != nil && pair.Field("key").Key() == "outDir" {
					return found[1]
				}
			}
		}
	}
	return "dist"
}

func (d *draft) existingDockerfile() (*dockerfile, error) {
	file, err := d.dockerfile()
	if err == nil && file == nil {
		err = leave("there is no Dockerfile yet")
	}
	return file, err
}

// lineOffset gives the offset at which a line begins, or the text's length past its end.
func lineOffset(text string, line int) int {
	offset := 0
	for content := range strings.Lines(text) {
		if line--; line == 0 {
			break
		}
		offset += len(content)
	}
	return offset
}

func dropRoot(d *draft, _ []finding) error {
	file, err := d.existingDockerfile()
	if err != nil {
		return err
	}
	final, lines := file.final(), []string{"USER 10001"}
	switch final.image() {
	case "node":
		lines = []string{"USER node"}
	case "nginx":
		lines = []string{"RUN touch /var/run/nginx.pid && chown -R nginx:nginx /var/run/nginx.pid /var/cache/nginx /etc/nginx/conf.d", "USER nginx"}
		d.assume("nginx may bind its port without root, as Docker allows for any port; elsewhere, listen on one above 1023.")
	}
	d.assume("The app writes to no folder of the image that only root may write to.")
	after := final.from
	for _, step := range final.steps {
		if slices.Contains([]string{"run", "copy", "add", "user", "workdir"}, verbOf(step)) {
			after = step
		}
	}
	if text := d.text(file.name); lineOffset(text, after.EndLine+1) < len(text) {
		offset := lineOffset(text, after.EndLine+1)
		d.splice(file.name, offset, offset, strings.Join(lines, "\n")+"\n")
	} else {
		d.appendLines(file.name, lines...)
	}
	return nil
}

func splitStages(d *draft, _ []finding) error {
	file, err := d.existingDockerfile()
	if err != nil {
		return err
	}
	only := file.final()
	for _, step := range only.all("run") {
		command := strings.Join(wordsOf(step), " ")
		if !onlyInstalls.MatchString(command) || d.stack == Express && (strings.Contains(command, " -g") || strings.Contains(command, "global")) {
			return leave("%s:%d changes the image in a way that a later stage may need", file.name, step.StartLine)
		}
	}
	switch {
	case len(file.stages) > 1:
		return leave("it is not plain what the final stage of %s needs from the others", file.name)
	case d.stack == Express:
		return d.addRunningStage(file)
	case path.Dir(file.name) != d.dir || len(only.all("env", "arg")) > 0:
		return leave("%s has settings of its own, which a new one would lose", file.name)
	}
	text, err := d.newDockerfile()
	d.write(file.name, text)
	d.assume("The bundle is served by nginx, on the port that its configuration names, in place of what %s ran before.", file.name)
	return err
}

// addRunningStage ends a one-stage Dockerfile with a stage that has its settings and its working folder alone.
func (d *draft) addRunningStage(file *dockerfile) error {
	only, text := file.final(), d.text(file.name)
	workdirs := only.all("workdir")
	if len(workdirs) != 1 || !path.IsAbs(only.expand(workdirs[0].Next.Value)) {
		return leave("%s does not keep the app in one WORKDIR", file.name)
	}
	workdir := only.expand(workdirs[0].Next.Value)
	for _, step := range only.all("copy", "add") {
		if words := wordsOf(step); len(words) == 0 || path.IsAbs(words[len(words)-1]) && !strings.HasPrefix(words[len(words)-1], workdir) {
			return leave("%s:%d copies to a place outside the WORKDIR", file.name, step.StartLine)
		}
	}
	span := func(step *parser.Node) (int, int) {
		return lineOffset(text, step.StartLine), lineOffset(text, step.EndLine+1)
	}
	from := strings.Join(slices.Concat([]string{"FROM"}, only.from.Flags, wordsOf(only.from)[:1]), " ")
	start, end := span(only.from)
	d.splice(file.name, start, end, from+" AS build\n")
	owner, settings, ending := "", "", ""
	for _, step := range only.steps {
		start, end := span(step)
		line := strings.TrimRight(text[start:end], "\n") + "\n"
		switch verbOf(step) {
		case "arg", "env", "workdir":
			settings += line
		case "user":
			owner, ending = "--chown="+strings.Join(wordsOf(step), "")+" ", ending+line
		case "cmd", "entrypoint", "expose", "healthcheck", "label", "stopsignal", "volume":
			ending += line
			d.splice(file.name, start, end, "")
		}
	}
	d.splice(file.name, len(text), len(text), fmt.Sprintf("\n%s\n%sCOPY --from=build %s%s ./\n%s", from, settings, owner, workdir, ending))
	return nil
}
