package rules

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

var (
	typesOnly   = regexp.MustCompile(`«(.*?)»`)
	indentation = regexp.MustCompile(`(?m)^(  )+`)
)

// written fills in a template in the manner of a file: with its quotes and
// indentation, with or without semicolons, and with what stands in «» only if it is TypeScript.
func written(file *syntax.File, template string, args ...any) string {
	if file.IsTypeScript() {
		template = typesOnly.ReplaceAllString(template, "$1")
	} else {
		template = typesOnly.ReplaceAllString(template, "")
	}
	for literal := range file.Root().Find("string") {
		if literal.Text()[0] == '"' {
			template = strings.ReplaceAll(template, "'", `"`)
		}
		break
	}
	for statement := range file.Root().Find("import_statement", "lexical_declaration", "variable_declaration", "expression_statement") {
		if !strings.HasSuffix(statement.Text(), ";") {
			template = strings.TrimSuffix(strings.ReplaceAll(template, ";\n", "\n"), ";")
		}
		break
	}
	template = indentation.ReplaceAllStringFunc(template, func(spaces string) string { return strings.Repeat(indentOf(file), len(spaces)/2) })
	return fmt.Sprintf(template, args...)
}

// indentOf is one level of a file's indentation.
func indentOf(file *syntax.File) string {
	if bytes.Contains(file.Source, []byte("\n\t")) {
		return "\t"
	}
	return "  "
}

func isModule(file *syntax.File) bool {
	return file.Root().ChildOf("import_statement").Exists() || file.Root().ChildOf("export_statement").Exists() || path.Ext(file.Path) == ".mjs"
}

// statementOf gives the statement that holds a node, if others can stand beside it.
func statementOf(n syntax.Node) (syntax.Node, error) {
	for at := n; at.Exists() && (at == n || !at.IsFunction() && !at.IsClass()); at = at.Parent() {
		if at.Parent().Is("program", "statement_block") {
			return at, nil
		}
	}
	return syntax.Node{}, leave("there is no place for a statement beside %s", n.Location())
}

// insertAfter puts code on new lines after a statement and any comment on its last line.
func (d *draft) insertAfter(statement syntax.Node, code string) {
	name := statement.File().Path
	text := d.text(name)
	_, indent := lineStart(text, statement.Start())
	end := statement.End()
	rest, _, _ := strings.Cut(text[end:], "\n")
	if rest = strings.TrimRight(rest, "\r"); strings.TrimSpace(rest) == "" || strings.HasPrefix(strings.TrimSpace(rest), "//") {
		end += len(rest)
	} else if !strings.HasSuffix(code, ";") {
		code += ";"
	}
	d.splice(name, end, end, indented("\n"+code, indent))
}

// insertBefore puts code ahead of a statement and the comments that introduce it.
func (d *draft) insertBefore(statement syntax.Node, code string) {
	name := statement.File().Path
	text := d.text(name)
	start, indent := lineStart(text, statement.Start())
	if start+len(indent) != statement.Start() {
		d.splice(name, statement.Start(), statement.Start(), indented(code+"\n", indent))
		return
	}
	for start > 0 {
		above, _ := lineStart(text, start-1)
		line := strings.TrimSpace(text[above:start])
		if !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") && !strings.HasPrefix(line, "*") {
			break
		}
		start = above
	}
	d.splice(name, start, start, indent+indented(code, indent)+"\n")
}

// remove deletes a node, with its line if nothing else stands there.
func (d *draft) remove(n syntax.Node) {
	text := d.text(n.File().Path)
	start, end := n.Start(), n.End()
	if after := strings.TrimLeft(text[end:], " "); strings.HasPrefix(after, ",") {
		end = len(text) - len(after) + 1
	}
	first, indent := lineStart(text, start)
	if rest, _, found := strings.Cut(text[end:], "\n"); found && first+len(indent) == start && strings.TrimSpace(rest) == "" {
		start, end = first, end+len(rest)+1
	}
	d.splice(n.File().Path, start, end, "")
}

// freshName gives the wanted name, with a number if the file already uses it.
func freshName(file *syntax.File, wanted string) string {
	name := wanted
	for n := 2; flow.Any(file.Root().Find("identifier", "shorthand_property_identifier_pattern"), func(used syntax.Node) bool { return used.Text() == name }); n++ {
		name = wanted + strconv.Itoa(n)
	}
	return name
}

// importInto makes an export of a module known in a file, and gives its local
// name. The export "default" is bound to the wanted name.
func (d *draft) importInto(file *syntax.File, module, export, wanted string) string {
	key := [2]string{file.Path, module + " " + export}
	if name, done := d.names[key]; done {
		return name
	}
	for _, taken := range file.Imports() {
		whole := taken.Name == "" && taken.Node.IsCall() && export == "default"
		if taken.Module == module && (taken.Name == export || whole) && taken.Local.Exists() && isInHeader(taken.Node) {
			return taken.Local.Text()
		}
	}
	name := freshName(file, wanted)
	d.names[key] = name
	template, rename := "const %s = require('%s');", ": "
	if isModule(file) {
		template, rename = "import %s from '%s';", " as "
	}
	binding := name
	if export == name {
		binding = "{ " + name + " }"
	} else if export != "default" {
		binding = "{ " + export + rename + name + " }"
	}
	for i, earlier := range d.splices[file.Path] {
		// A second name from one module joins the first.
		before, after, found := strings.Cut(earlier.text, " }")
		if found && export != "default" && strings.Contains(after, written(file, "'%s'", module)) {
			d.splices[file.Path][i].text = before + "," + binding[1:] + after
			return name
		}
	}
	if last := header(file); last.Exists() {
		d.insertAfter(last, written(file, template, binding, module))
	} else {
		d.insertBefore(file.Root().Child(0), written(file, template, binding, module))
	}
	return name
}

// header gives the last of the imports and directives with which a file begins.
func header(file *syntax.File) (last syntax.Node) {
	for statement := range file.Root().Each() {
		value := statement.Child(0).Field("value")
		if object, _ := value.Member(); object.Exists() {
			value = object
		}
		directive := statement.Is("expression_statement") && statement.Child(0).Is("string")
		settings := strings.HasPrefix(statement.Text(), "require(") && strings.Contains(statement.Text(), "dotenv")
		if !statement.Is("import_statement", "hash_bang_line") && value.Callee().Text() != "require" && !directive && !settings {
			break
		}
		last = statement
	}
	return last
}

func isInHeader(n syntax.Node) bool {
	return n.Is("import_statement") || n.End() <= header(n.File()).End()
}

// specifier spells the import of one of the project's files from another, as
// the app spells its other imports.
func (d *draft) specifier(from *syntax.File, target string) string {
	relative, _ := filepath.Rel(path.Dir(from.Path), target)
	if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, "../") {
		relative = "./" + relative
	}
	extension := path.Ext(relative)
	bare := strings.TrimSuffix(relative, extension)
	if !from.IsTypeScript() {
		if isModule(from) || extension != ".js" {
			return relative
		}
		return bare
	}
	for _, file := range append([]*syntax.File{from}, d.code.Own...) {
		for _, taken := range file.Imports() {
			switch used := path.Ext(taken.Module); {
			case !file.IsTypeScript() || d.graph.File(d.graph.Locate(file, taken.Module)) == nil:
			case slices.Contains([]string{".ts", ".tsx", ".mts"}, used):
				return relative
			case slices.Contains([]string{".js", ".jsx", ".mjs"}, used):
				return bare + strings.Replace(strings.TrimSuffix(extension, "x"), "t", "j", 1)
			default:
				return bare
			}
		}
	}
	if kind := d.manifest.Get("type"); kind != nil && kind.Text == "module" && d.stack == Express {
		return bare + ".js"
	}
	return bare
}

// freshFile names a new file beside another, in the same language.
func (d *draft) freshFile(beside *syntax.File, stem, extension string) string {
	name := path.Join(path.Dir(beside.Path), stem)
	for n := 2; d.graph.Script(name) != "" || d.files.Has(name+extension); n++ {
		name = path.Join(path.Dir(beside.Path), stem+strconv.Itoa(n))
	}
	return name + extension
}
