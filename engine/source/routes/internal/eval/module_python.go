package eval

import (
	"path"
	"strings"

	"reprobe/engine/source/syntax"
)

// pythonModule makes a scope's variables into a module, whose submodules load when they are asked for.
func (m *Machine) pythonModule(file string, s *scope) *Object {
	dir := path.Dir(file)
	if m.project.File(file) == nil {
		dir = file
	}
	// Relative to the root, a module's name is one that locatePython finds again.
	dotted := func(name string) Value { return Text{S: strings.ReplaceAll(name, "/", "."), Guessed: true} }
	exports := &Object{open: true, born: m.steps}
	s.vars.set("__name__", dotted(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")))
	s.vars.set("__package__", dotted(dir))
	s.vars.set("__path__", &List{[]Value{Text{S: absolute(dir)}}})
	s.vars.set("__file__", Text{S: absolute(file)})
	exports.missing = func(name string) (Value, bool) {
		if v, ok := s.vars.lookup(name); ok {
			return v, true
		}
		if submodule := m.project.Submodule(file, name); submodule != "" {
			return m.Module(submodule), true
		}
		return Nothing{}, true
	}
	exports.inner = &s.vars
	return exports
}

func (m *Machine) importPython(statement syntax.Node, s *scope) {
	file := statement.File()
	for _, taken := range statement.Imports() {
		v := m.Import(file, taken.Module)
		switch taken.Name {
		case "":
			v = m.Import(file, taken.Bound())
		case "*":
			m.importAll(v, s)
			continue
		default:
			from, name := v, taken.Name
			if v = m.Get(from, name); v == (Nothing{}) && !variablesOf(from).Has(name) {
				// In a cycle, the name may be there by the time that it is used.
				v = &lazy{read: func() Value { return guess(m.Get(from, name)) }}
			}
		}
		m.write(&s.holder(taken.Local.Text(), true).vars, taken.Local.Text(), v)
	}
}

// variablesOf gives the variables of a Python module, or nil.
func variablesOf(module Value) *Object {
	object, _ := module.(*Object)
	if object == nil {
		return nil
	}
	variables, _ := object.inner.(*Object)
	return variables
}

func (m *Machine) importAll(module Value, s *scope) {
	variables := variablesOf(module)
	for _, name := range variables.Keys() {
		if !strings.HasPrefix(name, "_") {
			s.vars.set(name, variables.Get(name))
		}
	}
	for _, item := range Items(variables.Get("__all__")) {
		if name, ok := StringOf(item); ok {
			s.vars.set(name, m.Get(module, name))
		}
	}
	// What a library's star brings is not known; its classes, and Flask's request, are the names that count.
	if library, ok := module.(*Outside); ok {
		earlier := s.vars.missing
		s.vars.missing = func(name string) (Value, bool) {
			if earlier != nil && !strings.HasPrefix(library.Package, "flask") && library.Package != "fastapi" {
				return earlier(name)
			}
			if name == "request" || name != strings.ToLower(name) {
				return m.Get(library, name), true
			}
			return nil, false
		}
	}
}
