package repair

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

const (
	placeholderPrefix = "__SECRET_"
	minSecretLength   = 4
	credentialWords   = "password passwd pass pwd passphrase secret token apikey credential salt dsn bearer authorization private"
)

// secretForms find a secret by its look, in any text. The first group is the secret.
var secretForms = []*regexp.Regexp{
	regexp.MustCompile(`://[^\s/:@'"]*:([^\s@'"]+)@`),
	regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.*?))(?:-----END|$)`),
	regexp.MustCompile(`(?i)\b(?:bearer|basic) ([\w.~+/=-]*\d[\w.~+/=-]*)`),
	regexp.MustCompile(`(?i)(?:password|passwd|pwd|secret|token|api[_-]?key|access[_-]?key)=([^\s&'"(){}$,;]+)(?:[\s&'";]|$)`),
	regexp.MustCompile(`(?i)(?:password|passwd|pwd|secret|token|api[_-]?key)\w*['"]?\s*[:=]\s*['"]([^\s'"]+)['"]`),
	regexp.MustCompile(`(?im)(?://|#).*(?:password|passwd|secret|token|key)(?: is|:) +(\S*\d\S*)`),
	regexp.MustCompile(`\b((?:AKIA|ASIA)[A-Z0-9]{16}|(?:sk|pk|rk|whsec|gh[pousr]|github_pat|glpat|xox[abprs])[_-][\w-]{10,}|eyJ[\w-]+\.[\w-]+\.[\w-]*)`),
}

// longWord finds what is too long and mixed to be a name.
var longWord = regexp.MustCompile(`[A-Za-z0-9+_=-]{20,}`)

// mask hides secrets from a model, and puts them back into what it writes.
type mask struct {
	// placeholders has an entry for each secret, which is filled in once it was hidden.
	placeholders map[string]string
}

func newMask(project *syntax.Project, known []string) mask {
	m := mask{map[string]string{}}
	m.add(known...)
	folders := map[string]bool{".": true}
	for _, file := range project.Files() {
		for folder := path.Dir(file.Path); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
		for text := range file.Root().Find(code.Strings...) {
			if isSecretLiteral(text) {
				literal, _ := text.Literal()
				m.add(literal, strings.Trim(text.Text(), "'\"`"))
			}
		}
	}
	for folder := range folders {
		m.add(envValues(project, folder)...)
	}
	return m
}

func (m mask) add(secrets ...string) {
	for _, secret := range secrets {
		if _, known := m.placeholders[secret]; !known && len(secret) >= minSecretLength && !strings.Contains(secret, placeholderPrefix) {
			m.placeholders[secret] = ""
		}
	}
}

func namesCredential(name string) bool {
	return code.HasWord(name, credentialWords) || code.HasWord(name, "key") && len(code.Words(name)) > 1 || name == "KEY" || name == "KEYS"
}

// isSecretLiteral says whether a string is given to, compared with or signed by something named like a credential.
func isSecretLiteral(text node) bool {
	literal, constant := text.Literal()
	if !constant || text.FieldName() == "key" && !namesCredential(code.Name(code.Target(text.Parent().Parent()))) || code.Index(text.Parent()) == text {
		return false
	}
	call := code.CallTaking(text)
	if call.Argument(0) != text && (code.Named(call, "sign", "verify", "createHmac", "encode", "decode", "compare_digest") || namesCredential(call.Argument(0).Text())) ||
		code.Named(call, "cookieParser", "Fernet", "stripe", "Stripe") || namesCredential(code.Name(call)) {
		return true
	}
	if call.Exists() && !code.Named(call, "Set", "set", "frozenset") && !text.Parent().Is("keyword_argument") || strings.TrimSpace(literal) != literal {
		return false
	}
	for n := text; n.Exists() && !n.IsFunction() && n != code.Statement(n); n = n.Parent() {
		parent := n.Parent()
		other := code.First(parent.Field("name"), parent.Field("left"), parent.Child(0))
		if parent.Is("pair") && namesCredential(code.Key(parent)) || other != n && other.Field("argument") == (node{}) && namesCredential(code.Name(other)) {
			return true
		}
	}
	return false
}

var envLine = regexp.MustCompile(`(?m)^\s*(?:export\s+)?([\w.]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\r\n]*?))\s*(?:\s#.*)?$`)

// envValues are the values in a folder's env files, which an error may quote. Short settings such as a port are left out.
func envValues(project *syntax.Project, folder string) []string {
	const longSetting = 12
	var values []string
	entries, _ := os.ReadDir(filepath.Join(project.Root(), folder))
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".env") && !strings.HasSuffix(name, "env") {
			continue
		}
		content, _ := project.Read(path.Join(folder, entry.Name()))
		for _, match := range envLine.FindAllStringSubmatch(string(content), -1) {
			if value := match[2] + match[3] + match[4]; namesCredential(match[1]) || len(value) >= longSetting {
				values = append(values, value)
			}
		}
	}
	return values
}

func (m mask) hide(text string) string {
	for _, form := range secretForms {
		for _, match := range form.FindAllStringSubmatch(text, -1) {
			m.add(match[1])
		}
	}
	for _, word := range longWord.FindAllString(text, -1) {
		if digits := len(word) - len(strings.Map(withoutDigits, word)); digits >= 3 {
			m.add(word)
		}
	}
	secrets := slices.Sorted(maps.Keys(m.placeholders))
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			m.placeholders[secret] = fmt.Sprintf("%s%d__", placeholderPrefix, len(pairs)/2+1)
			pairs = append(pairs, secret, m.placeholders[secret])
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func withoutDigits(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// restore undoes the last hide.
func (m mask) restore(text string) string {
	for secret, placeholder := range m.placeholders {
		if placeholder != "" {
			text = strings.ReplaceAll(text, placeholder, secret)
		}
	}
	return text
}
