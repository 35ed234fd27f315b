package rules

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/source/syntax"
	"reprobe/engine/textfile"
)

// app is one package seen as one stack. What several rules need is worked out once, on first use.
type app struct {
	*Project
	stack, dir string
	code       *flow.Code
	// manifest is nil when manifestErr says why.
	manifest    *textfile.Node
	manifestErr error

	unparsed    func() error
	servers     func() []*express.Server
	connections func() []connection
	usesORM     func() bool
	handlers    func() []syntax.Node
}

func (p *Project) newApp(stack string, pkg *nodePackage, own []*syntax.File) *app {
	a := &app{Project: p, stack: stack, dir: pkg.dir, manifest: pkg.manifest, manifestErr: pkg.err, code: &flow.Code{Graph: p.graph, Own: own}}
	a.code.ConfigFromEnvironment = a.configReadsEnvironment()
	a.unparsed = sync.OnceValue(a.findUnparsed)
	a.servers = sync.OnceValue(func() []*express.Server { return express.Servers(a.code, a.entries()) })
	a.connections = sync.OnceValue(a.findConnections)
	a.usesORM = sync.OnceValue(a.importsORM)
	a.handlers = sync.OnceValue(a.findHandlers)
	return a
}

func (a *app) path(name string) string { return path.Join(a.dir, name) }

func (a *app) manifestPath() string { return a.path("package.json") }

// relative gives a path as it is seen from the app's folder.
func (a *app) relative(name string) string { return strings.TrimPrefix(name, a.dir+"/") }

// lacks reports something that is missing altogether.
func (a *app) lacks(what string) appResult {
	return fails(inFile(a.manifestPath(), 1, "there is no %s", what))
}

func (a *app) script(name string) string {
	if script := a.manifest.Get("scripts").Get(name); script != nil {
		return strings.TrimSpace(script.Text)
	}
	return ""
}

// configReadsEnvironment says whether the files of the package "config" take anything from the environment.
func (a *app) configReadsEnvironment() bool {
	for _, name := range a.files.Paths() {
		if path.Base(path.Dir(name)) != "config" || !folder.Within(a.dir, name) {
			continue
		}
		file := a.graph.File(name)
		if strings.HasPrefix(path.Base(name), "custom-environment-variables.") || file != nil && bytes.Contains(file.Source, []byte("process.env")) {
			return true
		}
	}
	return false
}

func (a *app) dependsOn(name string) bool { return lists(a.manifest, name) }

func lists(manifest *textfile.Node, name string) bool {
	return manifest.Get("dependencies").Get(name) != nil || manifest.Get("devDependencies").Get(name) != nil
}

// findUnparsed asks esbuild about each file that tree-sitter, which refuses some valid code, did not take.
func (a *app) findUnparsed() error {
	for _, skipped := range a.graph.Skipped() {
		if name, _, _ := strings.Cut(skipped, ": "); folder.Within(a.dir, name) && path.Ext(name) != ".py" {
			return fmt.Errorf("%s could not be read", name)
		}
	}
	for _, file := range a.code.Own {
		if !file.HasErrors {
			continue
		}
		// The parser's own message is left out, since it may quote a secret.
		if fault, ok := errors.AsType[*syntax.ParseError](syntax.Check(context.Background(), file.Path, file.Source, "")); ok {
			return fmt.Errorf("%s:%d does not parse", fault.Path, fault.Line)
		}
	}
	return nil
}

// serversUnknown says why the app's middleware and routes cannot be told, if so.
func (a *app) serversUnknown() error {
	if len(a.servers()) == 0 {
		return fmt.Errorf("no call of express() was found in the source of %s", a.manifestPath())
	}
	for _, s := range a.servers() {
		if s.TooLarge {
			return fmt.Errorf("the app at %s has more than %d paths", s.Creation.Location(), express.MaxPaths)
		}
	}
	return nil
}

// entries lists the files that nothing imports, beginning with any that package.json starts.
func (a *app) entries() []*syntax.File {
	var entries []*syntax.File
	words := strings.Fields(a.script("start"))
	if main := a.manifest.Get("main"); main != nil {
		words = append(words, main.Text)
	}
	for _, word := range words {
		if file := a.graph.File(a.graph.Script(a.path(word))); file != nil {
			entries = append(entries, file)
		}
	}
	for _, file := range a.code.Own {
		if !a.graph.IsImported(file) && !slices.Contains(entries, file) {
			entries = append(entries, file)
		}
	}
	return entries
}
