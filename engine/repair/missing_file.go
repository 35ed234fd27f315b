package repair

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
	"reprobe/engine/repair/internal/reply"
)

var (
	missingPath = regexp.MustCompile(`(?:no such file or directory, \w+|No such file or directory:) '(.*?)'|File at path (.*) does not exist`)
	fileReaders = []string{"readFileSync", "readFile", "createReadStream", "statSync", "stat", "open", "openSync", "send_file", "FileResponse", "getsize", "getmtime"}
	listers     = []string{"readdirSync", "readdir", "listdir", "scandir"}
	// pathMethods are those of Python's Path, whose receiver is the file.
	pathMethods = []string{"read_text", "read_bytes", "open", "stat", "iterdir"}
	fileWriters = []string{"writeFileSync", "writeFile", "appendFileSync", "appendFile", "createWriteStream", "mkdirSync", "mkdir", "makedirs", "write_text", "write_bytes", "rename", "renameSync", "replace"}
)

// missingFile answers 404 for a file that the request asked for, and starts
// from nothing where the app's own store has not been written yet.
func missingFile(s *scene) []fix {
	if s.quoted(missingPath) == "" {
		return nil
	}
	isRead := func(call node) bool { return s.fileOf(call).Exists() && !isFileWrite(call) }
	reads := keep(s.near(code.Calls...), isRead)
	if len(reads) == 0 {
		reads = keep(s.InReach(code.Calls...), isRead)
	}
	return each(reads, func(read node) []fix {
		file, chosen, repeated := s.fileOf(read), false, false
		s.Sources([]node{file}, func(source flow.Origin) {
			chosen = chosen || source.Kind == flow.Request
			repeated = repeated || source.Kind == flow.Element && s.loopsOver(source, read)
		})
		stored := s.isStore(file) && (!chosen || code.Named(read, listers...) && len(s.PathParams) == 0)
		switch {
		case repeated:
			return attempt("Give null for a file that is not there.", "A record may name a file that does not exist, and callers accept null.", func(p *edit.Patch) bool {
				return s.isRepeatable(file) && s.nulling(p).when(exists(p, read, file.Text()), read)
			})
		case stored:
			return s.startEmpty(read, file)
		case chosen || code.Named(read, "createReadStream", "send_file", "FileResponse") && !s.existsElsewhere():
			return s.fileNotFound(read, file)
		}
		return nil
	})
}

// fileOf is the path that a call into the file system is about.
func (s *scene) fileOf(call node) node {
	pkg, _ := s.Project.Origin(call.Callee())
	switch {
	case s.Callee(call).Exists():
		return node{}
	case code.IsPython(call) && pkg == "" && code.Named(call, append(pathMethods, "write_text", "write_bytes", "mkdir")...) && code.Receiver(call).Exists():
		return code.Receiver(call)
	case code.Named(call, slices.Concat(fileReaders, listers, fileWriters)...):
		return code.First(call.Argument(0), call.Keyword("path"))
	}
	return node{}
}

func isFileWrite(call node) bool {
	return code.Named(call, fileWriters...) || code.Named(call, "open") && slices.ContainsFunc(call.Field("arguments").Children(), func(argument node) bool {
		mode, _ := code.Value(argument).Literal()
		return slices.Contains([]string{"w", "a", "wb", "ab", "w+", "a+"}, mode)
	})
}

// isStore says whether the app writes the file itself, or its name says that it fills up as the app is used.
func (s *scene) isStore(file node) bool {
	if s.existsElsewhere() {
		return false
	}
	for call := range s.All(code.Calls...) {
		if isFileWrite(call) && slices.ContainsFunc(append(call.Arguments(), code.Receiver(call)), func(target node) bool {
			return target.Exists() && (s.Trace(target).Node.Text() == s.Trace(file).Node.Text() || code.IsVariable(file) && code.Mentions(s.Trace(target).Node, file.Text()))
		}) {
			return true
		}
	}
	return code.HasWord(path.Base(s.quoted(missingPath))+" "+code.Name(file), "upload log cache history store")
}

// existsElsewhere says whether the project has a file of the missing one's name, so that it is the path that is wrong.
func (s *scene) existsElsewhere() bool {
	name, found := path.Base(s.quoted(missingPath)), false
	_ = fs.WalkDir(os.DirFS(s.Project.Root()), ".", func(at string, entry fs.DirEntry, _ error) error {
		if found = found || path.Base(at) == name; entry != nil && entry.IsDir() && slices.Contains([]string{"node_modules", ".git", "site-packages"}, entry.Name()) {
			return fs.SkipDir
		}
		return nil
	})
	return found
}

func (s *scene) isRepeatable(file node) bool {
	return all(slices.Collect(file.Find(code.Calls...)), func(call node) bool { return code.Named(call, "join", "resolve", "Path", "dirname") })
}

// exists spells the test that a file is there.
func exists(p *edit.Patch, read node, file string) string {
	switch {
	case !code.IsPython(read):
		return p.Import(read, "node:fs", "existsSync") + "(" + file + ")"
	case code.Named(read, pathMethods...) && code.Receiver(read).Exists() && code.Receiver(read).Text() != "os",
		code.Imports(read.File(), "pathlib") && code.Operator(read.Argument(0).Declaration().Value) == "/":
		if strings.Contains(file, " / ") && !strings.HasPrefix(file, "(") {
			file = "(" + file + ")"
		}
		return file + ".exists()"
	}
	return p.ImportModule(read, "os") + ".path.exists(" + file + ")"
}

func (s *scene) fileNotFound(read, file node) []fix {
	const summary, assumes = "Answer 404 when the file is not there.", "A request may name a file that does not exist, and that is no fault of the deployment."
	refusal := reply.Refusal{Status: 404, Message: "file not found"}
	return s.guardsImporting(summary, assumes, func(p *edit.Patch) guard {
		unfit := func(name string) string {
			at := read
			if site := s.answeringSite(file); site.File() != nil && site.File() != read.File() && !code.IsPython(read) && !code.Mentions(read, name) {
				at = site
			}
			return edit.StyleOf(read).Not(exists(p, at, name))
		}
		return guard{file, unfit, refusal, "file path"}
	})
}
