// Package openapi finds an app's OpenAPI documents (2.0, 3.0 and 3.1), and says
// what they promise of each answer. It reads only the parts that it needs, so a
// flaw in one operation leaves the others checked.
package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"reprobe/engine/textfile"
)

const maxFiles = 10_000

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
	operations []*Operation
	// compiled maps a schema's node to the function that compiles it once.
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
	s := &spec{name: name, root: root, files: map[string]*node{name: root}, unreadable: map[string]error{}}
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

// loadReferred reads now each file that n refers to, so that judging touches no disk.
func (s *spec) loadReferred(root string, n *node) {
	if file, _, err := target(n.Get("$ref")); err == nil && s.files[file] == nil && s.unreadable[file] == nil {
		text, err := textfile.Read(root, file)
		if len(s.files) >= maxFiles {
			err = fmt.Errorf("the document refers to more than %d files", maxFiles)
		} else if err == nil {
			s.files[file], err = parseText(file, text)
		}
		if s.unreadable[file] = err; s.files[file] != nil {
			s.loadReferred(root, s.files[file])
		}
	}
	for _, item := range n.Items {
		s.loadReferred(root, item)
	}
}

// target splits a $ref into the file that it names and a JSON pointer.
func target(ref *node) (file, pointer string, err error) {
	if ref == nil || ref.Kind != textfile.String {
		return "", "", errors.New("a $ref is not text; in YAML, one that begins with # needs quotes")
	}
	file, pointer, _ = strings.Cut(ref.Text, "#")
	if plain, err := url.PathUnescape(pointer); err == nil {
		pointer = plain
	}
	switch {
	case file == "":
		return ref.File, pointer, nil
	case strings.Contains(file, ":") || strings.HasPrefix(file, "/"):
		return "", "", fmt.Errorf("the $ref %s is remote, and Reprobe follows only local ones", ref.Text)
	default:
		return path.Join(path.Dir(ref.File), file), pointer, nil
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// follow gives what one $ref points at.
func (s *spec) follow(ref *node) (*node, error) {
	file, pointer, err := target(ref)
	if err == nil {
		err = s.unreadable[file]
	}
	if err != nil {
		return nil, ref.Errorf("%v", err)
	}
	found := s.files[file]
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if index, err := strconv.Atoi(step); err == nil && found != nil && found.Kind == textfile.List && index >= 0 && index < len(found.Items) {
			found = found.Items[index]
		} else if pointer != "" {
			found = found.Get(pointerEscapes.Replace(step))
		}
	}
	if found == nil {
		return nil, ref.Errorf("the $ref %s points at nothing", ref.Text)
	}
	return found, nil
}

// resolve follows $refs until it has the thing itself. It gives nil for nil.
func (s *spec) resolve(n *node) (*node, error) {
	for hops := 0; n.Get("$ref") != nil; hops++ {
		if hops > 50 {
			return nil, n.Errorf("its $refs run in a circle")
		}
		var err error
		if n, err = s.follow(n.Get("$ref")); err != nil {
			return nil, err
		}
	}
	return n, nil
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
