package value

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

var (
	plainKey   = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	dottedStep = regexp.MustCompile(`^(?:\.?(\[(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\]])*\])|\.([^.\[\]]+))`)
)

// Field extends a dotted path by a key.
func Field(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return path + "[" + JSON(key) + "]"
	case path == "":
		return key
	default:
		return path + "." + key
	}
}

// Item extends a dotted path by an index.
func Item(path string, index int) string { return fmt.Sprintf("%s[%d]", path, index) }

// Path selects values of a JSON document.
type Path struct{ query *jsonpath.Path }

// Found is one value that a Path selected.
type Found struct {
	// Path is dotted, and empty for the whole document.
	Path  string
	Value any
}

// ParsePath reads a dotted path such as items[0].sku, or a JSONPath. An empty
// one selects the whole document.
func ParsePath(text string) (Path, error) {
	if len(text) > 500 || strings.Count(text, "..") > 2 || strings.Count(text, "[?") > 2 {
		return Path{}, errors.New("it is too long, or has more than two filters or two descents (..)")
	}
	if text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[") {
		if query, err := jsonpath.Parse(text); err == nil {
			return Path{query}, nil
		}
		text = text[1:]
	} else if text != "" && text[0] != '.' {
		text = "." + text
	}
	var segments []*spec.Segment
	for text != "" {
		step := dottedStep.FindStringSubmatch(text)
		if step == nil {
			return Path{}, fmt.Errorf("it cannot be read from %q on; write it like items[0].sku", text)
		}
		segment, err := parseStep(step[1], step[2])
		if err != nil {
			return Path{}, err
		}
		segments, text = append(segments, segment), text[len(step[0]):]
	}
	return Path{jsonpath.New(spec.Query(true, segments...))}, nil
}

func parseStep(bracketed, name string) (*spec.Segment, error) {
	if bracketed != "" {
		query, err := jsonpath.Parse("$" + bracketed)
		if err != nil {
			return nil, fmt.Errorf("%s is no index, quoted key, slice or filter", bracketed)
		}
		return query.Query().Segments()[0], nil
	}
	if name == "*" {
		return spec.Child(spec.Wildcard()), nil
	}
	if index, err := strconv.Atoi(name); err == nil {
		return spec.Child(spec.Name(name), spec.Index(index)), nil
	}
	return spec.Child(spec.Name(name)), nil
}

// Select gives what the path finds in document, in a stable order. Each path
// that it reports begins with prefix.
func (p Path) Select(document any, prefix string) []Found {
	nodes := p.query.SelectLocated(document)
	slices.SortStableFunc(nodes, func(a, b *spec.LocatedNode) int { return a.Path.Compare(b.Path) })
	found := make([]Found, len(nodes))
	for i, node := range nodes {
		found[i] = Found{prefix, node.Node}
		for _, step := range node.Path {
			switch step := step.(type) {
			case spec.Name:
				found[i].Path = Field(found[i].Path, string(step))
			case spec.Index:
				found[i].Path = Item(found[i].Path, int(step))
			}
		}
	}
	return found
}

// MeetsNoItem says that a path such as users[*].password ends at its wildcard, with no user to look into.
func (p Path) MeetsNoItem(document any) bool {
	segments := p.query.Query().Segments()
	i := slices.IndexFunc(segments, func(s *spec.Segment) bool { return !s.IsDescendant() && s.String() == "[*]" })
	return i >= 0 && i < len(segments)-1 && len(jsonpath.New(spec.Query(true, segments[:i+1]...)).Select(document)) == 0
}

// LastFound gives where a path that selects nothing leaves the document.
func (p Path) LastFound(document any, prefix string) Found {
	segments := p.query.Query().Segments()
	for n := len(segments) - 1; n > 0; n-- {
		if found := (Path{jsonpath.New(spec.Query(true, segments[:n]...))}).Select(document, prefix); len(found) > 0 {
			return found[0]
		}
	}
	return Found{prefix, document}
}
