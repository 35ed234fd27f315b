// Package launch finds the backend in a copy of an app, installs, builds and
// sets it up, and works out the commands that start it.
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"reprobe/engine/config"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/seal"
	"reprobe/engine/host/workspace"
)

// The languages that a Plan can have.
const (
	languageNode   = "node"
	languagePython = "python"
)

// Options says how to prepare an app. The zero value suits a terminal.
type Options struct {
	// CacheDir keeps installed dependencies; empty means the user's cache folder.
	CacheDir string
	// Hidden paths and HiddenPorts are kept from the app and its install scripts.
	Hidden      []string
	HiddenPorts []int
	// Isolated keeps this process's environment from the app, and lets it write only in its copy.
	Isolated bool
	// Secrets are given to the app as environment.
	Secrets map[string]string
	// Output gets what installers and builds print, and Step the name of each slow step. Both may be nil.
	Output io.Writer
	Step   func(string)
}

// Plan is an app that is ready to start.
type Plan struct {
	Language string
	// Dir is where the commands run, relative to the root of the copy.
	Dir string
	// Python is the app's own interpreter, if it has one.
	Python string
	// Starts are shell commands, best first. They may use $PORT.
	Starts []string
	// CompilesOnRequest is set when the first answer of each route waits for a compiler.
	CompilesOnRequest bool
	// Runner has the app's environment and sandbox. Whoever sets PATH,
	// NODE_OPTIONS or PYTHONPATH must keep what Runner.Getenv gives for it.
	Runner *proc.Runner
	// Seal is the run's network, or nil. Then Unsealed says why, in one sentence.
	Seal     *seal.Seal
	Unsealed string
	// Notes tell the owner of each choice that they might have made otherwise.
	Notes []string

	copy    *workspace.Copy
	cache   *workspace.Cache
	config  config.Config
	options Options
	app     folder
	stack   stack
	build   string
	// example is the file that the copy's .env was made from, if it was.
	example string
	// madeUp are the variables that were given a value, and mends counts the calls of Mend.
	madeUp []string
	mends  int
	// mentioned is filled in when a sealed app first needs its environment.
	mentioned variableNames
	// sealed is set by makeRunner when all that runs after the install will be sealed.
	sealed bool
	phase  phase
	// trust is the environment in which the app trusts the stubs' certificate.
	trust []string
	services
	// installChanged is set while the packages are those of a changed manifest.
	installChanged bool
}

// stack is all that differs from one language to another.
type stack interface {
	// install puts the app's packages and programs within its reach.
	install(ctx context.Context) error
	// commands gives the ways to start the app, and the build that the first of them needs.
	commands(ctx context.Context) (starts []string, build string, err error)
	// migration creates the app's tables if its database is a throwaway one. It may be empty.
	migration() (step, error)
	// setupCommands are those of the app's own that may make its tables.
	setupCommands() []string
	// readsDotenv reports whether the app loads a .env file by itself.
	readsDotenv() bool
}

// Prepare makes the app in c ready to start. A *SetupError means that it cannot
// run. The caller must Close the plan, and should then take a checkpoint of c.
func Prepare(ctx context.Context, c *workspace.Copy, cfg config.Config, o Options) (*Plan, error) {
	found, err := locate(c.Root(), cfg)
	if err != nil {
		return nil, err
	}
	cache, err := workspace.OpenCache(o.CacheDir)
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Language: found.language, Dir: found.dir, Notes: c.Notes(),
		copy: c, cache: cache, config: cfg, options: o, app: found.folder, phase: settingUp,
	}
	p.stack = &nodeStack{Plan: p}
	if p.Language == languagePython {
		p.stack = &pythonStack{Plan: p}
	}
	for _, stage := range []func(context.Context) error{
		p.makeRunner, p.startServices, p.loadSettings, p.trustServices, p.answerSRV, p.install, p.runBuild, p.setUp, p.saveServices,
	} {
		if err := stage(ctx); err != nil {
			_ = p.Close() // The first error is the one to tell.
			return nil, err
		}
	}
	p.phase = serving
	if err := p.saveFolders(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Plan) install(ctx context.Context) (err error) {
	defer p.enter(installing)()
	if err := p.stack.install(ctx); err != nil {
		return err
	}
	if p.Starts, p.build, err = p.stack.commands(ctx); err != nil {
		return err
	}
	if len(p.Starts) == 0 {
		return &SetupError{
			Cause: fmt.Sprintf("Nothing in %s says how to start the app: it has no start script, Procfile or entry file.", p.app.name()),
			Help:  []string{setting("start: COMMAND", "with the command that you start it with")},
		}
	}
	return p.guardDatabases()
}

func (p *Plan) runBuild(ctx context.Context) error {
	if p.build == "" {
		return nil
	}
	defer p.enter(installing)()
	return p.run(ctx, step{
		doing: "Building", shell: p.build,
		help: []string{setting("build: COMMAND", "if the app is built in another way"), setting("start: COMMAND", "if it can run without a build")},
	})
}

var manifestNames = []string{
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock",
	"requirements*.txt", "pyproject.toml", "Pipfile", "Pipfile.lock", "uv.lock", "poetry.lock", "setup.py", "Procfile",
}

// Refresh follows a Copy.Reset to these changes: it restores a throwaway database,
// and installs and builds again where they call for it. A *SetupError means that
// the changed app cannot run.
func (p *Plan) Refresh(ctx context.Context, changes workspace.Changes) error {
	if err := p.restoreServices(ctx); err != nil {
		return err
	}
	if err := p.restoreFolders(); err != nil {
		return err
	}
	touches := func(patterns ...string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(changes)), func(changed string) bool {
			return matchesAny(path.Base(changed), patterns...)
		})
	}
	if touches("*.env", ".env*", ".flaskenv") {
		if err := p.guardDatabases(); err != nil {
			return err
		}
	}
	if changed := touches(manifestNames...); changed || p.installChanged {
		p.installChanged = true
		if err := p.install(ctx); err != nil {
			return err
		}
		p.installChanged = changed
	}
	if len(changes) == 0 {
		return nil
	}
	return p.runBuild(ctx)
}

// Close ends the seal, and stops the services that Prepare started.
func (p *Plan) Close() error {
	if p.Seal != nil {
		p.Seal.Close()
	}
	return p.closeServices()
}

func (p *Plan) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}
