package routes

import (
	"strconv"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// The facts that a listener can test about a request.
type (
	methodIs string
	// pathIs holds a path in Express's syntax, from which skipped bytes at the front were cut before it was compared.
	pathIs struct {
		path    eval.Text
		skipped int
	}
	pathStarts string
	pathEnds   string
	// segmentIs counts from 1. Empty text says only that the segment is there.
	segmentIs struct {
		index int
		text  string
	}
	segmentCount int
)

// inert is embedded by a stand-in that has no properties or no methods.
type inert struct{}

func (inert) Get(string) eval.Value              { return nil }
func (inert) Call(string, *eval.Call) eval.Value { return nil }

// methodText stands in for req.method.
type methodText struct{ finder *finder }

func (methodText) Get(string) eval.Value { return nil }

func (m methodText) Call(method string, _ *eval.Call) eval.Value {
	if method == "toUpperCase" || method == "toLowerCase" {
		return m
	}
	return nil
}

func (methodText) Equals(other eval.Value) eval.Value {
	if method, known := eval.StringOf(other); known && verbOf(strings.ToLower(method)) != "" {
		return eval.When(methodIs(strings.ToUpper(method)))
	}
	return nil
}

func (m methodText) Join(other eval.Value, after bool) eval.Value {
	if text, ok := other.(eval.Text); ok && text.S == "" {
		return m
	} else if !after {
		return nil
	}
	return requestLine{finder: m.finder}
}

// requestLine stands in for the method and the path in one text, such as a table's key.
type requestLine struct {
	inert
	finder *finder
}

func (l requestLine) Join(eval.Value, bool) eval.Value { return l }

func (l requestLine) Equals(other eval.Value) eval.Value {
	line, _ := eval.StringOf(other)
	method, path, found := strings.Cut(line, "/")
	if method = strings.Trim(method, " :|_-"); !found || verbOf(strings.ToLower(method)) == "" {
		return nil
	}
	l.finder.machine.Progress()
	return eval.When(methodIs(strings.ToUpper(method)), pathIs{path: eval.Text{S: "/" + path}})
}

// urlText stands in for req.url or its pathname, less some bytes at the front.
type urlText struct {
	finder  *finder
	skipped int
}

func (urlText) Get(string) eval.Value { return nil }

func (u urlText) Join(eval.Value, bool) eval.Value { return u }

func (u urlText) Equals(other eval.Value) eval.Value {
	if other == (eval.Nothing{}) {
		return nil
	}
	path := eval.TextOf(other, syntax.Node{})
	path.S, _, _ = strings.Cut(path.S, "?")
	u.finder.machine.Progress()
	return eval.When(pathIs{path, u.skipped})
}

func (u urlText) Call(method string, c *eval.Call) eval.Value {
	text, isText := eval.StringOf(c.Arg(0))
	source, isRegexp := c.Arg(0).(eval.Regexp)
	switch {
	case method == "match" && isRegexp:
		u.finder.machine.Progress()
		fixed, _, _ := strings.Cut(string(source), `(\?`)
		return urlMatch{finder: u.finder, fact: pathIs{eval.Text{S: parseRegexp(strings.Split(fixed, `(?:\?`)[0]).tidy().express()}, u.skipped}}
	case method == "startsWith" && isText && u.skipped == 0, method == "includes" && strings.HasPrefix(text, "/") && len(text) > 1:
		return eval.When(pathStarts(text))
	case method == "indexOf" && isText:
		return position{start: pathStarts(text)}
	case method == "endsWith" && isText:
		return eval.When(pathEnds(text))
	case method == "split" && text == "?":
		return &eval.List{Items: []eval.Value{u, &bag{u.finder, InQuery}}}
	case method == "split" && text == "/" && u.skipped <= 1:
		return segments{u.finder, u.skipped}
	case method == "replace" && isRegexp && strings.HasPrefix(string(source), `^\/`) && !strings.ContainsAny(string(source), "aeiouv"):
		return urlText{u.finder, 1}
	case method == "replace" && isText && c.Arg(1) == eval.Text{}:
		return urlText{u.finder, u.skipped + len(text)}
	case method == "slice", method == "substring", method == "substr":
		if from, ok := c.Arg(0).(eval.Number); ok && from >= 0 && from < 1000 {
			return urlText{u.finder, u.skipped + int(from)}
		}
	case method == "replace", method == "toLowerCase", method == "trim", method == "toString":
		return u
	}
	return nil
}

// position stands in for where some text is in the path.
type position struct {
	inert
	start pathStarts
}

func (p position) Equals(other eval.Value) eval.Value {
	if other == eval.Number(0) {
		return eval.When(p.start)
	}
	return nil
}

// urlMatch stands in for the result of matching the path with a regular expression.
type urlMatch struct {
	inert
	finder *finder
	fact   pathIs
}

func (m urlMatch) Condition() *eval.Condition { return eval.When(m.fact) }

func (m urlMatch) Get(name string) eval.Value {
	if group, err := strconv.Atoi(name); err == nil && group > 0 {
		return m.finder.note(&input{Param: Param{In: InPath}, group: group})
	} else if name == "groups" {
		return &bag{m.finder, InPath}
	}
	return nil
}

// segments stands in for the path split at its slashes. Its first item is the
// path's segment of that number, where 0 is the emptiness before the first slash.
type segments struct {
	finder *finder
	first  int
}

func (s segments) Get(name string) eval.Value {
	if i, err := strconv.Atoi(name); err == nil && s.first+i > 0 && s.first+i < maxSegments {
		return segment{s.finder.note(&input{Param: Param{In: InPath}, segment: s.first + i})}
	} else if name == "length" {
		return segmentsLength{first: s.first}
	}
	return nil
}

const maxSegments = 32

func (s segments) Call(method string, c *eval.Call) eval.Value {
	switch from, _ := c.Arg(0).(eval.Number); method {
	case "filter":
		return segments{s.finder, max(s.first, 1)}
	case "slice":
		return segments{s.finder, s.first + int(from)}
	case "map":
		return s
	case "pop":
		return s.finder.note(&input{Param: Param{In: InPath}, group: 1})
	}
	return nil
}

// segment is one of the segments, and is true when the path has it.
type segment struct{ *input }

func (s segment) Condition() *eval.Condition { return eval.When(segmentIs{index: s.segment}) }

func (s segment) Equals(other eval.Value) eval.Value {
	if text, known := eval.StringOf(other); known && text != "" {
		return eval.When(segmentIs{s.segment, text})
	}
	return nil
}

type segmentsLength struct {
	inert
	first int
}

func (l segmentsLength) Equals(other eval.Value) eval.Value {
	if length, ok := other.(eval.Number); ok && length >= 0 && length < maxSegments {
		return eval.When(segmentCount(min(max(int(length)+l.first-1, 0), maxSegments)))
	}
	return nil
}
