package repro

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reprobe/engine/scenario"
)

// template is text with gaps that the script fills. Nothing else lets a crash's text into the script, and all of it is quoted.
type template []piece

// piece is literal text, or a command that prints some.
type piece struct{ literal, command string }

func literal(text string) template { return template{{literal: text}} }

// encoding is how literal text is escaped, and the helper's name for how a value is.
type encoding struct {
	escape func(string) string
	name   string
}

func asItIs(text string) string { return text }

var (
	asText   = encoding{asItIs, "text"}
	asLink   = encoding{asItIs, "link"}
	asPath   = encoding{asItIs, "path"}
	asQuery  = encoding{asItIs, "query"}
	asForm   = encoding{url.QueryEscape, "query"}
	asString = encoding{func(text string) string { quoted := toJSON(text); return quoted[1 : len(quoted)-1] }, "string"}
)

var (
	placeholder = regexp.MustCompile(`\{\{[\w.-]+\}\}`)
	gap         = regexp.MustCompile(placeholder.String() + `|\*\*\*+`)
	notInName   = regexp.MustCompile(`[^A-Z0-9]+`)
)

// text fills placeholders, and takes each masked value from a variable that is named after its place.
func (w *writer) text(text string, in encoding, place string) (t template) {
	at, masked := 0, 0
	for _, found := range gap.FindAllStringIndex(text, -1) {
		name := strings.Trim(text[found[0]:found[1]], "{}")
		switch {
		case name == "***":
			masked++
			name = w.maskedVariable(place+strings.Repeat(".next", masked-1), text)
		case name[0] == '*':
			continue
		}
		t = append(t, piece{literal: in.escape(text[at:found[0]])}, piece{command: "value " + quote(name) + " " + in.name})
		at = found[1]
	}
	return append(t, piece{literal: in.escape(text[at:])})
}

func variableFor(place string) string {
	return "REPRO_" + strings.Trim(notInName.ReplaceAllString(strings.ToUpper(place), "_"), "_")
}

func (w *writer) maskedVariable(place, shown string) string {
	name := variableFor(place)
	if !slices.Contains(w.required, name) {
		w.required, w.variables[name] = append(w.required, name), fmt.Sprintf("the secret that is masked in %s: %s", place, shown)
	}
	return name
}

// json gives a string that is only a placeholder its value's type.
func (w *writer) json(value any, place string) template {
	owner, _, _ := strings.Cut(place, ".")
	var members []template
	switch value := value.(type) {
	case string:
		if value != "" && placeholder.FindString(value) == value {
			return w.text(value, encoding{asItIs, "json"}, place)
		}
		return slices.Concat(literal(`"`), w.text(value, asString, place), literal(`"`))
	case []any:
		for _, item := range value {
			members = append(members, w.json(item, place))
		}
		return enclosed("[", members, "]")
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			members = append(members, append(literal(toJSON(key)+":"), w.json(value[key], owner+"."+key)...))
		}
		return enclosed("{", members, "}")
	}
	return literal(scenario.Text(value))
}

func enclosed(open string, members []template, shut string) template {
	t := literal(open)
	for i, member := range members {
		if i > 0 {
			t = append(t, piece{literal: ","})
		}
		t = append(t, member...)
	}
	return append(t, piece{literal: shut})
}

func toJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is text, or a list of keys.
	return strings.TrimSuffix(text.String(), "\n")
}

// joined has no empty piece, and no two literals in a row.
func (t template) joined() (joined template) {
	for _, p := range t {
		if last := len(joined) - 1; p.command == "" && last >= 0 && joined[last].command == "" {
			joined[last].literal += p.literal
		} else if p != (piece{}) {
			joined = append(joined, p)
		}
	}
	return joined
}

// word is the template as one argument.
func (t template) word() string {
	word := ""
	for _, p := range t.joined() {
		if p.command != "" {
			word += `"$(` + p.command + `)"`
		} else {
			word += quote(p.literal)
		}
	}
	if word == "" {
		return "''"
	}
	return word
}

// commands print the template, with any bytes.
func (t template) commands() string {
	var commands []string
	for _, p := range t.joined() {
		switch {
		case p.command != "":
			commands = append(commands, p.command)
		case isPrintable(p.literal):
			commands = append(commands, "text "+quote(p.literal))
		default:
			commands = append(commands, "bytes "+inOctal(p.literal))
		}
	}
	if len(commands) == 1 {
		return commands[0]
	}
	return "{ " + strings.Join(commands, "; ") + "; }"
}

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

// quote makes one word of any text, and keeps the script itself printable.
func quote(text string) string {
	switch {
	case bareWord.MatchString(text):
		return text
	case !isPrintable(text):
		return `"$(bytes ` + inOctal(text) + `)"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// inOctal is a quoted argument for printf's %b.
func inOctal(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '\r':
			escaped.WriteString(`\r`)
		case c == '\n':
			escaped.WriteString(`\n`)
		case c < ' ' || c > '~' || c == '\\' || c == '\'':
			fmt.Fprintf(&escaped, `\0%03o`, c)
		default:
			escaped.WriteByte(c)
		}
	}
	return "'" + escaped.String() + "'"
}
