package repair

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/secret"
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
	regexp.MustCompile(
		`\b((?:AKIA|ASIA)[A-Z0-9]{16}|(?:sk|pk|rk|whsec|gh[pousr]|github_pat|glpat|xox[abprs])[_-][\w-]{10,}|eyJ[\w-]+\.[\w-]+\.[\w-]*)`,
	),
}

// longWord finds what is too long and mixed to be a name.
var longWord = regexp.MustCompile(`[A-Za-z0-9+_=-]{20,}`)

// mask hides secrets from a model, and puts them back into what it writes.
type mask struct {
	// placeholders has an entry for each secret, which is filled in once it was hidden.
	placeholders map[string]string
	// known finds the run's secrets in their other spellings.
	known *secret.Masker
}

func newMask(project *syntax.Project, known []string) mask {
	m := mask{map[string]string{}, secret.NewMasker()}
	m.add(known...)
	m.known.Add(known...)
	for _, file := range project.Files() {
		for text := range file.Root().Find(code.Strings...) {
			if isSecretLiteral(text) {
				literal, _ := text.Literal()
				m.add(literal, strings.Trim(text.Text(), "'\"`"))
			}
		}
	}
	// An error may quote any setting. Short ones such as a port are left out.
	const longSetting = 12
	for name, value := range secret.EnvFiles(project) {
		if namesCredential(name) || len(value) >= longSetting {
			m.add(value)
		}
	}
	return m
}

func (m mask) add(secrets ...string) {
	for _, value := range secrets {
		if _, known := m.placeholders[value]; !known && len(value) >= minSecretLength && !strings.Contains(value, placeholderPrefix) {
			m.placeholders[value] = ""
		}
	}
}

func namesCredential(name string) bool {
	return code.HasWord(name, credentialWords) || code.HasWord(name, "key") && len(code.Words(name)) > 1 || name == "KEY" || name == "KEYS"
}

// isSecretLiteral says whether a string is given to, compared with or signed by something named like a credential.
func isSecretLiteral(text node) bool {
	literal, constant := text.Literal()
	if !constant || text.FieldName() == "key" && !namesCredential(code.Name(code.Target(text.Parent().Parent()))) ||
		code.Index(text.Parent()) == text {
		return false
	}
	call := code.CallTaking(text)
	if call.Argument(0) != text && (code.Named(call, "sign", "verify", "createHmac", "encode", "decode", "compare_digest") || namesCredential(call.Argument(0).Text())) ||
		code.Named(call, "cookieParser", "Fernet", "stripe", "Stripe") ||
		namesCredential(code.Name(call)) {
		return true
	}
	if call.Exists() && !code.Named(call, "Set", "set", "frozenset") && !text.Parent().Is("keyword_argument") ||
		strings.TrimSpace(literal) != literal {
		return false
	}
	for n := text; n.Exists() && !n.IsFunction() && n != code.Statement(n); n = n.Parent() {
		parent := n.Parent()
		other := code.First(parent.Field("name"), parent.Field("left"), parent.Child(0))
		if parent.Is("pair") && namesCredential(code.Key(parent)) ||
			other != n && other.Field("argument") == (node{}) && namesCredential(code.Name(other)) {
			return true
		}
	}
	return false
}

func (m mask) hide(text string) string {
	m.add(m.known.Find(text)...)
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
	for _, value := range secrets {
		if strings.Contains(text, value) {
			m.placeholders[value] = fmt.Sprintf("%s%d__", placeholderPrefix, len(pairs)/2+1)
			pairs = append(pairs, value, m.placeholders[value])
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
	for value, placeholder := range m.placeholders {
		if placeholder != "" {
			text = strings.ReplaceAll(text, placeholder, value)
		}
	}
	return text
}
