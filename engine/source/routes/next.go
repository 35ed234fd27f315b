package routes

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

var (
	nextFile    = regexp.MustCompile(`^(?:src/)?(app|pages)/(.*)\.[cm]?[jt]sx?$`)
	nextParam   = regexp.MustCompile(`^\[(\[)?(\.\.\.)?([^]]+)\]\]?$`)
	nextSpecial = []string{"_app", "_document", "_error", "_middleware", "404", "500"}
)

// finishNext reads routes from the names of files. It runs last, so that it can
// tell a Next.js frontend that stands beside another backend, and leave it out.
func finishNext(f *finder) {
	apps := map[string]*handle{}
	others := slices.Clone(f.routers)
	for _, file := range f.files {
		dir, isNext := f.project.DependsOn(file.Path, "next")
		match := nextFile.FindStringSubmatch(strings.TrimPrefix(file.Path, dir+"/"))
		if match == nil || !isNext && !nextConfigOf(f.project, dir).Exists() {
			continue
		}
		app, seen := apps[dir]
		if !seen && !isFrontend(dir, others) {
			app = f.newApp("next", nil)
			app.prefix = f.nextBasePath(dir)
		}
		if apps[dir] = app; app == nil {
			continue
		}
		if segments := strings.Split(match[2], "/"); match[1] == "app" {
			app.declareAppFile(file, segments)
		} else {
			app.declarePagesFile(file, segments)
		}
	}
}

func isFrontend(dir string, others []*router) bool {
	return dir != "." && dir != "" && slices.ContainsFunc(others, func(r *router) bool {
		return r.framework != "" && len(r.declarations) > 0 && !strings.HasPrefix(r.declarations[0].site.File().Path, dir+"/")
	})
}

func nextConfigOf(p *syntax.Project, dir string) syntax.Node {
	if file := p.File(p.Script(path.Join(dir, "next.config"))); file != nil {
		return file.Root()
	}
	return syntax.Node{}
}

func (f *finder) nextBasePath(dir string) eval.Text {
	config := nextConfigOf(f.project, dir)
	for object := range config.Find("object") {
		if written := object.Property("basePath"); written.Exists() && !object.Property("source").Exists() {
			if base, ok := f.project.StringValue(written); ok {
				return eval.Text{S: base}
			}
			base, _ := f.machine.Get(eval.DefaultOf(f.machine.Module(config.File().Path)), "basePath").(eval.Text)
			return eval.Text{S: base.S, Guessed: true}
		}
	}
	return eval.Text{}
}

// nextPath writes folders as a path in Express's syntax, leaving out groups and slots.
func nextPath(segments []string) eval.Text {
	var kept []string
	for _, segment := range segments {
		switch param := nextParam.FindStringSubmatch(segment); {
		case strings.HasPrefix(segment, "("), strings.HasPrefix(segment, "@"):
		case param == nil:
			kept = append(kept, strings.Replace(segment, "%5F", "_", 1))
		default:
			modifier := map[string]string{"...": "+", "[...": "*"}[param[1]+param[2]]
			kept = append(kept, ":"+nonWord.ReplaceAllString(param[3], "_")+modifier)
		}
	}
	return eval.Text{S: "/" + strings.Join(kept, "/")}
}

func (h *handle) declareAppFile(file *syntax.File, segments []string) {
	folders, name := segments[:len(segments)-1], segments[len(segments)-1]
	// Private folders and intercepting routes have no URL of their own.
	if slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(folder, "_") || strings.HasPrefix(folder, "(.") }) {
		return
	}
	exports, _ := h.finder.machine.Module(file.Path).(*eval.Object)
	switch name {
	case "page":
		h.declareExport("GET", nextPath(folders), file, exports.Get("default"))
	case "route":
		for _, key := range exports.Keys() {
			if key != "ALL" && key == verbOf(strings.ToLower(key)) {
				h.declareExport(key, nextPath(folders), file, exports.Get(key))
			}
		}
	}
}

func (h *handle) declarePagesFile(file *syntax.File, segments []string) {
	if len(segments) == 1 && slices.Contains(nextSpecial, segments[0]) {
		return
	}
	if last := len(segments) - 1; segments[last] == "index" {
		segments = segments[:last]
	}
	module := h.finder.machine.Module(file.Path)
	exports, _ := module.(*eval.Object)
	switch handler := eval.DefaultOf(module); {
	case exports != nil && !exports.Has("default"):
	case len(segments) == 0 || segments[0] != "api":
		if exports.Has("getServerSideProps") {
			handler = exports.Get("getServerSideProps")
		}
		h.declareExport("GET", nextPath(segments), file, handler)
	case handlerOf(handler) != nil:
		h.declareListener(handlerOf(handler), nextPath(segments).S)
	default:
		h.declareExport("ALL", nextPath(segments), file, handler)
	}
}

func (h *handle) declareExport(method string, path eval.Text, file *syntax.File, handler eval.Value) {
	site := file.Root()
	if function := handlerOf(handler); function != nil && function.Node.File() == file {
		site = function.Node
	}
	h.add(declaration{methods: []string{method}, path: path, site: site, chain: []eval.Value{handler}})
}
