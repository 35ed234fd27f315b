// Package loops rewrites the loops of a throwaway copy, so that they say which
// record they were at when a request crashed, and leave such records out.
package loops

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

var (
	//go:embed each.cjs
	javascriptHelper string
	//go:embed each.py
	pythonHelper string
)

// Loop is a `for` over a list, a comprehension, or a call such as map.
type Loop struct {
	// Node is all of it, and List what it goes through.
	Node, List syntax.Node
	// Method is empty but for a call.
	Method string
}

var methods = []string{"map", "flatMap", "filter", "forEach", "reduce", "find", "some", "every"}

// In lists the loops of a file, outer ones first.
func In(file *syntax.File) []Loop {
	var found []Loop
	for n := range file.Root().Find("call_expression", "for_in_statement", "for_statement", "for_in_clause") {
		list := n.Field("right")
		switch _, method := n.Callee().Member(); {
		case n.Is("call_expression"):
			if list = n.Field("function").Field("object"); slices.Contains(methods, method) && list.Exists() && !list.Is("super") {
				found = append(found, Loop{n, list, method})
			}
		case !list.Exists() || n.HasToken("async") || n.HasToken("await") || n.Is("for_in_statement") && !n.HasToken("of"):
		case n.Is("for_in_clause"):
			found = append(found, Loop{Node: n.Parent(), List: list})
		default:
			found = append(found, Loop{Node: n, List: list})
		}
	}
	return found
}

// Spans says that a line is one of the loop's own.
func (l Loop) Spans(line int) bool {
	file, start := l.Node.File(), l.Node.Start()
	if l.Method != "" {
		start = l.Node.Field("function").Field("property").Start()
	}
	return file.LineOf(start) <= line && line <= file.LineOf(l.Node.End()-1)
}

// Plan says what the rewritten loops do.
type Plan struct {
	// Log is the file to which the Noted loops add their events.
	Log   string
	Noted []Loop
	// Skipped holds the Text or the Shape of the records that every loop leaves out.
	Skipped []string
}

type insertion struct {
	at   int
	text string
}

// Rewrite gives a file's source with each loop's list passed through the helper.
func (p Plan) Rewrite(file *syntax.File) []byte {
	var insertions []insertion
	for _, loop := range In(file) {
		opening, closing := fmt.Sprintf(" reprobeEach(%d, (", slices.Index(p.Noted, loop)+1), "))"
		if loop.Method != "" {
			closing = fmt.Sprintf("), %q)", loop.Method)
			// The call would end an optional chain.
			if isOptional(loop.List) && !loop.Node.Field("function").ChildOf("optional_chain").Exists() {
				insertions = append(insertions, insertion{loop.Node.Field("function").Field("property").Start() - 1, "?"})
			}
		}
		insertions = append(insertions, insertion{loop.List.Start(), opening})
		insertions = slices.Insert(insertions, 0, insertion{loop.List.End(), closing})
	}
	insertions = append(p.helper(file), insertions...)
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var source []byte
	done := 0
	for _, in := range insertions {
		source, done = append(append(source, file.Source[done:in.at]...), in.text...), in.at
	}
	source = append(source, file.Source[done:]...)
	if !file.IsPython() {
		source = append(source, p.javascript(file)...)
	}
	return source
}

func isOptional(n syntax.Node) bool {
	for ; n.Is("member_expression", "subscript_expression", "call_expression", "non_null_expression"); n = n.Child(0) {
		if n.ChildOf("optional_chain").Exists() || n.HasToken("?.") {
			return true
		}
	}
	return false
}

// helper gives what must stand ahead of a file's own code.
func (p Plan) helper(file *syntax.File) []insertion {
	for statement := range file.Root().Each() {
		switch {
		case statement.Is("hash_bang_line", "future_import_statement"),
			file.IsPython() && statement.Child(0).IsString() && statement.Is("expression_statement"):
		case file.IsPython():
			plan := encode(map[string][]string{"log": {p.Log}, "skipped": append([]string{}, p.Skipped...)})
			return []insertion{
				{statement.Start(), fmt.Sprintf("%s\ndef reprobeEach(site, items):\n    return reprobe_loop(%s, site, items)\n", pythonHelper, plan)},
			}
		case file.IsTypeScript():
			return []insertion{{statement.Start(), "// @ts-nocheck\n"}}
		default:
			return nil
		}
	}
	return nil
}

// javascript is hoisted from the file's end. In TypeScript it keeps the list's type, on which other files may rest.
func (p Plan) javascript(file *syntax.File) string {
	helper, _, _ := strings.Cut(javascriptHelper, "module.exports")
	signature := "(site, list, method)"
	if file.IsTypeScript() {
		signature = "<T,>(site: number, list: T, method?: string): T"
	}
	plan := encode(map[string]any{"log": p.Log, "skipped": append([]string{}, p.Skipped...)})
	return fmt.Sprintf("\n;%s\nfunction reprobeEach%s { return reprobeLoop(%s, site, list, method); }\n", helper, signature, plan)
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // It holds nothing but strings.
	return text
}
