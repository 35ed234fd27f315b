// Package openapi finds an app's OpenAPI documents (2.0, 3.0 and 3.1), and says
// what they promise of each answer. It reads only the parts that it needs, so a
// flaw in one operation leaves the others checked.
package openapi

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"reprobe/engine/textfile"
)

type node = textfile.Node

// spec is one document, with the files that it refers to.
type spec struct {
	// name is a file of the repo, or the path at which the app serves it.
	name   string
	served bool
	// version is "2.0", "3.0" or "3.1"; later ones are read as 3.1.
	version    string
	root       *node
	files      map[string]*node
	unreadable map[string]error
	names      names
	operations []*Operation
	// compiled maps a schema and its strictness to the function that compiles it once.
	compiled sync.Map
}

func parseText(name, text string) (*node, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") || path.Ext(name) == ".json" {
		root, err := textfile.ParseJSON(name, text)
		if err == nil || path.Ext(name) != ".yaml" && path.Ext(name) != ".yml" {
			return root, err
		}
	}
	return textfile.ParseYAML(name, text)
}

func newSpec(name, text string) (*spec, error) {
	root, err := parseText(name, text)
	if err != nil {
		return nil, err
	}
	s := &spec{name: name, root: root, files: map[string]*node{name: root}, unreadable: map[string]error{}, names: newNames()}
	s.names.addFile(name, root)
	switch version := textOf(root.Get("openapi")) + textOf(root.Get("swagger")); {
	case version == "":
		return nil, fmt.Errorf(`%s: it has no "openapi" or "swagger" version`, name)
	case version == "2" || strings.HasPrefix(version, "2."):
		s.version = "2.0"
	case version == "3" || strings.HasPrefix(version, "3.0"):
		s.version = "3.0"
	case strings.HasPrefix(version, "3."):
		s.version = "3.1"
	default:
		return nil, fmt.Errorf("%s: version %.20s is none of 2.0, 3.0 and 3.1", name, version)
	}
	return s, nil
}

func textOf(n *node) string {
	if n == nil || n.Kind == textfile.Null {
		return ""
	}
	return n.Text
}

func itemsOf(n *node) []*node {
	if n == nil {
		return nil
	}
	return n.Items
}

func isTrue(n *node) bool { return strings.EqualFold(textOf(n), "true") }

func position(n *node) string { return fmt.Sprintf("%s:%d", n.File, n.Line) }
