package routes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
	"reprobe/engine/source/syntax"
)

// framework models how one framework declares routes. Either function may be nil.
type framework struct {
	// call answers a call of something from outside the project, or gives nil.
	call func(f *finder, callee *eval.Outside, c *eval.Call) eval.Value
	// finish runs once the whole source has been evaluated.
	finish func(f *finder)
}

func frameworks() []framework {
	return []framework{
		{call: expressCall},
		{call: fastifyCall},
		{call: koaCall},
		{call: honoCall, finish: finishHono},
		{call: nestCall, finish: finishNest},
		{call: httpCall, finish: finishHTTP},
		{call: flaskCall},
		{call: flaskAPICall},
		{call: fastAPICall},
		{call: djangoCall, finish: finishDjango},
		{call: restFrameworkCall},
		{finish: finishNext},
	}
}

// FromApp lists the routes that the source in one folder of the project declares, in
// the order of their files and lines, and names the frameworks that declare them.
// Files elsewhere count only when the app imports them. It runs nothing.
func FromApp(p *syntax.Project, dir string) (found []Route, frameworks []string) {
	f := newFinder(p, dir)
	f.machine.Run(f.files)
	for _, framework := range f.frameworks {
		if framework.finish != nil {
			framework.finish(f)
		}
	}
	found, used := f.routes()
	if f.cutShort || f.machine.Incomplete() {
		found = append(found, unresolved("ALL", "<the rest>", "the source was too much to follow to its end, so it may declare more"))
	}
	slices.SortStableFunc(found, func(a, b Route) int {
		fileA, lineA := splitLocation(a.DeclaredAt)
		fileB, lineB := splitLocation(b.DeclaredAt)
		return cmp.Or(strings.Compare(fileA, fileB), lineA-lineB)
	})
	preferAnswering(found)
	return Merge(found), slices.Sorted(maps.Keys(used))
}

// finder gathers what the frameworks' models learn while the source is evaluated.
type finder struct {
	project    *syntax.Project
	files      []*syntax.File
	machine    *eval.Machine
	frameworks []framework

	routers []*router
	classes []*eval.Class
	// imported holds the outside packages that the source has named so far.
	imported  map[string]bool
	mattering map[syntax.Node]bool
	listeners []*eval.Function
	nestApps  []*nestApp
	// honoApps maps each to the folder of its package.
	honoApps map[*router]string
	// cutShort says that a bound left out some routes.
	cutShort bool

	// reading takes down what the handler that is being explored reads.
	reading *reading
	read    map[*eval.Function][]Param
	// schemas holds the parameters that decorators give a function.
	schemas map[syntax.Node][]Param
}

func newFinder(p *syntax.Project, dir string) *finder {
	f := &finder{
		project: p, frameworks: frameworks(), reading: &reading{},
		imported: map[string]bool{}, mattering: map[syntax.Node]bool{}, read: map[*eval.Function][]Param{},
		schemas: map[syntax.Node][]Param{}, honoApps: map[*router]string{},
	}
	for _, file := range p.Files() {
		if dir == "." || dir == "" || strings.HasPrefix(file.Path, dir+"/") {
			f.files = append(f.files, file)
		}
	}
	f.machine = eval.New(p, dir, eval.Hooks{
		Name:     f.outsideName,
		Call:     f.outsideCall,
		Stray:    f.stray,
		Class:    func(class *eval.Class) { f.classes = append(f.classes, class) },
		Assume:   func(a *eval.Assumption) { f.reading.assumptions = append(f.reading.assumptions, a) },
		Matters:  f.matters,
		Argument: f.assumeRouter,
	})
	return f
}

func (f *finder) outsideName(name *eval.Outside) eval.Value {
	f.imported[name.Package] = true
	if name.Is("flask", "request") || name.Is("quart", "request") {
		return &request{finder: f}
	}
	return nil
}

func (f *finder) outsideCall(callee *eval.Outside, c *eval.Call) eval.Value {
	if v := f.requestCall(callee, c); v != nil {
		return v
	}
	if callee.Package == "" || callee.Call != nil {
		return nil
	}
	for _, framework := range f.frameworks {
		if framework.call != nil {
			if v := framework.call(f, callee, c); v != nil {
				return v
			}
		}
	}
	return nil
}
