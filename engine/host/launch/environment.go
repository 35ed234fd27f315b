package launch

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/host/proc"
	"reprobe/engine/textfile"
)

// inheritedEnv is the part of Reprobe's own environment that the app and its installers get. A sealed
// app has no use for the shell's credentials: it gets what runtimes need, what its source reads and what the config names.
func (p *Plan) inheritedEnv() []string {
	env := proc.Environment(p.options.Isolated)
	if !p.sealed || p.options.Isolated {
		return env
	}
	if p.mentioned == nil {
		p.mentioned = mentionedIn(p.copy.Source())
		p.mentioned.add(strings.Join(slices.Concat(p.config.Setup, []string{p.config.Install, p.config.Build, p.config.Start}), "\n"))
	}
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !proc.RuntimeNeeds(name) && !p.mentioned.has(name)
	})
}

// variableNames holds the words that may name a variable. One that ends in _ is a prefix.
type variableNames map[string]bool

var (
	// settingsReader names the files that can read a variable: code, scripts, manifests and settings.
	settingsReader = regexp.MustCompile(
		`\.([cm]?[jt]sx?|py|sh|json5?|ya?ml|toml|ini|cfg|prisma|env)$|^\.env|^\.\w+(rc|env)$|^(Procfile|Makefile|Pipfile)$|^requirements`,
	)
	lockfile = regexp.MustCompile(`lock\.(json|yaml)$`)
	// typedField is how pydantic's settings and their like read a variable, in any case.
	typedField = regexp.MustCompile(`(?m)^\s+(\w+)\s*:|(?:alias|env|env_prefix)\s*=\s*["'](\w+)`)
)

func mentionedIn(root string) variableNames {
	names := variableNames{}
	_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, file == root:
		case entry.IsDir():
			if matchesAny(entry.Name(), ".*", "node_modules", "__pycache__", "site-packages") || isFile(filepath.Join(file, "pyvenv.cfg")) {
				return fs.SkipDir
			}
		case settingsReader.MatchString(entry.Name()) && !lockfile.MatchString(entry.Name()) && !matchesAny(entry.Name(), ".*ci.yml", ".travis.yml"):
			relative, _ := filepath.Rel(root, file)
			text, _ := textfile.Read(root, filepath.ToSlash(relative))
			names.add(text)
		}
		return nil //nolint:nilerr // What cannot be read is not in the copy either.
	})
	// An installer's own settings may name a registry's token.
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{".npmrc", ".yarnrc.yml"} {
			text, _ := os.ReadFile(filepath.Join(home, name))
			names.add(string(text))
		}
	}
	return names
}

func (names variableNames) add(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		if !names[word] {
			names[strings.Clone(word)] = true
		}
	}
	if strings.Contains(text, "BaseSettings") {
		for _, field := range typedField.FindAllStringSubmatch(text, -1) {
			names[strings.ToUpper(field[1]+field[2])] = true
		}
	}
}

func (names variableNames) has(name string) bool {
	for i, r := range name {
		// A prefix, or the first half of a nested setting such as DATABASE__HOST.
		if r == '_' && i > 0 && (names[name[:i+1]] || strings.HasPrefix(name[i:], "__") && names[name[:i]]) {
			return true
		}
	}
	return names[name]
}
