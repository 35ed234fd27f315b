package secret

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/secret/scan"
	"reprobe/engine/source/syntax"
	"reprobe/engine/textfile"
)

// AddSource takes in the secrets of the app's env files, settings files and code, and learns which words are the app's own.
func (m *Masker) AddSource(project *syntax.Project) {
	var code, paths []string
	for _, file := range project.Files() {
		code, paths = append(code, string(file.Source)), append(paths, file.Path)
	}
	m.learnNames(code, paths)
	for name, value := range EnvFiles(project) {
		m.addVariable(name, value)
	}
	for i, text := range code {
		for _, found := range scan.File(paths[i], text) {
			m.addLiteral(found.Value, found.Kind == "signing-secret")
		}
		m.addAssigned(text, assignedInCode)
	}
	for _, text := range filesBeside(project, settingsFile) {
		m.addAssigned(text, assignedInSettings)
	}
}

var (
	envFile      = regexp.MustCompile(`^\.env|env$|^env[._-]`)
	settingsFile = regexp.MustCompile(`(?i)(config|settings|secrets?|credentials|compose|default|development|production|local|database)` +
		`[\w.-]*\.(json|ya?ml|toml|ini|cfg)$`)
	envLine = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:=|:[ \t])[ \t]*` +
		"(?:\"((?:[^\"\\\\]|\\\\.)*)\"|'([^']*)'|`([^`]*)`|([^\\r\\n]*?))[ \\t]*(?:[ \\t]#.*)?\\r?$")

	// Each of these has a name in its first group, and the value in one of the others.
	assignedInCode = regexp.MustCompile(
		`([\w-]+)["'\]]*(?:: *\w+)? *(?:[:=,]|[=!]==?|\|\||\?\?|\) or) *(?:"((?:[^"\\]|\\.)+)"|'((?:[^'\\]|\\.)+)')`,
	)
	assignedInSettings = regexp.MustCompile(`([\w-]+)"? *[:=] *(?:"((?:[^"\\]|\\.)+)"|'([^']+)'|([^\s"'{\[$|>]\S*))`)
	mayAssign          = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|salt|://`)
	credentialLast     = regexp.MustCompile(
		`(?i)(password|passwd|passphrase|pwd|(\b|_)pass|secret|token|salt|(api|secret|private|access|signing|encryption|auth)[_-]?key)$`,
	)
)

// EnvFiles gives the variables of the env files that lie beside or above the app's code.
func EnvFiles(project *syntax.Project) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, text := range filesBeside(project, envFile) {
			for _, line := range envLine.FindAllStringSubmatch(text, -1) {
				value := strings.Join(line[2:], "")
				// Loaders differ in what they unescape, and in whether a # without a space begins a comment.
				uncommented, _, _ := strings.Cut(line[5], "#")
				unescaped := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`).Replace(line[2])
				for _, reading := range []string{value, uncommented, unescaped} {
					if reading != "" && !yield(line[1], reading) {
						return
					}
				}
			}
		}
	}
}

// filesBeside reads the files of that name in the folders of the app's code, those above them, and their config folders.
func filesBeside(project *syntax.Project, name *regexp.Regexp) (texts []string) {
	folders := map[string]bool{".": true}
	for _, file := range project.Files() {
		for folder := path.Dir(file.Path); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	read := map[string]bool{}
	for folder := range folders {
		for _, sub := range []string{".", "config", "env", "prisma", "instance"} {
			entries, _ := os.ReadDir(filepath.Join(project.Root(), folder, sub)) // Most are not there.
			for _, entry := range entries {
				if file := path.Join(folder, sub, entry.Name()); name.MatchString(entry.Name()) && !read[file] {
					text, _ := textfile.Read(project.Root(), file) // What cannot be read is not in the copy either.
					texts, read[file] = append(texts, text), true
				}
			}
		}
	}
	return texts
}

// addAssigned takes the literals that are given to a credential's name, in any language.
func (m *Masker) addAssigned(text string, assigned *regexp.Regexp) {
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line, `"':=`) || !mayAssign.MatchString(line) {
			continue
		}
		for _, found := range assigned.FindAllStringSubmatch(line, -1) {
			name, value := found[1], strings.Join(found[2:], "")
			signs := strings.Contains(strings.ToLower(name), "secret")
			if password := passwordInURL.FindStringSubmatch(value); password != nil {
				m.addLiteral(password[1], false)
			} else if credentialLast.MatchString(name) && (signs || !strings.Contains(value, " ")) && !strings.Contains(value, "://") && value[0] != '/' {
				m.addLiteral(value, signs)
				m.addLiteral(strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(value), signs)
			}
		}
	}
}

// addLiteral is wary of a plain word, since code is full of the likes of `token: 'access'`.
func (m *Masker) addLiteral(value string, certain bool) {
	if len(value) < shortest || slices.Contains(everydayWords, strings.ToLower(value)) || isPlain(value) && NamesCredential(value) && !certain ||
		strings.ContainsAny(value[:1], "{<") || strings.Contains(value, "${") {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(value, isPlain(value) && !certain)
}

var namePart = regexp.MustCompile(`[^/]+`)

// learnNames takes in code, and the paths of files or routes, whose words must stay whole.
func (m *Masker) learnNames(code, paths []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.source = append(m.source, code...)
	for _, p := range paths {
		for _, part := range namePart.FindAllString(p, -1) {
			m.names[part], m.names[strings.TrimSuffix(part, path.Ext(part))] = true, true
			for _, word := range nameWord.FindAllString(part, -1) {
				m.names[word] = true
			}
		}
	}
	for value, s := range m.secrets {
		s.common = s.common || s.plain && (m.names[value] || len(code) > 0 && m.usedAsName(value))
	}
}

// usedAsName says that the app's code has the word in a path, or as the name of a member or a function.
func (m *Masker) usedAsName(word string) bool {
	for _, text := range m.source {
		for _, at := range occurrences(text, word) {
			before, after := " "+text[max(at-1, 0):at], text[at+len(word):min(at+len(word)+2, len(text))]+" "
			if last := before[len(before)-1]; !isAlphanumeric(last) && !isAlphanumeric(after[0]) &&
				(last == '/' || last == '.' || continuesName(after)) {
				return true
			}
		}
	}
	return false
}
