// Package nginx parses nginx configuration. It keeps byte offsets, which exact
// edits need and the Go libraries for this format do not give.
package nginx

import "fmt"

// Directive is one statement or block. The whole file is a block without a name.
type Directive struct {
	Name string
	// Args have their quotes removed.
	Args   []string
	Block  []*Directive
	Parent *Directive
	File   string
	Line   int
	// Start and End span the directive with its ";" or "}".
	Start, End int
}

const maxDepth = 100

type parser struct {
	file, text string
	at, line   int
}

// Parse reads one file, and does not follow its includes.
func Parse(file, text string) (*Directive, error) {
	p := &parser{file: file, text: text, line: 1}
	root := &Directive{File: file, Line: 1, End: len(text)}
	if err := p.block(root, 0); err != nil {
		return nil, fmt.Errorf("%s:%d does not parse: %w", file, p.line, err)
	}
	return root, nil
}

func (p *parser) block(parent *Directive, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("blocks are nested more than %d deep", maxDepth)
	}
	for p.skipBlanks() {
		if p.text[p.at] == '}' {
			if depth == 0 {
				return fmt.Errorf("a %q closes nothing", "}")
			}
			p.at++
			return nil
		}
		d := &Directive{Parent: parent, File: p.file, Line: p.line, Start: p.at}
		if err := p.directive(d, depth); err != nil {
			return err
		}
		d.End = p.at
		parent.Block = append(parent.Block, d)
	}
	if depth > 0 {
		return fmt.Errorf("the block that opens on line %d is not closed", parent.Line)
	}
	return nil
}

func (p *parser) directive(d *Directive, depth int) error {
	var words []string
	for p.skipBlanks() && p.text[p.at] != '}' {
		if mark := p.text[p.at]; mark == ';' || mark == '{' {
			if len(words) == 0 {
				return fmt.Errorf("a %q follows no directive", string(mark))
			}
			d.Name, d.Args = words[0], words[1:]
			p.at++
			if mark == ';' {
				return nil
			}
			return p.block(d, depth+1)
		}
		word, err := p.word()
		if err != nil {
			return err
		}
		words = append(words, word)
	}
	return fmt.Errorf("the directive on line %d lacks its semicolon", d.Line)
}

func (p *parser) word() (string, error) {
	start, quote := p.at, byte(0)
	if first := p.text[p.at]; first == '"' || first == '\'' {
		quote = first
		p.at++
	}
	for ; p.at < len(p.text); p.advance() {
		switch c := p.text[p.at]; {
		case c == '\\' && p.at+1 < len(p.text):
			p.advance()
		case quote != 0 && c == quote:
			p.at++
			return p.text[start+1 : p.at-1], nil
		case quote != 0, c == '{' && p.text[p.at-1] == '$':
		case isBlank(c) || c == ';' || c == '{':
			return p.text[start:p.at], nil
		}
	}
	if quote != 0 {
		return "", fmt.Errorf("a %c is not closed", quote)
	}
	return p.text[start:], nil
}

// skipBlanks passes white space and comments, and says whether anything is left.
func (p *parser) skipBlanks() bool {
	for comment := false; p.at < len(p.text); p.advance() {
		c := p.text[p.at]
		comment = c == '#' || comment && c != '\n'
		if !comment && !isBlank(c) {
			return true
		}
	}
	return false
}

func (p *parser) advance() {
	if p.text[p.at] == '\n' {
		p.line++
	}
	p.at++
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
