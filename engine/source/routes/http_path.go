package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

// pathParts gathers facts about a path.
type pathParts struct {
	whole          *pathIs
	prefix, suffix string
	segments       []string
	count          int
}

// add says whether a fact can hold together with the earlier ones.
func (p *pathParts) add(fact any) bool {
	switch fact := fact.(type) {
	case pathIs:
		if p.whole != nil && *p.whole != fact && !strings.ContainsAny(p.whole.path.S, ":*") {
			return false
		}
		p.whole = &fact
	case pathStarts:
		if start, _, _ := strings.Cut(string(fact), "?"); len(start) > len(p.prefix) {
			p.prefix = start
		}
	case pathEnds:
		p.suffix = string(fact)
	case segmentIs:
		p.grow(fact.index)
		if earlier := p.segments[fact.index-1]; earlier != "" && fact.text != "" && earlier != fact.text {
			return false
		}
		p.segments[fact.index-1] = cmp.Or(fact.text, p.segments[fact.index-1])
	case segmentCount:
		p.count = int(fact)
	}
	return true
}

func (p *pathParts) grow(length int) {
	p.segments = append(p.segments, make([]string, max(length-len(p.segments), 0))...)
}

func (p *pathParts) path() (path eval.Text, isPrefix bool) {
	if whole := p.whole; whole != nil {
		front := cmp.Or(p.prefix, "/")
		if whole.skipped > len(front) {
			return eval.Hole("prefix").Plus(whole.path), false
		}
		return eval.Text{S: cmp.Or(front[:whole.skipped]+whole.path.S, "/"), Guessed: whole.path.Guessed}, false
	}
	if len(p.prefix) > 1 {
		for i, text := range strings.Split(p.prefix[1:], "/") {
			p.grow(i + 1)
			p.segments[i] = cmp.Or(p.segments[i], text)
		}
	}
	if p.count == 0 {
		return eval.Text{S: "/"}, false
	}
	if strings.Join(p.segments, "") == "" {
		return eval.Text{}, false
	}
	p.grow(p.count)
	for _, text := range p.segments {
		path.S += "/" + cmp.Or(text, `(\w+)`)
	}
	if strings.HasPrefix(p.suffix, "/") && len(p.suffix) > 1 && p.count < 0 {
		path.S += p.suffix
	}
	return path, p.count < 0
}

// namePathParams names a path's parameters after the variables that the code cuts them into.
func namePathParams(raw string, inputs []*input, params []Param) (string, []Param) {
	path := parsePath("express", raw)
	slashes, group := 0, 0
	for _, part := range path {
		if slashes += strings.Count(part.text, "/"); part.param == nil {
			continue
		}
		group++
		for _, in := range slices.Backward(inputs) {
			if (in.segment == slashes || in.group == group) && strings.HasPrefix(part.param.Name, "param") {
				part.param.Name = cmp.Or(nonWord.ReplaceAllString(in.Name, "_"), part.param.Name)
				params = append(params, Param{Name: part.param.Name, In: InPath, Type: in.Type})
			}
		}
	}
	return path.express(), params
}
