package value

import (
	"net/url"
	"regexp"
	"strings"
)

// placeholder is a parameter as Express, OpenAPI or Flask writes it. A colon
// inside a word, as in /jobs:batch, is no parameter.
var placeholder = regexp.MustCompile(`\B:([A-Za-z_]\w*)|\{([^{}:/]+)(?::[^{}/]*)?\}|<(?:\w+:)?(\w+)>`)

var neverEscaped = regexp.MustCompile(`^[\w/.-]*`)

// Template is a route's path, with its parameters.
type Template struct {
	// Names are the parameters, in order.
	Names []string
	// literals stand before, between and after the parameters.
	literals []string
	pattern  *regexp.Regexp
	// prefix begins every path that fits, however it is escaped.
	prefix string
}

// ParseTemplate takes parameters written :name, {name} or <name>.
func ParseTemplate(path string) Template {
	t := Template{literals: placeholder.Split(strings.ToValidUTF8(path, ""), -1)}
	for _, match := range placeholder.FindAllStringSubmatch(strings.ToValidUTF8(path, ""), -1) {
		t.Names = append(t.Names, match[1]+match[2]+match[3])
	}
	if len(t.literals) == len(t.Names) {
		t.literals = append([]string{""}, t.literals...)
	}
	quoted := make([]string, len(t.literals))
	for i, literal := range t.literals {
		quoted[i] = regexp.QuoteMeta(escapePath(literal))
	}
	t.pattern = regexp.MustCompile("^" + strings.TrimSuffix(strings.Join(quoted, "([^/]+)"), "/") + "/?$")
	t.prefix = strings.TrimSuffix(neverEscaped.FindString(t.literals[0]), "/")
	return t
}

func escapePath(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return (&url.URL{Path: plain, RawPath: path}).EscapedPath()
	}
	return (&url.URL{Path: path}).EscapedPath()
}

// Shape is the same for two templates that differ only in the names of their
// parameters, or in a slash at the end.
func (t Template) Shape() string { return strings.TrimSuffix(strings.Join(t.literals, ":"), "/") }

// MayMatch rules most targets out, at a fraction of the cost of parsing one.
func (t Template) MayMatch(target string) bool { return strings.HasPrefix(target, t.prefix) }

// Match gives the parameters of an escaped path that fits.
func (t Template) Match(path string) (map[string]string, bool) {
	match := t.pattern.FindStringSubmatch(path)
	if match == nil {
		return nil, false
	}
	params := map[string]string{}
	for i, name := range t.Names {
		params[name], _ = url.PathUnescape(match[i+1]) // The path came escaped.
	}
	return params, true
}

// Fill gives the escaped path. A parameter without a value is written :name.
func (t Template) Fill(params map[string]string) (path string, complete bool) {
	path, complete = escapePath(t.literals[0]), true
	for i, name := range t.Names {
		if given, ok := params[name]; ok {
			path += url.PathEscape(given)
		} else {
			path, complete = path+":"+name, false
		}
		path += escapePath(t.literals[i+1])
	}
	return path, complete
}
