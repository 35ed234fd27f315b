package textfile

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	codeFence = "```"
	fenceHint = "remove the " + codeFence + " lines of Markdown around it"
)

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// ParseJSON reads decoded JSON, which may hold comments and trailing commas but
// no duplicate key. A text without a value gives nil. Errors are a
// *report.InputError that names file.
func ParseJSON(file, text string) (*Node, error) {
	return (&jsonParser{file: file, text: text, line: 1}).document()
}

// ParseToolJSON is ParseJSON for another tool's file, such as package.json. As
// in that tool, the last of two equal keys wins.
func ParseToolJSON(file, text string) (*Node, error) {
	return (&jsonParser{file: file, text: text, line: 1, lastKeyWins: true}).document()
}

func (p *jsonParser) document() (*Node, error) {
	if err := p.skipSpace(); err != nil || p.atEnd() {
		return nil, err
	}
	root, err := p.value(0)
	if err == nil {
		err = p.skipSpace()
	}
	if err == nil && !p.atEnd() {
		err = p.expected("the end of the file (several values go in one list, [ ... ])")
	}
	if err != nil {
		return nil, err
	}
	return root, nil
}

type jsonParser struct {
	file, text  string
	at, line    int
	lastKeyWins bool
}

func (p *jsonParser) atEnd() bool  { return p.at >= len(p.text) }
func (p *jsonParser) rest() string { return p.text[p.at:] }
func (p *jsonParser) here() *Node  { return &Node{File: p.file, Line: p.line, Start: p.at} }

func (p *jsonParser) advance(bytes int) {
	p.line += strings.Count(p.rest()[:bytes], "\n")
	p.at += bytes
}

func (p *jsonParser) take(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.advance(len(token))
	}
	return found
}

func (p *jsonParser) skipSpace() error {
	for !p.atEnd() {
		r, size := utf8.DecodeRuneInString(p.rest())
		switch {
		case unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a':
			p.advance(size)
		case r == '#' || strings.HasPrefix(p.rest(), "//"):
			comment, _, _ := strings.Cut(p.rest(), "\n")
			p.advance(len(comment))
		case p.take("/*"):
			comment, _, closed := strings.Cut(p.rest(), "*/")
			if !closed {
				return p.here().Errorf("the comment that begins here never ends")
			}
			p.advance(len(comment) + len("*/"))
		default:
			return nil
		}
	}
	return nil
}

// word is the run of characters up to the next space or punctuation of JSON.
func (p *jsonParser) word() string {
	if end := strings.IndexFunc(p.rest(), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,:{}[]/#`, r) }); end >= 0 {
		return p.rest()[:end]
	}
	return p.rest()
}

func (p *jsonParser) expected(what string) error {
	if p.atEnd() {
		return p.here().Errorf("expected %s, but the file ends", what)
	}
	found := p.word()
	first, size := utf8.DecodeRuneInString(p.rest())
	if found == "" {
		found = p.rest()[:size]
	}
	hint := ""
	if strings.ContainsRune("'‘’“”„", first) {
		hint = `; JSON needs straight double quotes (")`
	} else if strings.HasPrefix(found, codeFence) {
		hint = "; " + fenceHint
	}
	return p.here().Errorf("expected %s, found %.40s%s", what, found, hint)
}

func (p *jsonParser) value(depth int) (n *Node, err error) {
	n = p.here()
	switch {
	case depth > maxDepth:
		err = n.Errorf("values are nested more than %d deep", maxDepth)
	case p.take("{"):
		n.Kind = Object
		if err = p.items(n, depth); err == nil && p.lastKeyWins {
			dropShadowed(n)
		} else if err == nil {
			err = refuseDuplicates(n)
		}
	case p.take("["):
		n.Kind = List
		err = p.items(n, depth)
	case strings.HasPrefix(p.rest(), `"`):
		n.Kind = String
		n.Text, err = p.quoted()
	default:
		err = p.literal(n)
	}
	n.End = p.at
	return n, err
}

func (p *jsonParser) literal(n *Node) error {
	switch n.Text = p.word(); {
	case n.Text == "null":
		n.Kind = Null
	case n.Text == "true", n.Text == "false":
		n.Kind = Bool
	case jsonNumber.MatchString(n.Text):
		n.Kind = Number
	default:
		return p.expected("a value (text goes in double quotes)")
	}
	p.advance(len(n.Text))
	return nil
}

func (p *jsonParser) items(parent *Node, depth int) error {
	open, shut := parent.brackets()
	for separated := true; ; separated = p.take(",") {
		if err := p.skipSpace(); err != nil || p.take(shut) {
			return err
		}
		if p.atEnd() {
			return parent.Errorf("the %s that opens here is never closed", open)
		}
		if !separated {
			return p.expected("a comma or " + shut)
		}
		read := p.value
		if parent.Kind == Object {
			read = p.member
		}
		item, err := read(depth + 1)
		if err != nil {
			return err
		}
		parent.Items = append(parent.Items, item)
		if err := p.skipSpace(); err != nil {
			return err
		}
	}
}

func (p *jsonParser) member(depth int) (*Node, error) {
	line := p.line
	if !strings.HasPrefix(p.rest(), `"`) {
		return nil, p.expected("a key in double quotes")
	}
	key, err := p.quoted()
	if err != nil {
		return nil, err
	}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if !p.take(":") {
		return nil, p.expected("a colon after the key")
	}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	member, err := p.value(depth)
	member.Key, member.Line = key, line
	return member, err
}

func (p *jsonParser) quoted() (string, error) {
	rest := p.rest()
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			var text string
			if json.Unmarshal([]byte(strings.ReplaceAll(rest[:i+1], "\t", `\t`)), &text) != nil {
				return "", p.here().Errorf(`%.60s holds a bad escape or a control character; a backslash is written \\`, rest[:i+1])
			}
			p.advance(i + 1)
			return text, nil
		}
	}
	return "", p.here().Errorf("the text that begins on this line has no closing quote")
}
