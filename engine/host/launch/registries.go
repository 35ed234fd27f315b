package launch

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/host/seal"
)

var (
	registrySetting = regexp.MustCompile(`(?i)^((npm_config|yarn|pnpm|corepack|pip|uv|poetry|pipenv)_.*|(https?|all)_proxy|.*_mirror)$`)
	// registryURL takes a URL's scheme, host and port.
	registryURL = regexp.MustCompile(`(?i)\b(https?|socks[45]?[ah]?|ssh|git)://(?:[^/\s"']*@)?(\[[0-9a-f:]+\]|[\w.-]+)(?::(\d+))?`)
	schemePorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418"}

	machineRegistryFiles = []string{
		"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml",
	}
	homeRegistryFiles = []string{
		".npmrc", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml",
		".gitconfig", ".cargo/config.toml",
	}
	appRegistryFiles = []string{
		".npmrc", ".yarnrc", ".yarnrc.yml", "pip.conf", "uv.toml", "requirements.txt", "Pipfile",
		"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Pipfile.lock",
	}
	// packageSource is a line of a manifest that says where packages come from, as against a script's or a home page's.
	packageSource = regexp.MustCompile(`(?im)^\s*"[^"]+":\s*"(git\+\S+|https?://\S+\.(tgz|tar\.gz|git)\b.*)$|` +
		`^.*\b(url|index-url|git)\s*=.*$|^.* @ \S+://.*$`)
	installOption = regexp.MustCompile(`(--registry|--(extra-)?index(-url)?|-i|--find-links|--proxy)[= ]\S+`)
)

// registries says where an install by r may go beyond the usual ports of outside hosts, and where it must not.
func (p *Plan) registries(r *proc.Runner) seal.Registries {
	settings := installOption.FindAllString(p.config.Install, -1)
	files := slices.Clone(machineRegistryFiles)
	for _, assigned := range r.Env {
		name, value, _ := strings.Cut(assigned, "=")
		switch {
		case !registrySetting.MatchString(name):
		case filepath.IsAbs(value) && matchesAny(strings.ToLower(name), "npm_config_*config", "*_config_file"):
			files = append(files, value)
		case strings.HasSuffix(strings.ToLower(name), "proxy") && !strings.Contains(value, "://"):
			settings = append(settings, "http://"+value)
		default:
			settings = append(settings, value)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range homeRegistryFiles {
			files = append(files, filepath.Join(home, name))
		}
	}
	for _, file := range files {
		text, _ := os.ReadFile(file) // Most are not there.
		settings = append(settings, string(text))
	}
	for _, f := range p.app.upward() {
		for _, name := range appRegistryFiles {
			settings = append(settings, f.read(name))
		}
		settings = append(settings, packageSource.FindAllString(f.read("package.json")+"\n"+f.read("pyproject.toml"), -1)...)
	}
	return seal.Registries{Named: hostsNamedIn(settings), Databases: p.databaseServers()}
}

func hostsNamedIn(settings []string) (hosts []string) {
	for _, text := range settings {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); !strings.Contains(line, "://") || line[0] == '#' || line[0] == ';' {
				continue
			}
			for _, match := range registryURL.FindAllStringSubmatch(line, -1) {
				port := cmp.Or(match[3], schemePorts[strings.ToLower(match[1])], "1080")
				if host := net.JoinHostPort(strings.Trim(match[2], "[]"), port); !slices.Contains(hosts, host) {
					hosts = append(hosts, host)
				}
			}
		}
	}
	return hosts
}

// databaseServers are the other machines that the app's settings name for its data. Some are reached over HTTPS.
func (p *Plan) databaseServers() (hosts []string) {
	for _, assigned := range p.Runner.Env {
		name, value, _ := strings.Cut(assigned, "=")
		hosts = append(hosts, remoteHost(name, value))
	}
	for _, file := range p.dotenvFiles() {
		for _, v := range parseDotenv(folder{p.app.root, "."}.read(file), p.Runner.Getenv) {
			hosts = append(hosts, remoteHost(v.name, v.value))
		}
	}
	for i, host := range hosts {
		hosts[i] = strings.ToLower(host)
	}
	return distinct(hosts)
}
