package eval

import (
	"path"
	"strings"

	"reprobe/engine/source/syntax"
)

type module struct {
	// holder has the module's value under "exports", where CommonJS may replace it.
	holder *Object
	isESM  bool
}

func (mod *module) exports() Value { return mod.holder.Get("exports") }

// load runs a module once, as an import would. In a cycle it gives what there is so far.
func (m *Machine) load(file string) *module {
	if mod := m.modules[file]; mod != nil {
		return mod
	}
	source := m.project.File(file)
	isPackage := path.Base(file) == "__init__.py"
	if source.IsPython() {
		parent := path.Dir(file)
		if isPackage {
			parent = path.Dir(parent)
		}
		if init := path.Join(parent, "__init__.py"); init != file && m.project.File(init) != nil {
			m.load(init)
		}
		if mod := m.modules[file]; mod != nil {
			return mod
		}
	}
	s := m.newScope(nil, true)
	mod := &module{holder: m.newObject()}
	m.modules[file] = mod
	switch {
	case path.Ext(file) == ".json":
		mod.holder.set("exports", m.readJSON(file))
	case source == nil || source.IsPython():
		mod.holder.set("exports", m.pythonModule(file, s))
	default:
		mod.holder.set("exports", m.newObject())
		s.vars.set("module", mod.holder)
		s.vars.set("exports", mod.exports())
		mod.holder.open = true
	}
	if source != nil {
		m.runFile(source, s)
	}
	return mod
}

func (m *Machine) runFile(file *syntax.File, s *scope) {
	exploring, outer, nesting := m.exploring, m.branch, m.nesting
	m.exploring, m.branch, m.nesting = false, nil, 0
	m.hoist(file.Root(), s)
	for statement := range file.Root().Each() {
		if statement.Is("import_statement") && !file.IsPython() {
			m.importScript(statement, s)
		}
	}
	for statement := range file.Root().Each() {
		m.afresh(idleSteps, func() { m.exec(statement, s) })
	}
	m.exploring, m.branch, m.nesting = exploring, outer, nesting
	m.Progress()
}

// Module gives what the module at a path exports.
func (m *Machine) Module(file string) Value { return m.load(file).exports() }

// Import gives what a module's name leads to from a file. The name may also be an absolute path.
func (m *Machine) Import(from *syntax.File, name string) Value {
	if file := m.locate(from, name); file != "" {
		return m.Module(file)
	}
	pkg, rest := syntax.OutsideName(from, name)
	if pkg == "" || strings.HasPrefix(pkg, "/") {
		return nil
	}
	return m.outside(&Outside{Package: pkg, Name: rest})
}

func (m *Machine) locate(from *syntax.File, name string) string {
	if name = strings.TrimPrefix(name, "file://"); strings.HasPrefix(name, "/") && !from.IsPython() {
		return m.project.Script(ProjectPath(name))
	}
	return m.project.Locate(from, name)
}

func (m *Machine) requireFrom(file *syntax.File) Value {
	return &Native{func(c *Call) Value {
		if name, ok := StringOf(c.Arg(0)); ok {
			return m.Import(file, name)
		}
		return nil
	}}
}

func (m *Machine) importDynamically(from *syntax.File, specifier Value) Value {
	name, ok := StringOf(specifier)
	if !ok {
		return nil
	}
	exports := m.Import(from, name)
	if mod := m.modules[m.locate(from, name)]; mod == nil || mod.isESM {
		return exports
	}
	namespace := m.newObject()
	namespace.spread(exports)
	namespace.set("default", DefaultOf(exports))
	return namespace
}

// DefaultOf gives a module's default export, which for CommonJS is all that it exports.
func DefaultOf(exports Value) Value {
	if object, ok := exports.(*Object); ok && object.Has("default") {
		return object.Get("default")
	}
	return exports
}

// linkTo runs the module that an import names, and gives a live link to what it takes.
func (m *Machine) linkTo(taken syntax.Import) Value {
	from := taken.Node.File()
	if m.locate(from, taken.Module) == "" {
		if taken.Name == "" {
			return m.Import(from, taken.Module)
		}
		return m.Get(m.Import(from, taken.Module), taken.Name)
	}
	mod := m.load(m.locate(from, taken.Module))
	return &lazy{read: func() Value {
		switch taken.Name {
		case "", "*":
			return mod.exports()
		case "default":
			return DefaultOf(mod.exports())
		}
		if v := m.Get(mod.exports(), taken.Name); v != (Nothing{}) {
			return v
		}
		return nil
	}}
}

func (m *Machine) importScript(statement syntax.Node, s *scope) {
	if statement.HasToken("type") {
		return
	}
	for _, taken := range statement.Imports() {
		s.vars.set(taken.Local.Text(), m.linkTo(taken))
	}
}

func (m *Machine) export(statement syntax.Node, s *scope) {
	mod := m.modules[statement.File().Path]
	exports, ok := mod.exports().(*Object)
	switch {
	case statement.HasToken("="):
		mod.holder.set("exports", m.eval(statement.Child(0), s))
		return
	case !ok || statement.HasToken("type"):
		return
	}
	mod.isESM = true
	link := func(exported, local string) {
		if statement.HasToken("default") {
			exported = "default"
		}
		exports.set(exported, &lazy{read: func() Value { return s.value(local) }})
	}
	if statement.Field("source").Exists() {
		m.reexport(statement, exports)
		return
	}
	if value := statement.Field("value"); value.Exists() {
		exports.set("default", m.eval(value, s))
	}
	before := len(s.vars.keys)
	declaration := statement.Field("declaration")
	m.exec(declaration, s)
	if name := declaration.Field("name").Text(); name != "" {
		link(name, name)
	}
	for _, name := range s.vars.keys[before:] {
		link(name, name)
	}
	for specifier := range statement.ChildOf("export_clause").Each() {
		names := specifier.Children()
		if len(names) > 0 {
			link(names[len(names)-1].Text(), names[0].Text())
		}
	}
}

func (m *Machine) reexport(statement syntax.Node, exports *Object) {
	for _, taken := range statement.Imports() {
		if taken.Name != "*" {
			exports.set(taken.Local.Text(), m.linkTo(taken))
		} else if other, ok := m.Import(statement.File(), taken.Module).(*Object); ok {
			for _, name := range other.keys {
				if name != "default" {
					exports.set(name, &lazy{read: func() Value { return other.Get(name) }})
				}
			}
		}
	}
}
