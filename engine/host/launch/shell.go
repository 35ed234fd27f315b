package launch

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is one simple command of a shell script. Its words are as they were typed, quotes and all.
type call struct {
	env   []string
	words []string
}

func (c call) String() string { return strings.Join(slices.Concat(c.env, c.words), " ") }

func (c call) program() string { return path.Base(c.word(0)) }

// word gives the text of a word without its quotes, and "" past the end.
func (c call) word(i int) string {
	if i >= len(c.words) {
		return ""
	}
	return unquote(c.words[i])
}

func unquote(word string) string {
	if last := len(word) - 1; last > 0 && (word[0] == '"' || word[0] == '\'') && word[last] == word[0] {
		if word[0] == '"' {
			return strings.ReplaceAll(word[1:last], `\"`, `"`)
		}
		return word[1:last]
	}
	return word
}

// with gives the call with other words.
func (c call) with(words ...string) call { return call{c.env, words} }

func (c call) plus(words ...string) call { return call{c.env, slices.Concat(c.words, words)} }

// as gives a whole script in the place of the call, under the call's variables.
func (c call) as(script string) string {
	if inner := calls(script); len(inner) == 1 && inner[0].String() == script {
		return call{slices.Concat(c.env, inner[0].env), inner[0].words}.String()
	}
	if len(c.env) > 0 {
		script = "export " + strings.Join(c.env, " ") + "; " + script
	}
	return "( " + script + " )"
}

// without drops options, given as a list with spaces. One that ends in = takes a value.
func (c call) without(options string) call {
	dropped := strings.Fields(options)
	var kept []string
	for i := 0; i < len(c.words); i++ {
		name, _, joined := strings.Cut(c.word(i), "=")
		short := len(name) > 2 && name[0] == '-' && name[1] != '-' && slices.Contains(dropped, name[:2]+"=")
		switch takesValue := slices.Contains(dropped, name+"="); {
		case takesValue && !joined:
			i++
		case !takesValue && !short && !slices.Contains(dropped, name):
			kept = append(kept, c.words[i])
		}
	}
	return c.with(kept...)
}

// option gives the value of the first of these options that the call has.
func (c call) option(names ...string) string {
	for i := range c.words {
		if name, value, joined := strings.Cut(c.words[i], "="); slices.Contains(names, name) {
			if joined {
				return unquote(value)
			}
			return c.word(i + 1)
		}
	}
	return ""
}

// operands are the words after the program that are not options.
func (c call) operands() []string {
	var found []string
	for i := 1; i < len(c.words); i++ {
		if !strings.HasPrefix(c.word(i), "-") {
			found = append(found, c.word(i))
		}
	}
	return found
}

// rewrite puts what change gives in the place of each simple command. A script
// that it cannot parse stays as it is, for the shell to judge.
func rewrite(script string, change func(call) string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	text := func(n syntax.Node) string { return script[n.Pos().Offset():n.End().Offset()] }
	var out strings.Builder
	var done uint
	syntax.Walk(file, func(n syntax.Node) bool {
		expr, ok := n.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 {
			return !ok
		}
		var c call
		for _, assign := range expr.Assigns {
			c.env = append(c.env, text(assign))
		}
		for _, word := range expr.Args {
			c.words = append(c.words, text(word))
		}
		// A redirection between the words would be lost.
		plain := slices.Equal(strings.Fields(c.String()), strings.Fields(text(expr)))
		if changed := change(c); changed != c.String() && plain && expr.Pos().Offset() >= done {
			out.WriteString(script[done:expr.Pos().Offset()] + changed)
			done = expr.End().Offset()
		}
		return false
	})
	return out.String() + script[done:]
}

func calls(script string) []call {
	var found []call
	rewrite(script, func(c call) string {
		found = append(found, c)
		return c.String()
	})
	return found
}

// runs reports whether the script calls one of these programs.
func runs(script string, programs ...string) bool {
	return slices.ContainsFunc(calls(script), func(c call) bool { return slices.Contains(programs, c.program()) })
}

// inTurn joins scripts so that each runs if those before it succeeded.
func inTurn(scripts ...string) string {
	scripts = slices.DeleteFunc(slices.Clone(scripts), func(script string) bool { return script == "" })
	if len(scripts) > 1 {
		for i, script := range scripts {
			scripts[i] = call{}.as(script)
		}
	}
	return strings.Join(scripts, " && ")
}
