package ui

import (
	"html"
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// Longer text is shown plain, since lexing it would hold up the page.
const maxHighlighted = 64 << 10

// Matching a file name against every lexer takes milliseconds, so the kinds
// of file that Reprobe shows are listed.
var lexerNames = map[string]string{
	".js": "javascript", ".cjs": "javascript", ".mjs": "javascript", ".jsx": "javascript",
	".ts": "typescript", ".cts": "typescript", ".mts": "typescript", ".tsx": "typescript",
	".py": "python", ".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml",
	".sh": "bash", ".sql": "sql", ".conf": "nginx", "Dockerfile": "docker",
	".java": "java", ".kt": "kotlin", ".swift": "swift",
}

// highlight gives escaped HTML for each of the lines.
func highlight(file string, lines []string) []string {
	marked := make([]string, len(lines))
	n := 0
	for _, token := range tokenise(file, strings.ReplaceAll(strings.Join(lines, "\n"), "\r", "")) {
		for i, text := range strings.Split(token.Value, "\n") {
			if i > 0 {
				n++
			}
			if text != "" && n < len(marked) {
				marked[n] += span(tokenClass(token.Type), text)
			}
		}
	}
	return marked
}

func tokenise(file, source string) []chroma.Token {
	name, known := lexerNames[path.Ext(file)]
	if !known {
		name, known = lexerNames[path.Base(file)]
	}
	if known && len(source) <= maxHighlighted {
		if tokens, err := chroma.Tokenise(chroma.Coalesce(lexers.Get(name)), nil, source+"\n"); err == nil {
			return tokens
		}
	}
	return []chroma.Token{{Type: chroma.Text, Value: source}}
}

func span(class, text string) string {
	if class == "" {
		return html.EscapeString(text)
	}
	return `<span class="tok-` + class + `">` + html.EscapeString(text) + `</span>`
}

func tokenClass(t chroma.TokenType) string {
	switch {
	case t == chroma.KeywordConstant, t.InSubCategory(chroma.LiteralNumber):
		return "literal"
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return "keyword"
	case t.InSubCategory(chroma.LiteralString):
		return "string"
	case t.InCategory(chroma.Comment):
		return "comment"
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameBuiltin, t == chroma.NameDecorator, t == chroma.NameTag:
		return "name"
	default:
		return ""
	}
}
