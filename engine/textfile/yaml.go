package textfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxNodes bounds what aliases may expand to.
const maxNodes = 2_000_000

var noBreakLayout = regexp.MustCompile(`^[ -]*([\w-]+:)?\x{a0}`)

// ParseYAML reads one decoded YAML document, with its aliases and merges
// expanded and no duplicate key. A text without a value gives nil. Errors are a
// *report.InputError that names file.
func ParseYAML(file, text string) (*Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	converter := yamlConverter{file: file}
	var root *Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlError(file, text, err)
		}
		for _, content := range document.Content {
			n, err := converter.convert(content, 0)
			switch {
			case err != nil:
				return nil, err
			case n.Kind == Null:
			case root != nil:
				return nil, n.Errorf("a second YAML document begins here; remove the --- above it")
			default:
				root = n
			}
		}
	}
}

func yamlError(file, text string, err error) error {
	at, cause := &Node{File: file, Line: 1}, err.Error()
	var load *yaml.LoadError
	if errors.As(err, &load) {
		at.Line, cause = max(load.Mark.Line, 1), load.Message
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	at.Line = min(at.Line, len(lines))
	pasted := slices.IndexFunc(lines[:at.Line], noBreakLayout.MatchString)
	switch line := lines[at.Line-1]; {
	case pasted >= 0:
		at.Line, cause = pasted+1, "it has a no-break space, as text copied from a page does; type a plain one"
	case strings.HasPrefix(line, codeFence):
		cause = fenceHint
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		cause = "it is indented with a tab; use spaces"
	case strings.Contains(line, " ${"):
		cause += `; inside { } or [ ], write "${NAME}" in quotes`
	}
	return at.Errorf("this is not valid YAML: %s", cause)
}

type yamlConverter struct {
	file  string
	nodes int
}

func (c *yamlConverter) convert(source *yaml.Node, depth int) (*Node, error) {
	n := &Node{File: c.file, Line: source.Line}
	if c.nodes++; c.nodes > maxNodes || depth > maxDepth {
		return nil, n.Errorf("the document is too large or too deep once its aliases are expanded")
	}
	switch source.Kind {
	case yaml.AliasNode:
		return c.convert(source.Alias, depth+1)
	case yaml.MappingNode:
		n.Kind = Object
		return n, c.members(n, source.Content, depth)
	case yaml.SequenceNode:
		n.Kind = List
		for _, content := range source.Content {
			item, err := c.convert(content, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
	default:
		n.Kind, n.Text = scalarKind(source), source.Value
	}
	return n, nil
}

// scalarKind leaves dates, and numbers such as 0755, as the text that was typed.
func scalarKind(scalar *yaml.Node) Kind {
	switch tag := scalar.ShortTag(); {
	case tag == "!!null":
		return Null
	case tag == "!!bool":
		return Bool
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(scalar.Value):
		return Number
	default:
		return String
	}
}

func (c *yamlConverter) members(object *Node, pairs []*yaml.Node, depth int) error {
	var merged []*Node
	for i := 0; i+1 < len(pairs); i += 2 {
		key := pairs[i]
		member, err := c.convert(pairs[i+1], depth+1)
		if err != nil {
			return err
		}
		member.Key, member.Line = key.Value, key.Line
		switch {
		case key.Kind != yaml.ScalarNode:
			return member.Errorf("a key must be plain text; put it in quotes")
		case key.ShortTag() != "!!merge":
			object.Items = append(object.Items, member)
		case member.Kind == List:
			merged = append(merged, member.Items...)
		default:
			merged = append(merged, member)
		}
	}
	taken := map[string]bool{}
	for _, member := range object.Items {
		taken[member.Key] = true
	}
	for _, source := range merged {
		if source.Kind != Object {
			return source.Errorf("<< merges objects, not %s", source.Kind)
		}
		for _, member := range source.Items {
			if !taken[member.Key] {
				taken[member.Key] = true
				object.Items = append(object.Items, member)
			}
		}
	}
	return refuseDuplicates(object)
}
