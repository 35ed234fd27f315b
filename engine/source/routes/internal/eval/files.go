package eval

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// virtualRoot is where the program is told that it lives. The only files that it
// can list there are the project's source files.
const virtualRoot = "/project"

func absolute(file string) string { return path.Join(virtualRoot, file) }

// ProjectPath turns a path that the program holds into one under the project's root.
func ProjectPath(file string) string {
	return path.Join(".", strings.TrimPrefix(strings.TrimPrefix(file, "file://"), virtualRoot))
}

func importMeta(file *syntax.File) *Object {
	name := absolute(file.Path)
	return ObjectOf([]string{"url", "filename", "dirname"}, Text{S: "file://" + name}, Text{S: name}, Text{S: path.Dir(name)})
}

// Folder names the source files, and the folders with some, in a folder under the root.
func (m *Machine) Folder(dir string) []string {
	if m.folders == nil {
		m.folders = map[string][]string{}
		for _, file := range m.project.Files() {
			for at, isNew := file.Path, true; isNew && at != "."; at = path.Dir(at) {
				parent := path.Dir(at)
				isNew = m.folders[parent] == nil
				m.folders[parent] = append(m.folders[parent], path.Base(at))
			}
		}
	}
	return m.folders[dir]
}

// strs gives arguments that are all known text.
func strs(values []Value) ([]string, bool) {
	var known []string
	for _, v := range values {
		s, ok := StringOf(v)
		if !ok {
			return nil, false
		}
		known = append(known, s)
	}
	return known, len(known) > 0
}

var libraryAlias = strings.NewReplacer(
	"os.path.",
	"path.",
	"path.posix.",
	"path.",
	"posixpath.",
	"path.",
	"fs.promises.",
	"fs.",
	"fs-extra.",
	"fs.",
	"Sync",
	"",
)

func (m *Machine) fileLibrary(name string, c *Call) (Value, bool) {
	name = libraryAlias.Replace(name)
	if name == "process.cwd" || name == "os.getcwd" || name == "path.resolve" && len(c.Args) == 0 {
		return Text{S: virtualRoot}, true
	}
	if v, ok := pathLibrary(name, c); ok {
		return v, true
	}
	first := c.Arg(0, "path")
	if list, ok := first.(*List); ok {
		first = list.get("0")
	}
	file, known := StringOf(first)
	if !known {
		return nil, false
	}
	switch dir := ProjectPath(file); name {
	case "fs.readdir", "os.listdir", "os.scandir":
		return m.readFolder(dir, name == "os.scandir", c), true
	case "fs.stat", "fs.lstat":
		return m.folderEntry(dir), true
	case "fs.exists", "path.exists", "path.isfile", "path.isdir":
		isFile, isDir := m.project.File(dir) != nil, m.Folder(dir) != nil
		if isFile || isDir || syntax.LanguageOf(dir, nil) != "" {
			return Bool(isFile && name != "path.isdir" || isDir && name != "path.isfile"), true
		}
	case "pathlib.Path":
		return filePath{m, file}, true
	case "pkgutil.iter_modules", "pkgutil.walk_packages":
		return m.pythonModules(dir, c), true
	case "glob", "glob.sync", "glob.glob", "fast-glob", "fast-glob.sync", "globby", "globby.globby", "globby.sync":
		return listOfStrings(m.glob(file, c)), true
	}
	return nil, false
}

func pathLibrary(name string, c *Call) (Value, bool) {
	if name == "path.join" {
		joined, _ := joinItems(&List{c.Args}, Text{S: "/"}).(Text)
		return Text{path.Clean(joined.S), joined.Guessed}, true
	}
	args, known := strs(c.Args)
	if !known {
		return nil, false
	}
	file, last := args[0], args[len(args)-1]
	base, extension := path.Base(file), path.Ext(file)
	switch name {
	case "path.resolve", "path.abspath", "path.realpath":
		resolved := virtualRoot
		for _, part := range args {
			if path.IsAbs(part) {
				resolved = "/"
			}
			resolved = path.Join(resolved, part)
		}
		return Text{S: resolved}, true
	case "path.relative":
		return Text{S: strings.TrimPrefix(strings.TrimPrefix(last, file), "/")}, true
	case "path.dirname":
		return Text{S: path.Dir(file)}, true
	case "path.basename":
		return Text{S: strings.TrimSuffix(base, strings.Join(args[1:], ""))}, true
	case "path.extname":
		return Text{S: extension}, true
	case "path.splitext":
		return listOfStrings([]string{strings.TrimSuffix(file, extension), extension}), true
	case "path.parse":
		return ObjectOf(
			[]string{"name", "base", "ext", "dir"},
			listOfStrings([]string{strings.TrimSuffix(base, extension), base, extension, path.Dir(file)}).Items...), true
	case "url.fileURLToPath", "url.pathToFileURL", "path.normalize":
		return Text{S: strings.TrimPrefix(file, "file://")}, true
	case "URL", "url.URL":
		if from, ok := strings.CutPrefix(last, "file://"); ok && len(args) == 2 {
			return Text{S: path.Join(path.Dir(from), file)}, true
		}
	}
	return nil, false
}

func (m *Machine) readFolder(dir string, asEntries bool, c *Call) Value {
	names := m.Folder(dir)
	if names == nil {
		return nil
	}
	if m.Get(c.Arg(1), "recursive") == Bool(true) {
		names = m.filesUnder(dir)
	}
	list := listOfStrings(names)
	for i, name := range names {
		if asEntries || m.Get(c.Arg(1), "withFileTypes") == Bool(true) {
			list.Items[i] = m.folderEntry(path.Join(dir, name))
		}
	}
	if callback, ok := c.Arg(len(c.Args) - 1).(*Function); ok {
		m.Call(callback, c.with(Nothing{}, list))
	}
	return list
}

func (m *Machine) folderEntry(file string) Value {
	is := func(holds bool) Value { return &Native{func(*Call) Value { return Bool(holds) }} }
	isDir := m.Folder(file) != nil
	return ObjectOf(
		[]string{"name", "isDirectory", "is_dir", "isFile", "is_file"},
		Text{S: path.Base(file)},
		is(isDir),
		is(isDir),
		is(!isDir),
		is(!isDir),
	)
}

// filesUnder lists the source files under a folder, relative to it.
func (m *Machine) filesUnder(dir string) []string {
	var files []string
	for _, name := range m.Folder(dir) {
		m.steps++
		if m.project.File(path.Join(dir, name)) != nil {
			files = append(files, name)
		}
		for _, inner := range m.filesUnder(path.Join(dir, name)) {
			files = append(files, name+"/"+inner)
		}
	}
	return files
}

var globSyntax = strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*`, `[^/]*`, `\{`, `(`, `\}`, `)`, `,`, `|`)

func (m *Machine) glob(pattern string, c *Call) []string {
	wild := strings.IndexAny(pattern+"*", "*{")
	fixed := pattern[:strings.LastIndexByte(pattern[:wild], '/')+1]
	dir := fixed
	if cwd, ok := StringOf(m.Get(c.Arg(1), "cwd")); ok {
		dir = path.Join(cwd, fixed)
	}
	expression, err := regexp.Compile("^" + globSyntax.Replace(regexp.QuoteMeta(pattern[len(fixed):])) + "$")
	files := slices.DeleteFunc(m.filesUnder(ProjectPath(dir)), func(file string) bool { return err != nil || !expression.MatchString(file) })
	for i := range files {
		files[i] = fixed + files[i]
	}
	return files
}

func (m *Machine) pythonModules(dir string, c *Call) Value {
	prefix, _ := StringOf(c.Arg(1, "prefix"))
	modules := &List{}
	for _, name := range m.Folder(dir) {
		if name != "__init__.py" {
			module, isFile := strings.CutSuffix(name, ".py")
			text, isPackage := Text{S: prefix + module}, Bool(!isFile)
			modules.Items = append(modules.Items, ObjectOf([]string{"1", "name", "2", "ispkg"}, text, text, isPackage, isPackage))
		}
	}
	return modules
}
