package routes

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
)

var normalParam = regexp.MustCompile(`:(\w+)(\?)?|\*`)

// pattern reads Path back, with what Params adds to it.
func (r Route) pattern() pattern {
	var path pattern
	end := 0
	for _, at := range normalParam.FindAllStringSubmatchIndex(r.Path, -1) {
		param := Param{Name: unnamedWildcard, In: InPath, Wildcard: true}
		if at[2] >= 0 {
			param = Param{Name: r.Path[at[2]:at[3]], In: InPath}
		}
		if i := slices.IndexFunc(r.Params, func(p Param) bool { return p.In == InPath && p.Name == param.Name }); i >= 0 {
			param.Type, param.Wildcard = r.Params[i].Type, param.Wildcard || r.Params[i].Wildcard
		}
		param.Optional = at[4] >= 0
		path, end = append(path, piece{text: r.Path[end:at[0]]}, piece{param: &param}), at[1]
	}
	return append(path, piece{text: r.Path[end:]})
}

// Match says whether a URL's path, without its query, fits the route, and gives
// the decoded value of each parameter. A trailing slash makes no difference.
func (r Route) Match(path string) (params map[string]string, ok bool) {
	if r.isUnresolved() {
		return nil, false
	}
	matcher := matcher{values: map[string]string{}}
	pieces := r.pattern()
	for i := range pieces {
		pieces[i].text = unescaped(pieces[i].text)
	}
	// Slashes that were sent encoded must stay so until the segments are cut.
	path = unescaped(strings.NewReplacer("%2F", "%252F", "%2f", "%252F", "%25", "%2525").Replace(path))
	if matcher.fits(pieces, path) {
		return matcher.values, true
	}
	return nil, false
}

type matcher struct {
	values map[string]string
	steps  int
}

// maxMatchSteps bounds the backtracking over several wildcards.
const maxMatchSteps = 100_000

func (m *matcher) fits(pieces pattern, path string) bool {
	if m.steps++; m.steps > maxMatchSteps {
		return false
	}
	if len(pieces) == 1 {
		return strings.TrimSuffix(pieces[0].text, "/") == strings.TrimSuffix(path, "/")
	}
	text, param := pieces[0].text, pieces[1].param
	if rest, ok := strings.CutPrefix(path, text); ok {
		end := len(rest)
		if slash := strings.IndexByte(rest, '/'); slash >= 0 && !param.Wildcard {
			end = slash
		}
		for n := 1; n <= end; n++ {
			if m.fits(pieces[2:], rest[n:]) {
				m.values[param.Name] = unescaped(rest[:n])
				return true
			}
		}
	}
	rest, ok := strings.CutPrefix(path, withoutSeparator(text))
	return ok && param.mayBeAbsent() && m.fits(pieces[2:], rest)
}

func (p *Param) mayBeAbsent() bool { return p.Optional || p.Name == unnamedWildcard }

// withoutSeparator drops the slash or dot that goes when the parameter after it does.
func withoutSeparator(text string) string {
	if strings.HasSuffix(text, "/") || strings.HasSuffix(text, ".") {
		return text[:len(text)-1]
	}
	return text
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// Fill writes the path to request, with the values escaped. It leaves out an
// optional parameter or a * that has no value, and names the others that have none.
func (r Route) Fill(values map[string]string) (path string, missing []string) {
	for _, part := range r.pattern() {
		if part.param == nil {
			path += (&url.URL{Path: unescaped(part.text)}).EscapedPath()
			continue
		}
		switch value := values[part.param.Name]; {
		case value != "" && part.param.Wildcard:
			path += (&url.URL{Path: value}).EscapedPath()
		case value != "":
			path += url.PathEscape(value)
		case part.param.Optional:
			path = withoutSeparator(path)
		case part.param.Name != unnamedWildcard:
			missing = append(missing, part.param.Name)
		}
	}
	return "/" + strings.TrimLeft(path, "/"), missing
}

var namedParam = regexp.MustCompile(`:\w+\??`)

// ForAnyMethod gives the name that a route would have if it took every method.
func ForAnyMethod(name string) string {
	_, path, _ := strings.Cut(name, " ")
	return report.AnyMethod + " " + path
}

// Covers says that one name stands for the other's route, be it by taking every method.
func Covers(name, other string) bool {
	return Shape(name) == Shape(other) || Shape(name) == Shape(ForAnyMethod(other))
}

// Shape is equal for patterns, or names of routes, that differ only in their parameters' names or a last slash.
func Shape(path string) string { return strings.TrimRight(namedParam.ReplaceAllString(path, ":"), "/") }
