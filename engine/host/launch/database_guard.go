package launch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var inlineAssignment = regexp.MustCompile(`\b([A-Za-z_]\w*)=["']?([^\s"']+)`)

// guardDatabases refuses an app whose settings name a database on another
// machine, since booting alone can write to it.
func (p *Plan) guardDatabases() error {
	for _, file := range p.dotenvFiles() {
		if err := p.guardDotenv(file); err != nil {
			return err
		}
	}
	for _, assigned := range p.Runner.Env {
		name, _, _ := strings.Cut(assigned, "=")
		where := "the environment"
		if _, set := p.ownersEnv()[name]; set {
			where = "the config"
		}
		if err := p.guardVariable(name, p.Runner.Getenv(name), where); err != nil {
			return err
		}
	}
	for _, match := range inlineAssignment.FindAllStringSubmatch(p.allCommands(), -1) {
		if err := p.guardVariable(match[1], match[2], "the command that runs the app"); err != nil {
			return err
		}
	}
	return nil
}

// guardDotenv also takes out of the copy's file each database setting that the
// run overrides, because some loaders let the file win over the environment.
func (p *Plan) guardDotenv(file string) error {
	top := folder{p.app.root, "."}
	given := top.read(file)
	text := given
	for _, v := range slices.Backward(parseDotenv(given, p.Runner.Getenv)) {
		if p.postgres != nil {
			p.redirectToPostgres(v)
		}
		override := p.Runner.Getenv(v.name)
		if override != "" && override != v.value && (databaseName.MatchString(v.name) || databaseHosts(v.name, v.value) != nil) {
			text = text[:v.start] + v.name + "='" + override + "'" + text[v.end:]
			continue
		}
		where := fmt.Sprintf("%s:%d", file, 1+strings.Count(given[:v.start], "\n"))
		if p.example != "" && file == path.Join(path.Dir(p.example), ".env") {
			where = p.example + strings.TrimPrefix(where, file)
		}
		if err := p.guardVariable(v.name, v.value, where); err != nil {
			return err
		}
	}
	if text == given {
		return nil
	}
	if err := top.write(file, text); err != nil {
		return fmt.Errorf("write %s in the copy: %w", file, err)
	}
	return nil
}

func (p *Plan) guardVariable(name, value, where string) error {
	host := remoteHost(name, value)
	if host == "" || p.config.AllowRemoteDatabase {
		return nil
	}
	var help []string
	if p.postgres == nil && isPostgres(name, value) {
		help = append(help, setting("services: [postgres]", "to run it against a throwaway database"))
	}
	return &Obstacle{
		Cause: fmt.Sprintf("The app was not started: %s in %s names a database on another machine (%s), and booting alone can write to it.", name, where, host),
		Help: append(help,
			setting("env: { "+name+": VALUE }", "with a database on this machine"),
			setting("allowRemoteDatabase: true", "if the app may use that database")),
	}
}
