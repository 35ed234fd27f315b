package syntax

import (
	"strings"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

var grammars = map[Language]func() *grammar{
	JavaScript: lazyGrammar(javascript.GetLanguage),
	TypeScript: lazyGrammar(typescript.GetLanguage),
	TSX:        lazyGrammar(tsx.GetLanguage),
	Python:     lazyGrammar(python.GetLanguage),
}

// grammar holds a language's names once, so that a node needs only their numbers.
type grammar struct {
	language *sitter.Language
	kinds    []kind
	fields   []string
	fieldIDs map[string]uint16
}

type kind struct {
	name  string
	named bool
	// punctuation is left out of the tree.
	punctuation bool
}

func lazyGrammar(load func() *sitter.Language) func() *grammar {
	return sync.OnceValue(func() *grammar {
		g := &grammar{language: load(), fields: []string{""}, fieldIDs: map[string]uint16{}}
		for symbol := range sitter.Symbol(g.language.SymbolCount()) {
			name, named := g.language.SymbolName(symbol), g.language.SymbolType(symbol) == sitter.SymbolTypeRegular
			g.kinds = append(g.kinds, kind{name, named, !named && len(name) == 1 && strings.Contains("()[]{},;.:\"'`", name)})
		}
		g.kinds = append(g.kinds, kind{name: "ERROR", named: true})
		for name := g.language.FieldName(1); name != ""; name = g.language.FieldName(len(g.fields)) {
			g.fieldIDs[name], g.fields = uint16(len(g.fields)), append(g.fields, name)
		}
		return g
	})
}

// kindOf maps the error symbols, which lie past the grammar's own, to the last kind.
func (g *grammar) kindOf(symbol sitter.Symbol) uint16 {
	return min(uint16(symbol), uint16(len(g.kinds)-1))
}
