package syntax

import "bytes"

// NodeAt gives the node at a place that a stack names, or none if the file is not the
// project's. Without a column, or with one past the line, it is the first on the line.
func (p *Project) NodeAt(path string, line, column int) Node {
	file := p.File(path)
	if file == nil {
		return Node{}
	}
	text := file.Source[file.LineStart(line):file.LineStart(line+1)]
	offset := column - 1
	if offset < 0 || offset >= len(bytes.TrimRight(text, "\r\n")) {
		offset = len(text) - len(bytes.TrimLeft(text, " \t"))
	}
	return file.NodeAt(file.LineStart(line) + offset)
}

// FunctionName is the name that a function has or is assigned to, or "".
func (n Node) FunctionName() string {
	parent := n.Parent()
	for _, name := range []Node{n.Field("name"), parent.Field("name"), parent.Field("key"), parent.Field("left"), parent.Field("property")} {
		if name.Exists() && !parent.Is("keyword_argument") {
			return name.Text()
		}
	}
	return ""
}

// Label tells a function from others wherever it moves to: by its name, or else
// by the call that it is passed to, such as app.get(/orders).
func (n Node) Label() string {
	if name := n.FunctionName(); name != "" {
		return name
	}
	call := n.Parent().Parent()
	path, _ := call.Argument(0).Literal()
	return call.Callee().Dotted() + "(" + path + ")"
}
