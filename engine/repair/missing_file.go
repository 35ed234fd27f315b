package repair

import (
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
	fileReaders = []string{
		"readFileSync",
		"readFile",
		"createReadStream",
		"statSync",
		"stat",
		"open",
		"openSync",
		"send_file",
		"FileResponse",
		"getsize",
		"getmtime",
	}
	listers = []string{"readdirSync", "readdir", "listdir", "scandir"}
	// pathMethods are those of Python's Path, whose receiver is the file.
	pathMethods = []string{"read_text", "read_bytes", "open", "stat", "iterdir"}
	fileWriters = []string{
		"writeFileSync",
		"writeFile",
		"appendFileSync",
		"appendFile",
		"createWriteStream",
		"mkdirSync",
		"mkdir",
		"makedirs",
		"write_text",
		"write_bytes",
		"rename",
		"renameSync",
		"replace",
	}
)

// missingFile answers 404 for a file that the request asked for, and starts
// from nothing where the app's own store has not been written yet.
func missingFile(c *crashContext) []fix {
	if c.quoted(missingPath) == "" {
		return nil
	}
	isRead := func(call node) bool { return fileOf(c, call).Exists() && !isFileWrite(call) }
	reads := keep(c.near(code.Calls...), isRead)
	if len(reads) == 0 {
		reads = keep(c.InReach(code.Calls...), isRead)
	}
	return each(reads, func(read node) []fix {
		file, chosen, repeated := fileOf(c, read), false, false
		c.Sources([]node{file}, func(source flow.Origin) {
			chosen = chosen || source.Kind == flow.Request
			repeated = repeated || source.Kind == flow.Element && loopsOver(c, source, read)
		})
		stored := isStore(c, file) && (!chosen || code.Named(read, listers...) && len(c.PathParams) == 0)
		switch {
		case repeated:
			return attempt(
				"Give null for a file that is not there.",
				"A record may name a file that does not exist, and callers accept null.",
				func(p *edit.Patch) bool {
					return isRepeatable(file) && c.nulling(p).when(exists(p, read, file.Text()), read)
				},
			)
		case stored:
			return startEmpty(c, read, file)
		case chosen || code.Named(read, "createReadStream", "send_file", "FileResponse") && !existsElsewhere(c):
			return fileNotFound(c, read, file)
		}
		return ask(brief(file)+" is not there, and the app never writes it.", "Is the file missing from the project, or is the path wrong?")
	})
}

// fileOf is the path that a call into the file system is about.
func fileOf(c *crashContext, call node) node {
	pkg, _ := c.Project.Origin(call.Callee())
	switch {
	case c.Callee(call).Exists():
		return node{}
	case code.IsPython(call) && pkg == "" && code.Named(call, append(pathMethods, "write_text", "write_bytes", "mkdir")...) && code.Receiver(call).Exists():
		return code.Receiver(call)
	case code.Named(call, slices.Concat(fileReaders, listers, fileWriters)...):
		return code.First(call.Argument(0), call.Keyword("path"))
	}
	return node{}
}

func isFileWrite(call node) bool {
	return code.Named(call, fileWriters...) ||
		code.Named(call, "open") && slices.ContainsFunc(call.Field("arguments").Children(), func(argument node) bool {
			mode, _ := code.Value(argument).Literal()
			return slices.Contains([]string{"w", "a", "wb", "ab", "w+", "a+"}, mode)
		})
}

// isStore says whether the app writes the file, or into the folder, by itself.
func isStore(c *crashContext, file node) bool {
	return !existsElsewhere(c) && len(writesOf(c, file)) > 0
}

// writesOf lists the calls that write to a path, or hand it to an uploader as its destination.
func writesOf(c *crashContext, file node) []node {
	names := func(target node) bool {
		return target.Exists() &&
			(c.Trace(target).Node.Text() == c.Trace(file).Node.Text() || code.IsVariable(file) && code.Mentions(c.Trace(target).Node, file.Text()))
	}
	return keep(slices.Collect(c.All(code.Calls...)), func(call node) bool {
		options := call.Argument(0)
		return (isFileWrite(call) || code.Named(call, "save")) && slices.ContainsFunc(append(call.Arguments(), code.Receiver(call)), names) ||
			names(code.First(options.Property("dest"), options.Property("destination")))
	})
}

// existsElsewhere says whether the project has a file of the missing one's name, so that it is the path that is wrong.
func existsElsewhere(c *crashContext) bool {
	name, found := path.Base(c.quoted(missingPath)), false
	eachFile(c, func(at string) { found = found || path.Base(at) == name })
	return found
}

func isRepeatable(file node) bool {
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

func fileNotFound(c *crashContext, read, file node) []fix {
	const summary, assumes = "Answer 404 when the file is not there.", "A request may name a file that does not exist, and that is no fault of the deployment."
	refusal := reply.Refusal{Status: 404, Message: "file not found"}
	return guardsImporting(c, summary, assumes, func(p *edit.Patch) guard {
		unfit := func(name string) string {
			at := read
			site := answeringSite(c, file)
			if site.File() != nil && site.File() != read.File() && !code.IsPython(read) && !code.Mentions(read, name) {
				at = site
			}
			return edit.StyleOf(read).Not(exists(p, at, name))
		}
		return guard{file, unfit, refusal, "file path"}
	})
}
