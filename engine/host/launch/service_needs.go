package launch

import (
	"cmp"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"reprobe/engine/host/service"
)

// needs is what an app's files say of the services that it wants. It does not change once it is read.
type needs struct {
	// drivers are the services that the app has a package for.
	drivers []string
	// named are the services that a variable gives an address for.
	named []string
	// sources maps the app's code and settings files, from the app's folder, to their text.
	sources map[string]string
	// ports maps each port that the app names for a service to that service.
	ports map[int]string
	// databases maps a service to the first database that is named for it.
	databases map[string]string
	// passwords belong to services. guesses are all else that may be one.
	passwords, guesses []string
	extensions         []string
	replicaSet         string
	sqlite             bool
	// reads gives the variables that the source may take a service's address from.
	reads func() map[string]read
	// initScripts are what Compose hands to each service, from the root.
	initScripts map[string][]string
}

const (
	mostSources   = 3000
	largestSource = 256 << 10
)

var (
	sourceNames = strings.Fields(
		"*.js *.cjs *.mjs *.ts *.mts *.py *.json *.yml *.yaml *.toml *.ini *.cfg *.prisma *.sql *.env .env* .flaskenv env.*",
	)
	otherNames   = strings.Fields("*lock* *.min.js *.test.* *.spec.* test_* *.d.ts tsconfig* swagger* openapi* *compose*.y*ml")
	otherFolders = strings.Fields(
		".* node_modules __pycache__ site-packages venv vendor dist build coverage static public test tests __tests__ e2e doc docs",
	)
)

// walk lists the files under f that could be the app's own.
func (f folder) walk() (files []string) {
	_ = fs.WalkDir(os.DirFS(f.abs()), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || len(files) > 4*mostSources:
			return fs.SkipAll
		case entry.IsDir() && name != "." && (matchesAny(entry.Name(), otherFolders...) || f.sub(name).has("pyvenv.cfg")):
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, name)
		}
		return nil
	})
	return files
}

func readNeeds(app folder, settings []variable) *needs {
	n := &needs{sources: map[string]string{}, ports: map[int]string{}, databases: map[string]string{}, initScripts: map[string][]string{}}
	files := slices.DeleteFunc(app.walk(), func(file string) bool {
		info, err := os.Stat(app.abs(file))
		return err != nil || info.Size() > largestSource || !matchesAny(path.Base(file), sourceNames...) || matchesAny(path.Base(file), otherNames...)
	})
	files = files[:min(len(files), mostSources)]
	for _, file := range files {
		n.sources[file] = app.read(file)
	}
	n.reads = sync.OnceValue(n.findReads)
	n.findDrivers(app)
	for _, v := range settings {
		n.readSetting(v, settings)
		if name, part := n.serviceOf(v, settings); v.value != "" && (part == partURL || part == partHost) {
			n.named = append(n.named, name)
		}
	}
	n.readCompose(app)
	for _, file := range files {
		n.readSource(n.sources[file])
	}
	return n
}

var prismaProvider = regexp.MustCompile(`provider\s*=\s*"(postgresql|postgres|mysql|mongodb|sqlite)"`)

func (n *needs) findDrivers(app folder) {
	var packages []string
	for _, f := range app.upward() {
		m, _ := readManifest(f) // The install tells of a manifest that cannot be read.
		for _, dependency := range m.dependencies() {
			packages = append(packages, dependency.Key)
		}
	}
	listed, _ := readRequirements(app)
	if !listed.declared {
		listed.lines = importedPackages(app)
	}
	for _, line := range listed.lines {
		packages = append(packages, packageName(line))
	}
	for file, text := range n.sources {
		if match := prismaProvider.FindStringSubmatch(text); match != nil && path.Ext(file) == ".prisma" {
			n.drivers, n.sqlite = append(n.drivers, serviceIn(match[1])), n.sqlite || match[1] == "sqlite"
		}
		if path.Ext(file) == ".py" && strings.Contains(text, "smtplib") {
			n.drivers = append(n.drivers, service.SMTP)
		}
		n.sqlite = n.sqlite || strings.Contains(text, "sqlite")
	}
	// Prisma's provider is surer than any package, and a mailbox is the least sure.
	slices.Sort(n.drivers)
	for _, kind := range serviceKinds {
		if slices.ContainsFunc(packages, func(name string) bool { return matchesAny(name, kind.drivers...) }) {
			n.drivers = append(n.drivers, kind.name)
		}
	}
	n.drivers = distinct(n.drivers)
}

func (n *needs) hasDriver(name string) bool { return slices.Contains(n.drivers, name) }

// mainDatabase is the service that a name such as DB_HOST is about, failing any other sign.
func (n *needs) mainDatabase() string {
	if i := slices.IndexFunc(n.drivers, holdsTables); i >= 0 {
		return n.drivers[i]
	}
	return ""
}

var dialectSetting = regexp.MustCompile(`(?i)^(DB|DATABASE|TYPEORM|SQL)_(CONNECTION|DIALECT|TYPE|ENGINE|CLIENT|DRIVER)$`)

// serviceOf gives the service that a variable is about, and which part of its address it holds. Others are the variables beside it.
func (n *needs) serviceOf(v variable, others []variable) (name, part string) {
	if strings.Contains(v.value, "://") || strings.HasPrefix(v.value, "file:") {
		return parseServiceURL(v.value).service, partURL
	}
	if libpqString.MatchString(v.value) {
		return service.Postgres, partURL
	}
	prefix, part := splitSetting(v.name)
	if part == "" || lookAlike.MatchString(prefix) || sqliteFile.MatchString(v.value) {
		return "", ""
	}
	if name = serviceIn(prefix); name != "" || !anyDatabase.MatchString(prefix) {
		return name, part
	}
	for _, other := range others {
		if dialectSetting.MatchString(other.name) && other.value != "" {
			return serviceIn(other.value), part
		}
		if its, itsPart := splitSetting(other.name); its == prefix && itsPart == partPort {
			name = findKind(func(k serviceKind) bool { return other.value == strconv.Itoa(k.usual[0]) }).name
		}
	}
	return cmp.Or(name, n.mainDatabase()), part
}

func (n *needs) readSetting(v variable, others []variable) {
	name, part := n.serviceOf(v, others)
	switch {
	case name == "":
		if passwordName.MatchString(v.name) {
			n.guesses = append(n.guesses, v.value)
		}
	case part == partURL && strings.Contains(v.value, "://"):
		n.readURL(parseServiceURL(v.value))
	case part == partURL || part == partHost:
		_, port, _ := net.SplitHostPort(v.value)
		n.addPort(port, name)
	case part == partPort:
		n.addPort(v.value, name)
	case part == partPassword:
		n.passwords = append(n.passwords, v.value)
	case part == partDatabase:
		n.addDatabase(v.value, name)
	}
}

func (n *needs) readURL(u serviceURL) {
	for host := range strings.SplitSeq(u.hosts, ",") {
		_, port, _ := net.SplitHostPort(host)
		n.addPort(port, u.service)
	}
	n.addDatabase(u.database(), u.service)
	if password := u.password(); !strings.ContainsAny(password, "{}") {
		decoded, _ := url.PathUnescape(password)
		n.passwords = append(n.passwords, password, decoded)
	}
}

func (n *needs) addPort(text, name string) {
	if port, _ := strconv.Atoi(text); port > 0 && port != 80 && port != 443 && name != "" && n.ports[port] == "" {
		n.ports[port] = name
	}
}

var plainName = regexp.MustCompile(`^[\w-]+$`)

func (n *needs) addDatabase(database, name string) {
	if plainName.MatchString(database) && !strings.Contains(database, "test") && n.databases[name] == "" {
		n.databases[name] = database
	}
}

// serviceAt gives the service that the app expects on a port, or with port 0 at a Unix socket.
func (n *needs) serviceAt(host string, port int) string {
	if port == 0 {
		return serviceIn(path.Base(host))
	}
	return cmp.Or(n.ports[port], findKind(func(k serviceKind) bool {
		return slices.Contains(k.usual, port) || slices.Contains(k.others, port) && n.hasDriver(k.name)
	}).name)
}
