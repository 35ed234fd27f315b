package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"reprobe/engine/textfile"
)

const maxFiles = 10_000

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
			s.names.addFile(file, s.files[file])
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

// follow gives what one $ref points at.
func (s *spec) follow(ref *node) (*node, error) {
	if found := s.names.lookUp(ref); found != nil {
		return found, nil
	}
	// Generators also write a $ref from the top of the document inside a schema that has an $id.
	file, pointer, err := target(ref)
	if err == nil {
		err = s.unreadable[file]
	}
	if err != nil {
		return nil, ref.Errorf("%v", err)
	}
	found := s.names.descend(s.files[file], pointer)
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
