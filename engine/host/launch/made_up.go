package launch

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/host/proc"
)

var (
	// signingSetting is one that only the app itself has to agree with, and without which no login works.
	signingSetting = regexp.MustCompile(
		`^((\w+_)?(JWT|SESSION|COOKIE|CSRF|TOKEN|REFRESH|SIGNING)_(\w+_)?SECRET(_KEY)?|((APP|FLASK|DJANGO|NEXTAUTH)_)?SECRET(_KEY)?|` +
			`JWT_(KEY|ALGORITHM)|ALGORITHM|(JWT|\w+_TOKEN)_\w*(EXPIR|LIFETIME)\w*|(BCRYPT_)?SALT_ROUNDS)$`,
	)
	variableWord = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}\b`)
	// refusedField is how pydantic names a setting.
	refusedField = regexp.MustCompile(`(?m)^(\w+)\n\s+(?:[Ff]ield required|Input should|String should|Value error|ensure this|value is not)`)
	complaint    = regexp.MustCompile(`(?i)requir|missing|must|should|invalid|expected|undefined|NoneType|\bempty|too short|at least|` +
		`KeyError|constraints|not (set|found|defined|provided|configured)|provide|environment variable|\bsecret\b|api.?key`)
	brokenCode  = regexp.MustCompile(`Cannot find (module|package)|No module named|SyntaxError|ImportError|error TS\d`)
	standIn     = regexp.MustCompile(`(?i)^(your|my|some|xxx|todo|\.\.\.|\*\*\*)|change|replace|here$`)
	placeInCode = regexp.MustCompile(`^([^\n:"]+)(?::|", line )(\d+)`)
)

// makeUpSecrets does not wait for a failure, which would come only with the first login.
func (p *Plan) makeUpSecrets() error {
	optional := p.wanted.variablesRead()
	names := slices.Sorted(maps.Keys(optional))
	for _, v := range p.dotenvVariables() {
		names = append(names, v.name)
	}
	_, err := p.makeUp(p.unset(slices.DeleteFunc(names, func(name string) bool { return optional[name] || !signingSetting.MatchString(name) })), "")
	return err
}

// makeUpNamed gives a value to the variables that an error names.
func (p *Plan) makeUpNamed(_ context.Context, failure string) (bool, error) {
	if brokenCode.MatchString(failure) {
		return false, nil
	}
	optional := p.wanted.variablesRead()
	var wanted, refused []string
	for _, name := range distinct(variableWord.FindAllString(failure, -1)) {
		hasDefault, isRead := optional[name]
		complained := complaint.MatchString(saidOf(name, failure)) && (isRead || p.wanted.rulesFor(name) != "")
		if complained {
			refused = append(refused, name)
		}
		if complained || isRead && !hasDefault {
			wanted = append(wanted, name)
		}
	}
	for _, match := range refusedField.FindAllStringSubmatch(failure, -1) {
		name := strings.ToUpper(p.wanted.prefixOf(match[1]) + match[1])
		wanted, refused = append(wanted, name), append(refused, name)
	}
	if made, err := p.makeUp(p.unset(wanted), failure); made || err != nil {
		return made, err
	}
	return p.makeUp(slices.DeleteFunc(refused, func(name string) bool { return !p.isStandIn(name) }), failure)
}

// makeUpUnnamed is for an error that names no variable, as a library's does. It takes those
// that are read where the error arose, or else the credentials that the .env leaves blank.
func (p *Plan) makeUpUnnamed(_ context.Context, failure string) (bool, error) {
	if brokenCode.MatchString(failure) || !complaint.MatchString(failure) {
		return false, nil
	}
	optional := p.wanted.variablesRead()
	var near, blank []string
	for _, place := range strings.Split(failure, p.app.abs()+"/")[1:] {
		if match := placeInCode.FindStringSubmatch(place); match != nil {
			const before, after = 6, 8
			lines := strings.Split(p.wanted.sources[match[1]], "\n")
			line, _ := strconv.Atoi(match[2])
			line = min(line, len(lines))
			for _, read := range variableRead.FindAllStringSubmatch(strings.Join(lines[max(0, line-before):min(len(lines), line+after)], "\n"), -1) {
				if !optional[read[2]] {
					near = append(near, read[2])
				}
			}
		}
	}
	if made, err := p.makeUp(p.unset(near), failure); made || err != nil {
		return made, err
	}
	if slices.ContainsFunc(p.madeUp, func(name string) bool { return strings.Contains(failure, name) }) {
		return false, nil
	}
	for _, v := range p.dotenvVariables() {
		if secretName.MatchString(v.name) && !optional[v.name] {
			blank = append(blank, v.name)
		}
	}
	return p.makeUp(p.unset(blank), failure)
}

func (p *Plan) valueOf(name string) string {
	settings := p.settings()
	if i := slices.IndexFunc(settings, func(v variable) bool { return v.name == name }); i >= 0 {
		return settings[i].value
	}
	return ""
}

func (p *Plan) unset(names []string) []string {
	return slices.DeleteFunc(distinct(names), func(name string) bool {
		value := p.valueOf(name)
		return value != "" && placeholder.FindString(value) != value
	})
}

// isStandIn tells a value that is nobody's choice: one that was made up, or an example's secret.
func (p *Plan) isStandIn(name string) bool {
	value := p.valueOf(name)
	inExample := slices.ContainsFunc(parseDotenv(folder{p.app.root, "."}.read(p.example), p.Runner.Getenv), func(v variable) bool {
		return v.name == name && v.value == value
	})
	return slices.Contains(p.madeUp, name) || inExample && (secretName.MatchString(name) || standIn.MatchString(value))
}

// makeUp reports whether any of the variables got a new value.
func (p *Plan) makeUp(names []string, failure string) (bool, error) {
	var made []string
	owners := p.ownersEnv()
	for _, name := range distinct(names) {
		if _, isOwners := owners[name]; isOwners || slices.Contains(ownedByRun, name) ||
			proc.RuntimeNeeds(name) && name != "NODE_ENV" && name != "DEBUG" {
			continue
		}
		if value := p.valueToMakeUp(name, failure); value != "" && value != p.valueOf(name) {
			p.redirected[name] = value
			p.setenv(name, value)
			made = append(made, name)
		}
	}
	if len(made) == 0 {
		return false, nil
	}
	p.madeUp = distinct(append(p.madeUp, made...))
	const note = "These settings had no value that the app would take, so the copy got made-up ones: "
	p.Notes = slices.DeleteFunc(p.Notes, func(old string) bool { return strings.HasPrefix(old, note) })
	p.notef("%s%s. Set real ones under `env` in .reprobe/config.yaml.", note, strings.Join(p.madeUp, ", "))
	// This also writes them into the copy's .env, for loaders that let the file win.
	return true, p.guardDatabases()
}

// valueToMakeUp never invents the address of a service, which could be that of the user's own.
func (p *Plan) valueToMakeUp(name, failure string) string {
	kind, part := p.wanted.serviceOf(variable{name: name}, p.settings())
	switch prefix, _ := splitSetting(name); {
	case kind != "" && p.sealed:
		return p.valueFor(kind, part)
	case kind != "":
		return ""
	case part == partURL && anyDatabase.MatchString(prefix) && p.Language == languagePython:
		return "sqlite:///made-up.db"
	}
	field := strings.TrimPrefix(name, strings.ToUpper(p.wanted.prefixOf("")))
	return madeUpValue(name, p.wanted.rulesFor(field)+"\n"+saidOf(field, failure), p.wanted.mentions("Fernet("))
}
