package eval

import (
	"path"
	"strings"
)

// library answers a call into the standard libraries, where its result can shape a route.
func (m *Machine) library(callee *Outside, c *Call) (Value, bool) {
	if callee.From != nil || callee.Call != nil {
		return nil, false
	}
	name := strings.Trim(strings.ReplaceAll(callee.Package, "/", ".")+"."+callee.Name, ".")
	if v, ok := m.fileLibrary(name, c); ok {
		return v, true
	}
	first := c.Arg(0)
	object, isObject := first.(*Object)
	switch name {
	case "Object.freeze", "Object.seal", "Promise.resolve", "Promise.all", "Promise.allSettled", "String", "str", "decodeURI",
		"decodeURIComponent", "Array.from", "list", "tuple", "set", "sorted", "reversed", "Set", "__importStar", "__importDefault":
		return converted(name, c), true
	case "typing.cast":
		return c.Arg(1), true
	case "Object.keys", "Object.values", "Object.entries":
		if isObject {
			return object.view(callee.Last()), true
		}
		return nil, true
	case "Object.assign":
		for _, other := range c.From(1) {
			if isObject {
				object.spread(other)
			}
		}
		return first, true
	case "Map", "dict", "Object.fromEntries":
		return m.table(c), true
	case "Boolean", "bool":
		return not(not(first)), true
	case "Array.isArray":
		if _, isList := first.(*List); isList || isSettled(first) {
			return Bool(isList), true
		}
	case "RegExp":
		if source, ok := StringOf(first); ok {
			return Regexp(source), true
		}
	case "module.createRequire":
		return m.requireFrom(c.Node.File()), true
	case "config.get":
		if key, ok := StringOf(first); ok {
			return m.nodeConfig(key), true
		}
	case "os.getenv", "os.environ.get", "decouple.config":
		key, _ := StringOf(first)
		return m.Setting(key, c.Arg(1, "default")), true
	}
	if c.Node.File().IsPython() {
		return m.pythonLibrary(name, c)
	}
	return nil, false
}

// converted answers a function that gives its argument back, as far as routes are concerned.
func converted(name string, c *Call) Value {
	object, isObject := c.Arg(0).(*Object)
	switch {
	case len(c.Args) == 0:
		return &List{}
	case name == "__importDefault":
		return ObjectOf([]string{"default"}, DefaultOf(c.Arg(0)))
	case isObject && c.Node.Is("call"):
		return object.view("keys")
	}
	return c.Arg(0)
}

func (m *Machine) table(c *Call) Value {
	table := m.newObject()
	switch from := c.Arg(0).(type) {
	case Host:
		return from
	case *List:
		for _, pair := range from.Items {
			m.setIndex(table, m.Get(pair, "0"), m.Get(pair, "1"))
		}
	default:
		table.spread(from)
	}
	table.spread(c.named())
	return table
}

func (m *Machine) pythonLibrary(name string, c *Call) (Value, bool) {
	first := c.Arg(0)
	switch name {
	case "getattr":
		attribute, known := StringOf(c.Arg(1))
		if host, ok := first.(Host); ok && known && host.Get(attribute) == nil {
			return &Native{func(c *Call) Value { return host.Call(attribute, c) }}, true
		}
		if v := m.index(first, c.Arg(1)); v != (Nothing{}) {
			return v, true
		}
		return c.Arg(2), true
	case "hasattr":
		if v := m.index(first, c.Arg(1)); v != nil {
			return Bool(v != Nothing{}), true
		}
	case "dir":
		return listOfStrings(variablesOf(first).Keys()), true
	case "vars":
		if variables := variablesOf(first); variables != nil {
			return variables, true
		}
	case "enumerate":
		return m.method(first, "entries", c), true
	case "range":
		return numbersBetween(c), true
	case "functools.partial":
		return &Native{func(later *Call) Value {
			keywords := m.newObject()
			keywords.spread(c.named())
			keywords.spread(later.named())
			return m.Call(first, &Call{Node: later.Node, Args: append(append([]Value{}, c.From(1)...), later.Args...), Keywords: keywords})
		}}, true
	case "importlib.import_module", "__import__", "werkzeug.utils.import_string":
		return m.ImportByName(c), true
	}
	return nil, false
}

func numbersBetween(c *Call) Value {
	from, to := Value(Number(0)), c.Arg(0)
	if len(c.Args) == 2 {
		from, to = c.Arg(0), c.Arg(1)
	}
	first, hasFirst := from.(Number)
	end, hasEnd := to.(Number)
	if !hasFirst || !hasEnd || len(c.Args) > 2 || !(end-first < 100) {
		return nil
	}
	list := &List{}
	for i := range int(end - first) {
		list.Items = append(list.Items, first+Number(i))
	}
	return list
}

// ImportByName answers a Python call that is given the dotted name of a module, or of something in one.
func (m *Machine) ImportByName(c *Call) Value {
	name, known := StringOf(c.Arg(0, "name"))
	if !known {
		return nil
	}
	if pkg, ok := StringOf(c.Arg(1, "package")); ok && strings.HasPrefix(name, ".") {
		name = pkg + name
	}
	name = strings.ReplaceAll(name, ":", ".")
	file, attribute := c.Node.File(), path.Ext(name)
	if m.locate(file, name) == "" && attribute != "" {
		return m.Get(m.Import(file, strings.TrimSuffix(name, attribute)), attribute[1:])
	}
	return m.Import(file, name)
}
