package syntax

import (
	"context"
	"fmt"
	"slices"
	"testing"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/stretchr/testify/require"
)

// FuzzParse holds the flattened tree against a walk through the binding, and then resolves all that is in it.
func FuzzParse(f *testing.F) {
	f.Add("a.ts", "import a, { b as c } from './a'; export class D<T> extends a { @e() f(g = `${c}\\u{1F600}`) { return [, g]?.[1]! } }")
	f.Add("a.js", "const { a, ...b } = require('./a'); a`x`; module.exports = { ((( ")
	f.Add("a.py", "from . import *\n@a\ndef b(c, *d: int):\n  global e\n  e = f'{c}\\N' r'\\d'\n else:")
	f.Add("a.js", "a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p;q;r;s;t;u;v;w;x;y;z")
	f.Add("a.tsx", "")
	f.Fuzz(func(t *testing.T, name, source string) {
		file, err := Parse(name, []byte(source))
		if err != nil {
			return
		}
		root, err := sitter.ParseCtx(context.Background(), file.Source, file.grammar.language)
		require.NoError(t, err)
		require.Equal(t, boundOutline(sitter.NewTreeCursor(root)), outline(file.Root()))

		p := (&Project{paths: map[string]bool{}, pythonDirs: map[string]bool{}, byPath: map[string]*File{}}).With(
			map[string][]byte{name: file.Source},
		)
		for _, file := range p.Files() {
			file.Imports()
			for i := range file.nodes {
				p.StringValue(Node{file, int32(i)})
			}
		}
	})
}

func outline(n Node) string {
	text := fmt.Sprintf("(%s %s %d %d", n.FieldName(), n.Kind(), n.Start(), n.End())
	for child := range n.parts() {
		if child.named() && child.Parent() == n {
			text += outline(child)
		}
	}
	return text + ")"
}

func boundOutline(cursor *sitter.TreeCursor) string {
	n := cursor.CurrentNode()
	text := fmt.Sprintf("(%s %s %d %d", cursor.CurrentFieldName(), n.Type(), n.StartByte(), n.EndByte())
	if cursor.GoToFirstChild() {
		for more := true; more; more = cursor.GoToNextSibling() {
			if cursor.CurrentNode().IsNamed() {
				text += boundOutline(cursor)
			}
		}
		cursor.GoToParent()
	}
	return text + ")"
}

func TestFunctionNamesAndLabels(t *testing.T) {
	for source, want := range map[string][2]string{
		"function list() {}":                    {"list", "list"},
		"const list = (() => {}) as Handler":    {"list", "list"},
		"exports.list = () => {}":               {"list", "exports.list"},
		"use({ 'GET /a': () => {} })":           {"GET /a", "'GET /a'"},
		"class A { list = () => {} }":           {"list", "list"},
		"app.get('/a', () => {})":               {"", "app.get(/a)"},
		"const chosen = custom || (() => null)": {"", "()"},
	} {
		file, err := Parse("a.ts", []byte(source))
		require.NoError(t, err)
		function := slices.Collect(file.Root().Find(functionKinds...))[0]
		require.Equal(t, want, [2]string{function.FunctionName(), function.Label()}, source)
	}
}
