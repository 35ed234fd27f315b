package syntax

import "strings"

// Import is one thing that a file takes from a module.
type Import struct {
	// Module is as written: "./db", "node:fs", "os.path" or "..models".
	Module string
	// Name is the export that is taken: "default" for a default import, "*" for
	// Python's star or `export *`, and empty for the whole module.
	Name string
	// Local is the identifier that it is bound to, if there is one.
	Local Node
	// Node is the statement, or the call of require or import.
	Node Node
}

// Imports lists what the file imports, requires or exports from elsewhere, at any depth, in order.
func (f *File) Imports() []Import {
	var imports []Import
	for n := range f.Root().Find("import_statement", "import_from_statement", "export_statement", "call_expression") {
		imports = append(imports, n.Imports()...)
	}
	return imports
}

// Imports lists what one statement, or one call of require or import, takes.
func (n Node) Imports() []Import {
	switch {
	case n.Is("call_expression"):
		return requireImports(n)
	case n.file.IsPython():
		return pythonImports(n)
	}
	clause := n.ChildOf("import_require_clause")
	if module, ok := clause.Field("source").Literal(); ok {
		return []Import{{module, "", clause.Child(0), n}}
	}
	module, ok := n.Field("source").Literal()
	if !ok {
		return nil
	}
	var imports []Import
	for part := range n.Find("import_clause", "namespace_import", "import_specifier", "export_specifier", "namespace_export") {
		name, local := part.Field("name"), part.Field("alias")
		switch {
		case part.Is("import_clause") && part.Child(0).Is("identifier"):
			imports = append(imports, Import{module, "default", part.Child(0), n})
		case part.Is("namespace_import", "namespace_export"):
			imports = append(imports, Import{module, "", part.Child(0), n})
		case name.Exists() && local.Exists():
			imports = append(imports, Import{module, name.Text(), local, n})
		case name.Exists():
			imports = append(imports, Import{module, name.Text(), name, n})
		}
	}
	switch {
	case imports != nil:
		return imports
	case n.HasToken("*"):
		return []Import{{Module: module, Name: "*", Node: n}}
	}
	return []Import{{Module: module, Node: n}}
}

// required gives the module that a call of require or import names.
func (n Node) required() (string, bool) {
	if callee := n.Callee(); callee.Is("import") || callee.Is("identifier") && callee.Text() == "require" {
		return n.Argument(0).Literal()
	}
	return "", false
}

func requireImports(call Node) []Import {
	module, ok := call.required()
	if !ok {
		return nil
	}
	holder, name := call.Parent(), ""
	if object, member := holder.Member(); object == call {
		holder, name = holder.Parent(), member
	}
	if holder.Is("await_expression") {
		holder = holder.Parent()
	}
	var imports []Import
	if holder.Is("variable_declarator") {
		eachName(holder.Field("name"), nil, func(local Node, path []string) {
			if name == "" && len(path) > 0 {
				imports = append(imports, Import{module, path[0], local, call})
			} else {
				imports = append(imports, Import{module, name, local, call})
			}
		})
	}
	if imports == nil {
		return []Import{{Module: module, Name: name, Node: call}}
	}
	return imports
}

func pythonImports(n Node) []Import {
	from := strings.Join(strings.Fields(n.Field("module_name").Text()), "")
	var imports []Import
	for part := range n.Each() {
		name, local := part, part.Child(0)
		if part.Is("aliased_import") {
			name, local = part.Field("name"), part.Field("alias")
		}
		switch {
		case part.Is("wildcard_import"):
			imports = append(imports, Import{Module: from, Name: "*", Node: n})
		case part.FieldName() != "name":
		case from == "":
			imports = append(imports, Import{name.Text(), "", local, n})
		default:
			imports = append(imports, Import{from, name.Text(), local, n})
		}
	}
	return imports
}

// Bound is the module that Local stands for or is taken from. It differs from
// Module only in Python, where `import a.b` binds a.
func (i Import) Bound() string {
	if i.Name == "" && i.Local.Parent().Is("dotted_name") {
		return i.Local.Text()
	}
	return i.Module
}
