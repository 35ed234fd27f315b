package routes

import (
	"regexp"
	resyntax "regexp/syntax"
	"strings"
)

var (
	lookaround = regexp.MustCompile(`\(\?<?[=!][^()]*\)|\\Z`)
	digitsOnly = regexp.MustCompile(`^\^?\(?(-\?)?((\\d|\[[01]-9\])([+*]|\{[\d,]+\})?)+\)?\$?$`)
	anyText    = regexp.MustCompile(`^\(?(\.?\*|\.\+|\(\?-?s:\.[*+]\??\))\??\)?$`)
	uuidStart  = regexp.MustCompile(`^\^?\[[^]]*\]\{8\}-`)
)

// constrain takes what it can from the regular expression that a parameter must match.
func (p *Param) constrain(expression string) {
	switch {
	case digitsOnly.MatchString(expression):
		p.Type = "int"
	case uuidStart.MatchString(expression):
		p.Type = "uuid"
	case anyText.MatchString(expression):
		p.Wildcard = true
	}
}

// parseRegexp reads a regular expression as a path: what is not fixed text is a parameter.
func parseRegexp(source string) pattern {
	parsed, err := resyntax.Parse(lookaround.ReplaceAllString(source, ""), resyntax.Perl)
	if err != nil {
		fixed := source[:strings.IndexAny(source+"(", `([.*+?|`)]
		return pattern{{text: strings.NewReplacer(`\`, "", "^", "").Replace(fixed)}, {param: &Param{Wildcard: true}}}
	}
	return regexpPieces(parsed)
}

func regexpPieces(re *resyntax.Regexp) pattern {
	switch re.Op {
	case resyntax.OpLiteral:
		if re.Flags&resyntax.FoldCase != 0 {
			return pattern{{text: strings.ToLower(string(re.Rune))}}
		}
		return pattern{{text: string(re.Rune)}}
	case resyntax.OpAnyCharNotNL:
		return pattern{{text: "."}} // a dot that nobody escaped
	case resyntax.OpConcat:
		var path pattern
		for _, sub := range re.Sub {
			for _, part := range regexpPieces(sub) {
				if last := len(path) - 1; last < 0 || path[last].param == nil || part.param == nil || part.param.Name != "" {
					path = append(path, part)
				}
			}
		}
		return path
	case resyntax.OpQuest:
		return optional(regexpPieces(re.Sub[0]))
	case resyntax.OpCapture:
		inner := regexpPieces(re.Sub[0])
		if re.Name == "" && len(inner) > 0 && inner[0].param == nil && (len(inner) == 1 || strings.HasPrefix(inner[0].text, "/")) {
			return inner
		}
		return regexpParam(re.Name, re.Sub[0])
	case resyntax.OpAlternate:
		// Of `(/|$)` and its like, the first way will do.
		if first := regexpPieces(re.Sub[0]); len(first) == 0 || strings.HasPrefix(first[0].text, "/") {
			return first
		}
		return regexpParam("", re)
	case resyntax.OpStar, resyntax.OpPlus, resyntax.OpRepeat, resyntax.OpCharClass, resyntax.OpAnyChar:
		if len(re.Sub) == 1 && re.Sub[0].Op == resyntax.OpLiteral {
			return regexpPieces(re.Sub[0])
		}
		return regexpParam("", re)
	}
	return nil
}

func regexpParam(name string, re *resyntax.Regexp) pattern {
	param := &Param{Name: name}
	param.constrain(re.String())
	return pattern{{param: param}}
}
