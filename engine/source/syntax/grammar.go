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
	// punctuation marks the kinds that are left out of the tree.
	punctuation []bool
}

type kind struct {
	name  string
	named bool
}

func lazyGrammar(load func() *sitter.Language) func() *grammar {
	return sync.OnceValue(func() *grammar {
		g := &grammar{language: load(), fields: []string{""}}
		for symbol := range sitter.Symbol(g.language.SymbolCount()) {
			name, named := g.language.SymbolName(symbol), g.language.SymbolType(symbol) == sitter.SymbolTypeRegular
			g.kinds = append(g.kinds, kind{name, named})
			g.punctuation = append(g.punctuation, !named && len(name) == 1 && strings.Contains("()[]{},;.:\"'`", name))
		}
		g.kinds, g.punctuation = append(g.kinds, kind{"ERROR", true}), append(g.punctuation, false)
		for name := g.language.FieldName(1); name != ""; name = g.language.FieldName(len(g.fields)) {
			g.fields = append(g.fields, name)
		}
		return g
	})
}
