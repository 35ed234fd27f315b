package eval

import (
	"path"
	"strings"
)

// filePath is a pathlib.Path.
type filePath struct {
	machine *Machine
	name    string
}

func (p filePath) at(name string) filePath { return filePath{p.machine, name} }

func (p filePath) Get(name string) Value {
	switch name {
	case "parent":
		return p.at(path.Dir(p.name))
	case "name":
		return Text{S: path.Base(p.name)}
	case "suffix":
		return Text{S: path.Ext(p.name)}
	case "stem":
		return Text{S: strings.TrimSuffix(path.Base(p.name), path.Ext(p.name))}
	}
	return nil
}

func (p filePath) Call(method string, c *Call) Value {
	argument, known := StringOf(c.Arg(0))
	dir := ProjectPath(p.name)
	switch {
	case method == "resolve", method == "absolute":
		return p
	case method == "is_dir", method == "is_file":
		return Bool((p.machine.Folder(dir) != nil) == (method == "is_dir"))
	case method == "iterdir":
		return p.all(p.name, p.machine.Folder(dir))
	case method == "joinpath" && known:
		return p.at(path.Join(p.name, argument))
	case method == "glob" && known:
		return p.all("", p.machine.glob(path.Join(p.name, argument), c))
	case method == "rglob" && known:
		return p.all("", p.machine.glob(path.Join(p.name, "**", argument), c))
	}
	return nil
}

func (p filePath) all(dir string, names []string) *List {
	list := &List{}
	for _, name := range names {
		list.Items = append(list.Items, p.at(path.Join(dir, name)))
	}
	return list
}
