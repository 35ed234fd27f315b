// Package eval works out what a program would do, without running it: it steps
// through JavaScript, TypeScript and Python with the values that the source shows,
// and takes both ways wherever it cannot tell. It knows nothing of web frameworks,
// which are modelled through Hooks and Host values.
package eval

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// Hooks lets a model of libraries take part. All of them must be set.
type Hooks struct {
	// Name may replace a name from an outside package. It gives nil to leave it.
	Name func(name *Outside) Value
	// Call may answer a call of something from outside. It gives nil to leave it.
	Call func(callee *Outside, c *Call) Value
	// Stray hears of a method called on a value that is unknown, or that Call left.
	Stray func(receiver Value, method string, c *Call)
	// Class hears of each class that is defined.
	Class func(class *Class)
	// Assume hears that code is entered which runs only when some facts hold.
	Assume func(a *Assumption)
	// Matters says whether a function or a branch must be run even if nothing leads to it.
	Matters func(code syntax.Node) bool
	// Argument supplies a parameter of such a function, or nil.
	Argument func(parameter syntax.Parameter) Value
}

// Machine evaluates one project.
type Machine struct {
	project *syntax.Project
	dir     string
	hooks   Hooks
	modules map[string]*module
	folders map[string][]string
	dotenv  map[string]string

	frame   *frame
	branch  *branch
	assumed *Assumption
	// exploring is set while a handler is read: the program's state then says
	// nothing of which way it will go.
	exploring bool
	// pursuit is set while a server's listener is read.
	pursuit *pursuit
	// cutShort says that a bound left out code which may declare routes.
	cutShort bool

	leftovers []leftover
	ran       map[syntax.Node]bool

	steps, lastProgress, limit, nesting int
}

// The bounds keep the work in proportion to the source, whatever it holds.
const (
	baseSteps    = 3_000_000
	stepsPerByte = 20
	// idleSteps is how long a top-level statement may run without progress. Each call within gets half.
	idleSteps    = 200_000
	exploreSteps = 20_000
	maxCallDepth = 24
	maxNesting   = 20_000
	maxTextBytes = 4_000
	maxItems     = 50_000
)

// New makes a Machine for the app in one folder of a project.
func New(project *syntax.Project, dir string, hooks Hooks) *Machine {
	m := &Machine{project: project, dir: dir, hooks: hooks, modules: map[string]*module{}, ran: map[syntax.Node]bool{}, limit: baseSteps}
	m.frame = &frame{budget: idleSteps}
	for _, file := range project.Files() {
		m.limit += stepsPerByte * len(file.Source)
	}
	return m
}

// Run evaluates the files, likely entry points first, and then the code that matters and was not reached.
func (m *Machine) Run(files []*syntax.File) {
	for _, file := range slices.SortedStableFunc(slices.Values(files), byEntry) {
		m.load(file.Path)
	}
	for len(m.leftovers) > 0 {
		batch := m.leftovers
		m.leftovers = nil
		slices.SortStableFunc(batch, func(a, b leftover) int {
			return cmp.Or(min(len(a.code.Parameters()), 1)-min(len(b.code.Parameters()), 1), byEntry(a.code.File(), b.code.File()))
		})
		for _, left := range batch {
			if !m.ran[left.code] {
				m.ran[left.code] = true
				m.afresh(idleSteps, left.run)
			}
		}
	}
}

// leftover is code to run at the end, if nothing has run it by then.
type leftover struct {
	code syntax.Node
	run  func()
}

func (m *Machine) leave(code syntax.Node, run func()) {
	if !m.exploring && !m.ran[code] && m.hooks.Matters(code) {
		m.leftovers = append(m.leftovers, leftover{code, run})
	}
}

var entryName = regexp.MustCompile(`^(www|main|__main__|server|app|index|wsgi|asgi|run|manage|application)(\.\w+)?$`)

// byEntry puts entry points first, since a cycle of imports only works from where the app enters it.
func byEntry(a, b *syntax.File) int {
	rank := func(file *syntax.File) int {
		depth := strings.Count(file.Path, "/")
		if entryName.MatchString(path.Base(file.Path)) {
			return depth
		}
		return depth + 3
	}
	return rank(a) - rank(b)
}

// Explore calls a function to see all that it may do with its arguments.
func (m *Machine) Explore(function Value, c *Call) {
	was := m.exploring
	m.exploring = true
	m.afresh(exploreSteps, func() { m.Call(function, c) })
	m.exploring = was
	m.Progress()
}

// Evaluate gives the value of an expression that is written in or on a function
// or a class, such as a decorator or a default.
func (m *Machine) Evaluate(owner Value, expression syntax.Node) (value Value) {
	switch owner := owner.(type) {
	case *Function:
		m.afresh(exploreSteps, func() { value = m.eval(expression, owner.scope) })
	case *Class:
		m.afresh(exploreSteps, func() { value = m.eval(expression, owner.scope) })
	}
	return value
}

// afresh runs code with a budget of its own, as if from the top of a file.
func (m *Machine) afresh(budget int, run func()) {
	caller, assumed := m.frame, m.assumed
	m.frame, m.assumed = &frame{budget: budget, start: m.steps}, nil
	run()
	m.frame, m.assumed = caller, assumed
}

// Progress says that something was found, which renews the budget of the code that is running.
func (m *Machine) Progress() { m.lastProgress = m.steps }

func (m *Machine) idleSince(start int) int { return m.steps - max(start, m.lastProgress) }

func (m *Machine) exhausted() bool { return m.steps > m.limit }

// tooDeep says whether one more level would risk the stack.
func (m *Machine) tooDeep() bool {
	m.cutShort = m.cutShort || m.nesting > maxNesting
	return m.nesting > maxNesting
}

// Incomplete says whether some of the source went unread because of a bound.
func (m *Machine) Incomplete() bool { return m.cutShort || m.exhausted() }
