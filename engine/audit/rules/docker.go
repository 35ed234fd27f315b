package rules

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/folder"
)

var hasDockerfile = rule{
	title:       "There is a Dockerfile",
	explanation: "An image makes the app run the same on every host, and on the next one.",
	advice:      "Add a Dockerfile that builds the app in one stage and runs it in another, as a user other than root.",
	check:       withDockerfile(func(*dockerfile) appResult { return appResult{} }),
	fix: func(d *draft, _ []finding) error {
		text, err := d.newDockerfile()
		if err != nil {
			return err
		}
		return d.create(d.path("Dockerfile"), text)
	},
}

var hasDockerignore = rule{
	title:       "There is a .dockerignore",
	explanation: "Without one, `COPY . .` puts .env, .git and the host's node_modules into the image.",
	check:       checkDockerignore,
	fix: func(d *draft, found []finding) error {
		lines := []string{".git", "**/node_modules", "**/coverage", "**/*.log", "**/.env", "**/.env.*", "!**/.env.example"}
		dir := path.Dir(d.dockerfileName())
		if d.dockerfileName() == "" || path.Base(dir) == "docker" {
			dir = d.dir
		}
		d.appendLines(cmp.Or(found[0].subject, path.Join(dir, ".dockerignore")), lines...)
		return nil
	},
}

func checkDockerignore(_ context.Context, a *app) appResult {
	places := []string{a.path(".dockerignore")}
	if name := a.dockerfileName(); name != "" {
		places = []string{name + ".dockerignore", places[0], path.Join(path.Dir(name), ".dockerignore")}
	}
	at := slices.IndexFunc(places, a.files.Has)
	if at < 0 {
		return a.lacks(".dockerignore")
	}
	text, err := a.files.Text(places[at])
	if err != nil {
		return cannotTell(err)
	}
	for _, name := range []string{".env", ".git", "node_modules", "node_modules/any"} {
		if folder.DockerIgnores(text, name) || folder.DockerIgnores(text, a.path(name)) {
			return appResult{}
		}
	}
	return fails(inFile(places[at], 1, "it leaves out none of .env, .git and node_modules").about(places[at]))
}

var nonRootUser = rule{
	title:       "The Dockerfile's final stage does not run as root",
	explanation: "A flaw in a process that runs as root gives the whole container away.",
	advice:      "End the final stage with a USER other than root, who owns what the app writes to.",
	check:       withDockerfile(checkUser),
	fix:         dropRoot,
}

var multiStage = rule{
	title:       "The Dockerfile builds in one stage and runs in another",
	explanation: "Compilers, caches and build-time secrets then stay out of the image that is deployed.",
	advice:      "Build in a first stage, and COPY --from it only what the final stage needs to run.",
	check:       withDockerfile(checkStages),
	fix:         splitStages,
}

func withDockerfile(check func(*dockerfile) appResult) func(context.Context, *app) appResult {
	return func(_ context.Context, a *app) appResult {
		file, err := a.dockerfile()
		switch {
		case err != nil:
			return cannotTell(err)
		case file == nil:
			return a.lacks("Dockerfile")
		}
		return check(file)
	}
}

var unprivilegedImage = regexp.MustCompile(`unprivileged|nonroot|rootless|(^|/)(chainguard/(node|nginx|static)|bitnami/(nginx|express))([:@]|$)`)

func checkUser(file *dockerfile) appResult {
	final := file.final()
	users := final.all("user")
	if len(users) == 0 {
		if unprivilegedImage.MatchString(final.root().base) {
			return appResult{}
		}
		return fails(inFile(file.name, final.from.StartLine, "the final stage names no USER, so it runs as root"))
	}
	last := users[len(users)-1]
	switch user, _, _ := strings.Cut(final.expand(strings.Join(wordsOf(last), "")), ":"); {
	case user == "root" || strings.Trim(user, "0") == "":
		return fails(inFile(file.name, last.StartLine, "the final stage runs as root"))
	case strings.Contains(user, "$"):
		return fails(inFile(file.name, last.StartLine, "the user is a variable without a default, so it is root unless the build sets it"))
	}
	return appResult{}
}

var copiedFrom = regexp.MustCompile(`\bfrom=([^,\s]+)`)

func checkStages(file *dockerfile) appResult {
	final := file.final()
	for _, step := range final.all("copy", "run") {
		if slices.ContainsFunc(step.Flags, func(flag string) bool {
			source := copiedFrom.FindStringSubmatch(flag)
			return source != nil && file.named(final.expand(source[1])) != nil
		}) {
			return appResult{}
		}
	}
	return fails(inFile(file.name, final.from.StartLine, "the final stage copies nothing from an earlier one"))
}
