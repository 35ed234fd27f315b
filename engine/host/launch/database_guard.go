package launch

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/service"
)

var inlineAssignment = regexp.MustCompile(`\b([A-Za-z_]\w*)=["']?([^\s"']+)`)

// guardDatabases points the app's settings at throwaway services. Without a seal it
// refuses an app that would still reach another database, since booting alone can write to it.
func (p *Plan) guardDatabases() error {
	settings := p.settings()
	for _, v := range settings {
		if p.redirected[v.name] == v.value && v.value != "" {
			continue
		}
		if value := p.redirect(v, settings); value != v.value {
			p.redirected[v.name] = value
			p.setenv(v.name, value)
		}
	}
	p.giveMissingSettings()
	for _, file := range p.dotenvFiles() {
		if err := p.guardDotenv(file); err != nil {
			return err
		}
	}
	owners := p.ownersEnv()
	for _, assigned := range p.Runner.Env {
		name, _, _ := strings.Cut(assigned, "=")
		where := "the environment"
		if _, set := owners[name]; set {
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
	return p.guardDrivers()
}

// guardDotenv also takes out of the copy's file each database setting that the
// run overrides, because some loaders let the file win over the environment.
func (p *Plan) guardDotenv(file string) error {
	top := folder{p.app.root, "."}
	given := top.read(file)
	text := given
	for _, v := range slices.Backward(parseDotenv(given, p.Runner.Getenv)) {
		override := p.Runner.Getenv(v.name)
		if override != "" && override != v.value &&
			(p.redirected[v.name] != "" || databaseName.MatchString(v.name) || databaseHosts(v.name, v.value) != nil) {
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
	if p.sealed || p.redirected[name] == value || p.isOwnAddress(value) {
		return nil
	}
	host := remoteHost(name, value)
	if host == "" {
		if hosts := databaseHosts(name, value); value == "" || hosts == nil || !isThisMachine(withoutPort(hosts[0])) {
			return nil
		}
		return p.refuseLocal(fmt.Sprintf("%s in %s names a database on this machine", name, where))
	}
	if p.config.AllowRemoteDatabase {
		return nil
	}
	var help []string
	if kind, _ := p.wanted.serviceOf(variable{name: name, value: value}, nil); kind != "" && !slices.Contains(p.config.Services, kind) {
		help = append(help, setting("services: ["+kind+"]", "to run it against a throwaway database"))
	}
	return &SetupError{
		Cause: fmt.Sprintf(
			"The app was not started: %s in %s names a database on another machine (%s), and booting alone can write to it.",
			name,
			where,
			host,
		),
		Help: append(help,
			setting("env: { "+name+": VALUE }", "with a database on this machine"),
			setting("allowRemoteDatabase: true", "if the app may use that database")),
	}
}

// guardDrivers refuses an unsealed app that has a database's driver, and no setting through which to give it a throwaway one.
func (p *Plan) guardDrivers() error {
	for _, name := range p.wanted.drivers {
		if !p.sealed && name != service.SMTP && !p.wasWanted(name) && (!isSQL(name) || !p.wanted.sqlite) {
			return p.refuseLocal(
				fmt.Sprintf("it has a driver for %s and takes the address from no variable that Reprobe can set", service.Title(name)),
			)
		}
	}
	return nil
}

func (p *Plan) refuseLocal(reason string) error {
	if p.mayUseLocalData() {
		return nil
	}
	return &SetupError{
		Cause: "The app was not started: this machine cannot seal a run, " + reason + ", and booting alone can write to your data.",
		Help: []string{
			"Run Reprobe where it can seal, such as in its Docker image.",
			setting("network: open", "if the app may use the databases on this machine as they are"),
		},
	}
}
