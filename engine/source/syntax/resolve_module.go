package syntax

import "strings"

// imported gives what an import stands for. What require gives is the module's
// `module.exports`, where it sets that.
func (r *resolver) imported(from *File, taken Import, commonJS bool) meaning {
	found := r.moduleAt(r.Locate(from, taken.Bound()))
	switch {
	case found.module == "":
		found.pkg, found.name = OutsideName(from, taken.Bound())
	case commonJS:
		if whole := r.wholeExport(found.node.file); whole.exists() {
			return whole
		}
	}
	if taken.Name == "" {
		return found
	}
	return r.member(found, taken.Name)
}

// OutsideName splits the name of a module from outside the project as Origin
// does. It gives empty strings for a relative one.
func OutsideName(from *File, module string) (pkg, name string) {
	switch {
	case strings.HasPrefix(module, "."):
	case from.IsPython():
		pkg, name, _ = strings.Cut(module, ".")
	default:
		pkg = strings.TrimPrefix(module, "node:")
	}
	return pkg, name
}

func (r *resolver) moduleAt(path string) meaning {
	if file := r.File(path); file != nil {
		return meaning{node: file.Root(), module: path}
	}
	return meaning{module: path}
}

func (r *resolver) wholeExport(file *File) meaning {
	if file == nil {
		return meaning{}
	}
	if values := file.scopes().assigned["module.exports"]; len(values) > 0 {
		return r.follow(values[len(values)-1])
	}
	for statement := range file.Root().Each() {
		if statement.Is("export_statement") && statement.HasToken("=") {
			return r.follow(statement.Child(0))
		}
	}
	return meaning{}
}

func (r *resolver) export(module, name string) meaning {
	file := r.File(module)
	if file != nil && !file.IsPython() {
		return r.scriptExport(file, name)
	}
	// A submodule comes first when the package only imports it: `from . import views`.
	submodule := r.moduleAt(r.Submodule(module, name))
	if file == nil {
		return submodule
	}
	binding := file.Root().Lookup(name)
	switch {
	case submodule.exists() && (!binding.Exists() || binding.Kind == BoundImport && r.Locate(file, binding.Import.Module) == module):
		return submodule
	case binding.Exists():
		return r.bound(binding)
	}
	return r.starred(file, name)
}

// starred looks for a name in the project's modules from which a file takes everything.
func (r *resolver) starred(file *File, name string) meaning {
	for statement := range file.Root().Each() {
		if !statement.ChildOf("wildcard_import").Exists() && !statement.HasToken("*") {
			continue
		}
		for _, taken := range statement.Imports() {
			if found := r.member(r.moduleAt(r.Locate(file, taken.Module)), name); found.exists() {
				return found
			}
		}
	}
	return meaning{}
}

func (r *resolver) scriptExport(file *File, name string) meaning {
	for statement := range file.Root().Each() {
		if statement.Is("export_statement") {
			if found := r.exportedBy(statement, name); found.exists() {
				return found
			}
		}
	}
	for _, target := range []string{"exports.", "module.exports."} {
		if values := file.scopes().assigned[target+name]; len(values) > 0 {
			return r.follow(values[len(values)-1])
		}
	}
	whole := r.wholeExport(file)
	switch {
	case name == "default" && whole.exists():
		return whole
	case name == "default":
		return r.moduleAt(file.Path)
	case whole.exists():
		return r.member(whole, name)
	}
	return r.starred(file, name)
}

func (r *resolver) exportedBy(statement Node, name string) meaning {
	declaration := statement.Field("declaration")
	switch {
	case statement.Field("source").Exists():
		for _, taken := range statement.Imports() {
			if taken.Local.Text() == name {
				return r.imported(statement.file, taken, false)
			}
		}
	case statement.HasToken("default"):
		if name == "default" && declaration.Exists() {
			return meaning{node: declaration}
		} else if name == "default" {
			return r.follow(statement.Field("value"))
		}
	case declaration.Exists():
		if binding := statement.Lookup(name); declaration.Contains(binding.Name) {
			return r.bound(binding)
		}
	}
	for specifier := range statement.ChildOf("export_clause").Each() {
		local, alias := specifier.Field("name"), specifier.Field("alias")
		if alias.Text() == name || !alias.Exists() && local.Text() == name {
			return r.follow(local)
		}
	}
	return meaning{}
}
