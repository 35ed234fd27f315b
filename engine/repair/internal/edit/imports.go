package edit

import (
	"bytes"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/source/syntax"
)

// wanted is an import to add. An empty name takes the whole module.
type wanted struct {
	file                *syntax.File
	module, name, local string
}

// Import makes an export of a module available at a place, and gives the name
// by which to call it there.
func (p *Patch) Import(at syntax.Node, module, name string) string {
	for _, taken := range visibleImports(at) {
		if sameModule(taken.Module, module) && taken.Name == name {
			return taken.Local.Text()
		}
	}
	for _, taken := range visibleImports(at) {
		if sameModule(taken.Module, module) && isWhole(taken) && taken.Bound() == taken.Module {
			return taken.Local.Text() + "." + name
		}
	}
	if !at.Lookup(name).Exists() {
		p.ImportAs(at, module, name, name)
		return name
	}
	local := code.FreeName(at, append(code.Words(module), name)...)
	p.ImportAs(at, module, name, local)
	return local
}

// ImportModule makes a whole module available at a place, and gives its name there.
func (p *Patch) ImportModule(at syntax.Node, module string) string {
	for _, taken := range visibleImports(at) {
		if sameModule(taken.Module, module) && isWhole(taken) {
			return taken.Local.Text()
		}
	}
	local := module
	if at.Lookup(local).Exists() {
		local = code.FreeName(at, module, "module")
	}
	p.ImportAs(at, module, "", local)
	return local
}

// ImportAs adds an import under a given local name. An empty name takes the whole module.
func (p *Patch) ImportAs(at syntax.Node, module, name, local string) {
	if w := (wanted{at.File(), module, name, local}); at.Exists() && !slices.Contains(p.imports, w) {
		p.imports = append(p.imports, w)
	}
}

func visibleImports(at node) []syntax.Import {
	return slices.DeleteFunc(at.File().Imports(), func(taken syntax.Import) bool {
		return !taken.Local.Exists() || taken.Node.HasToken("type") || at.Lookup(taken.Local.Text()).Name != taken.Local
	})
}

func isWhole(taken syntax.Import) bool { return taken.Name == "" || taken.Name == "default" }

func sameModule(a, b string) bool {
	return strings.TrimPrefix(a, "node:") == strings.TrimPrefix(b, "node:")
}

func (p *Patch) addImports(imports []wanted) {
	imports = slices.Clone(imports)
	slices.SortStableFunc(imports, func(a, b wanted) int { return strings.Compare(a.name, b.name) })
	for _, w := range imports {
		if !p.joinImport(w) {
			p.newImport(w)
		}
	}
}

func (w wanted) specifier(as string) string {
	if w.local == w.name {
		return w.name
	}
	return w.name + as + w.local
}

// joinImport adds a name to a statement that takes others from the same module, in their order if they have one.
func (p *Patch) joinImport(w wanted) bool {
	var entries []node
	for _, taken := range visibleImports(w.file.Root()) {
		entry := code.First(taken.Local.Ancestor("aliased_import", "import_specifier", "pair_pattern"), taken.Local)
		if entry.Parent().Is("dotted_name") {
			entry = entry.Parent()
		}
		listed := entry.Parent().Is("import_from_statement", "named_imports", "object_pattern")
		if listed && sameModule(taken.Module, w.module) && (len(entries) == 0 || entries[0].Parent() == entry.Parent()) {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 || w.name == "" || w.local != w.name {
		return false
	}
	separator := ", "
	if startsLine(entries[0]) {
		separator = ",\n" + Indentation(entries[0])
	}
	sorted := slices.IsSortedFunc(entries, func(a, b node) int { return strings.Compare(a.Text(), b.Text()) })
	if i := slices.IndexFunc(entries, func(n node) bool { return n.Text() > w.name }); sorted && i >= 0 {
		p.Wrap(entries[i], w.name+separator, "")
	} else {
		p.Wrap(entries[len(entries)-1], "", separator+w.name)
	}
	return true
}

var pythonStandard = strings.Fields(
	"base64 collections csv datetime decimal functools hashlib itertools json logging math operator os pathlib random re statistics string time typing urllib uuid",
)

func (p *Patch) newImport(w wanted) {
	var statements []node
	for _, taken := range w.file.Imports() {
		statement := code.Statement(taken.Node)
		// An import that comes after other work may come too late for the new one's users.
		if statement.Parent() == w.file.Root() && (len(statements) == 0 || statement.Line() <= w.file.LineOf(statements[len(statements)-1].End())+3) {
			statements = append(statements, statement)
		}
	}
	line := importLine(w)
	top, _, _ := strings.Cut(w.module, ".")
	standard := w.file.IsPython() && slices.Contains(pythonStandard, top) || strings.HasPrefix(w.module, "node:")
	switch {
	case len(statements) == 0:
		p.atTop(w.file, line)
	case !standard:
		p.After(statements[len(statements)-1], line)
	case w.file.IsPython() && !slices.Contains(pythonStandard, strings.Split(statements[0].Imports()[0].Module, ".")[0]):
		p.atTop(w.file, line)
	case w.file.IsPython() && (w.name != "" || line > statements[0].Text()) && statements[0].Is("import_statement"):
		p.After(statements[0], line)
	default:
		p.Wrap(statements[0], line+"\n", "")
	}
}

// atTop puts a line and a gap ahead of the first statement that is not a docstring or a directive.
func (p *Patch) atTop(file *syntax.File, line string) {
	for _, statement := range file.Root().Children() {
		directive := statement.Is("expression_statement") && statement.Child(0).IsString()
		if !directive && !statement.Is("hash_bang_line", "future_import_statement") {
			p.Wrap(statement, line+"\n\n", "")
			return
		}
	}
}

func importLine(w wanted) string {
	style, root := StyleOf(w.file.Root()), w.file.Root()
	module := w.module
	if !bytes.Contains(w.file.Source, []byte(style.quote+"node:")) {
		module = strings.TrimPrefix(module, "node:")
	}
	modern := root.ChildOf("import_statement", "export_statement").Exists() || strings.HasSuffix(w.file.Path, ".mjs") || root.File().IsTypeScript()
	switch {
	case style.Python && w.name == "" && w.local == module:
		return "import " + module
	case style.Python && w.name == "":
		return "import " + module + " as " + w.local
	case style.Python:
		return "from " + module + " import " + w.specifier(" as ")
	case !modern && isWhole(syntax.Import{Name: w.name}):
		return style.Declare(w.local, "require("+style.Quote(module)+")")
	case !modern:
		return style.Declare("{ "+w.specifier(": ")+" }", "require("+style.Quote(module)+")")
	case w.name == "":
		return "import * as " + w.local + " from " + style.Quote(module) + style.Semicolon
	case w.name == "default":
		return "import " + w.local + " from " + style.Quote(module) + style.Semicolon
	}
	return "import { " + w.specifier(" as ") + " } from " + style.Quote(module) + style.Semicolon
}
