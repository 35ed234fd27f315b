package routes

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Normalize writes a framework's path as Route.Path does. The frameworks
// "flask", "fastapi" and "django" have their own syntax, and "" is OpenAPI's. Any
// other is read as Express 4 or 5, Fastify, Koa or Hono write it, and there a
// regular expression may stand for the path or follow its prefix.
func Normalize(framework, raw string) string { return parsePath(framework, raw).String() }

// pattern is a path as stretches of text and parameters.
type pattern []piece

// piece is text, or else a parameter.
type piece struct {
	text  string
	param *Param
}

const unnamedWildcard = "*"

var (
	angleParam    = regexp.MustCompile(`<(?:(\w+)(?:\([^)]*\))?:)?\s*(\w+)>`)
	braceParam    = regexp.MustCompile(`\{([^{}:/]+)(?::([^{}]*))?\}`)
	nonWord       = regexp.MustCompile(`\W`)
	formatSuffix  = regexp.MustCompile(`(\\?\.\(\?P<format>[^)]*\)/?\??\$?|<drf_format_suffix\w*:format>)$`)
	repeatedSlash = regexp.MustCompile(`//+`)
)

func parsePath(framework, raw string) pattern {
	switch framework {
	case "flask":
		return parseConverters(raw, angleParam, 2, 1).tidy()
	case "fastapi", "":
		return parseConverters(raw, braceParam, 1, 2).tidy()
	case "django":
		return parseDjango(formatSuffix.ReplaceAllString(raw, "")).tidy()
	}
	return parseNodePath(framework, raw).tidy()
}

// parseConverters reads a syntax in which a parameter has a name and perhaps a converter.
func parseConverters(raw string, syntax *regexp.Regexp, nameGroup, converterGroup int) pattern {
	var path pattern
	texts := syntax.Split(raw, -1)
	for i, match := range syntax.FindAllStringSubmatch(raw, -1) {
		converter := match[converterGroup]
		param := &Param{Name: match[nameGroup], Type: typeNamed(converter), Wildcard: converter == "path"}
		path = append(path, piece{text: texts[i]}, piece{param: param})
	}
	if len(texts) == 0 {
		return nil
	}
	return append(path, piece{text: texts[len(texts)-1]})
}

var djangoConverters = map[string]string{"int": `\d+`, "path": `.+`, "uuid": `[0-9a-f]{8}-[0-9a-f-]+`}

// parseDjango reads path and re_path patterns, joined as include joins them.
func parseDjango(raw string) pattern {
	if !strings.ContainsAny(raw, `^$(\`) {
		return parseConverters(raw, angleParam, 2, 1)
	}
	const namedGroup = "(?P\x00"
	raw = angleParam.ReplaceAllStringFunc(strings.ReplaceAll(raw, "(?P<", namedGroup), func(param string) string {
		match := angleParam.FindStringSubmatch(param)
		return fmt.Sprintf("(?P<%s>%s)", match[2], cmp.Or(djangoConverters[match[1]], `[^/]+`))
	})
	return parseRegexp(strings.ReplaceAll(raw, namedGroup, "(?P<"))
}

// typeNamed maps the name of a converter, an annotation or a schema's type to a Param's Type.
func typeNamed(name string) string {
	switch strings.ToLower(name) {
	case "int", "integer", "bigint", "positiveint", "nonnegativeint", "conint", "strictint":
		return "int"
	case "float", "number", "decimal", "positivefloat", "confloat":
		return "float"
	case "bool", "boolean":
		return "bool"
	case "uuid", "uuid4":
		return "uuid"
	case "date", "datetime", "date-time":
		return "date"
	}
	return ""
}

// tidy gives the path one leading slash, no doubled ones, and a name for each parameter.
func (p pattern) tidy() pattern {
	tidied := pattern{{text: "/"}}
	unnamed := 0
	for _, part := range p {
		last := &tidied[len(tidied)-1]
		switch {
		case part.param == nil && last.param == nil:
			last.text = repeatedSlash.ReplaceAllString(last.text+part.text, "/")
		case part.param == nil && part.text == "":
		case part.param == nil:
			tidied = append(tidied, piece{text: repeatedSlash.ReplaceAllString(part.text, "/")})
		default:
			param := *part.param
			switch param.In = InPath; {
			case param.Name != "":
				param.Name = nonWord.ReplaceAllString(param.Name, "_")
			case param.Wildcard:
				param.Name, param.Optional = unnamedWildcard, false
			default:
				if unnamed++; unnamed == 1 {
					param.Name = "param"
				} else {
					param.Name = fmt.Sprint("param", unnamed)
				}
			}
			tidied = append(tidied, piece{param: &param})
		}
	}
	return tidied
}

func (p pattern) String() string {
	var out strings.Builder
	for _, part := range p {
		switch {
		case part.param == nil:
			out.WriteString(part.text)
		case part.param.Name == unnamedWildcard:
			out.WriteString(unnamedWildcard)
		case part.param.Optional:
			out.WriteString(":" + part.param.Name + "?")
		default:
			out.WriteString(":" + part.param.Name)
		}
	}
	return out.String()
}

func (p pattern) params() []Param {
	var params []Param
	for _, part := range p {
		if part.param != nil {
			params = append(params, *part.param)
		}
	}
	return params
}
