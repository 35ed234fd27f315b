// Package syntax parses JavaScript, TypeScript and Python, and follows imports
// and constants. It is the only package that sees tree-sitter.
package syntax

import (
	"bytes"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
)

// Language is a grammar. The zero value is a file that is not source.
type Language string

// The languages that can be parsed.
const (
	JavaScript Language = "javascript"
	TypeScript Language = "typescript"
	TSX        Language = "tsx"
	Python     Language = "python"
)

// LanguageOf tells a file's language from its name, or else from a #! line.
func LanguageOf(name string, source []byte) Language {
	switch path.Ext(name) {
	case ".js", ".cjs", ".mjs", ".jsx":
		return JavaScript
	case ".ts", ".cts", ".mts":
		return TypeScript
	case ".tsx":
		return TSX
	case ".py":
		return Python
	case "":
		first, _, _ := strings.Cut(string(source[:min(len(source), 100)]), "\n")
		if strings.HasPrefix(first, "#!") && strings.Contains(first, "node") {
			return JavaScript
		}
	}
	return ""
}

// File is a parsed source file. It is plain Go data, safe to share between goroutines.
type File struct {
	// Path is relative to the project's root, with forward slashes.
	Path     string
	Language Language
	Source   []byte
	// HasErrors says that the grammar did not accept all of it. The grammars
	// refuse some valid code, so the rest of the tree is still worth reading.
	HasErrors bool

	nodes      []node
	grammar    *grammar
	lineStarts []uint32

	indexOnce sync.Once
	index     *scopeIndex
}

// IsPython tells Python from JavaScript and its dialects. It is false for a nil File.
func (f *File) IsPython() bool { return f != nil && f.Language == Python }

// IsTypeScript is also true of TSX. It is false for a nil File.
func (f *File) IsTypeScript() bool {
	return f != nil && (f.Language == TypeScript || f.Language == TSX)
}

// Parse parses one file. It fails only for one that is not source or is past a
// limit, with an error that leaves the naming of the file to the caller.
func Parse(name string, source []byte) (*File, error) {
	language := LanguageOf(name, source)
	if language == "" {
		return nil, errors.New("it is not a JavaScript, TypeScript or Python file")
	}
	if len(source) > maxFileBytes {
		return nil, errTooLarge
	}
	grammar := grammars[language]()
	parser := parsers.Get().(*sitter.Parser)
	parser.SetLanguage(grammar.language)
	// A context that can be cancelled poisons a reused parser, hence the limit.
	parser.SetOperationLimit(int(parseBudget(len(source)).Microseconds()))
	tree, err := parser.ParseCtx(context.Background(), nil, source)
	if errors.Is(err, sitter.ErrOperationLimit) {
		return nil, errTooSlow
	} else if err != nil {
		return nil, err
	}
	parsers.Put(parser)
	defer tree.Close()

	file := &File{Path: name, Language: language, Source: source, HasErrors: tree.RootNode().HasError(), grammar: grammar}
	file.lineStarts = make([]uint32, 1, bytes.Count(source, []byte("\n"))+1)
	for i, b := range source {
		if b == '\n' {
			file.lineStarts = append(file.lineStarts, uint32(i+1))
		}
	}
	if file.nodes, err = grammar.flatten(tree.RootNode(), len(source)); err != nil {
		return nil, err
	}
	return file, nil
}

var parsers = sync.Pool{New: func() any { return sitter.NewParser() }}

// Root is the node of the whole file.
func (f *File) Root() Node { return Node{f, 0} }

// LineOf gives the line, from 1, that holds a byte offset.
func (f *File) LineOf(offset int) int {
	line, _ := slices.BinarySearch(f.lineStarts, uint32(offset+1))
	return line
}

// LineStart gives the byte offset at which a line begins, or the file's length past its end.
func (f *File) LineStart(line int) int {
	if line > len(f.lineStarts) {
		return len(f.Source)
	}
	return int(f.lineStarts[max(line, 1)-1])
}

// NodeAt gives the smallest named node that holds a byte offset.
func (f *File) NodeAt(offset int) Node {
	found := f.Root()
	for i, n := range f.nodes {
		if int(n.start) > offset {
			break
		}
		if f.grammar.kinds[n.kind].named && offset < int(n.end) {
			found = Node{f, int32(i)}
		}
	}
	return found
}
