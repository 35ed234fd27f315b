package routes

import (
	"regexp"
	"strings"
)

var (
	leadingName   = regexp.MustCompile(`^(?:\w+|"[^"]+")`)
	regexpLiteral = regexp.MustCompile(`^(.*?)/(\^.*|\\/.*)/[dgimsuy]*$`)
	regexpSource  = regexp.MustCompile(`^([^({\[]*?)(\^.*|\\/.*)$`)
)

// parseNodePath reads the dialects of path-to-regexp, find-my-way and Hono.
func parseNodePath(framework, raw string) pattern {
	for _, form := range []*regexp.Regexp{regexpLiteral, regexpSource} {
		// In a bare source, a last "\/" is not a literal's closing slash.
		if match := form.FindStringSubmatch(raw); match != nil && !strings.HasSuffix(match[2], `\`) && !strings.ContainsAny(match[1], `({\`) {
			return append(parseTokens(framework, match[1]), parseRegexp(match[2])...)
		}
	}
	return parseTokens(framework, raw)
}

func parseTokens(framework, rest string) pattern {
	var path pattern
	for rest != "" {
		var part pattern
		switch first := rest[0]; {
		case first == '\\' && len(rest) > 1, strings.HasPrefix(rest, "::"):
			part, rest = pattern{{text: rest[1:2]}}, rest[2:]
		case first == ':' && leadingName.MatchString(rest[1:]), first == '*':
			part, rest = parseParam(framework, rest)
		case first == '{':
			var group string
			group, rest = cutGroup(rest, '{', '}')
			part = optional(parseTokens(framework, group))
		case first == '(':
			var group string
			group, rest = cutGroup(rest, '(', ')')
			if part = parseRegexp("(" + group + ")"); strings.HasPrefix(rest, "?") {
				part = optional(part)
			}
		case first == '?' || first == '$' && len(rest) == 1:
			rest = rest[1:]
		default:
			end := 1 + strings.IndexAny(rest[1:]+":", `\:*{(?$`)
			part, rest = pattern{{text: rest[:end]}}, rest[end:]
		}
		path = append(path, part...)
	}
	return path
}

// parseParam reads :name or *name, with its constraint and its modifier.
func parseParam(framework, text string) (pattern, string) {
	name := leadingName.FindString(text[1:])
	param, rest := &Param{Name: strings.Trim(name, `"`), Wildcard: text[0] == '*'}, text[1+len(name):]
	constraint := ""
	if strings.HasPrefix(rest, "(") {
		constraint, rest = cutGroup(rest, '(', ')')
	} else if framework == "hono" && strings.HasPrefix(rest, "{") {
		constraint, rest = cutGroup(rest, '{', '}')
	}
	param.constrain(constraint)
	if rest != "" && text[0] == ':' && strings.ContainsAny(rest[:1], "?*+") {
		param.Optional, param.Wildcard = rest[0] != '+', param.Wildcard || rest[0] != '?'
		rest = rest[1:]
	}
	return pattern{{param: param}}, rest
}

// cutGroup splits text that begins with a bracket into what the bracket holds and what follows it.
func cutGroup(text string, opening, closing byte) (inside, rest string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return text[1:], ""
}

// optional marks a group's parameters as optional. A group of text alone is left out.
func optional(group pattern) pattern {
	if len(group.params()) == 0 {
		return nil
	}
	for _, part := range group {
		if part.param != nil {
			part.param.Optional = true
		}
	}
	return group
}

// express writes the pattern in Express's syntax, which keeps what is known of its parameters.
func (p pattern) express() string {
	var out strings.Builder
	for _, part := range p {
		switch written := (pattern{part}).String(); {
		case part.param == nil:
			out.WriteString(expressSyntax.ReplaceAllString(written, `\$0`))
		case part.param.Name == unnamedWildcard:
			out.WriteString(written)
		case part.param.Wildcard:
			out.WriteString(strings.Replace(written, part.param.Name, part.param.Name+"(.*)", 1))
		case part.param.Type == "int":
			out.WriteString(strings.Replace(written, part.param.Name, part.param.Name+`(\d+)`, 1))
		default:
			out.WriteString(written)
		}
	}
	return out.String()
}

var expressSyntax = regexp.MustCompile(`[(){}?$]`)
