package launch

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reprobe/engine/host/service"
)

// fences keep a step that nobody asked for from any database but a throwaway one, where there is no seal.
//
//go:embed fence/*.cjs fence/fence.py
var fences embed.FS

// fencedOff is what a fence prints as it ends a step.
const fencedOff = "reprobe: not a throwaway database"

const (
	// scriptPatience is for an app's own scripts, which often leave a connection open and so never end.
	scriptPatience   = time.Minute
	migratePatience  = 10 * time.Minute
	longestSeedText  = 256 << 10
	longestSeedEntry = 32 << 10
)

// seeder is the part of a stack that fills a database. Each step may be empty.
type seeder interface {
	// tableScript is the app's own script that makes its tables, for an app without migrations.
	tableScript() (step, error)
	seed() (step, error)
}

// setUp runs the owner's steps. If there are none, it gives a throwaway database its tables and its seed.
func (p *Plan) setUp(ctx context.Context) error {
	for _, name := range p.likelyServices() {
		_, _ = p.startServer(name) // A server is missed only once the app tries to reach it.
	}
	for _, command := range p.config.Setup {
		own := step{doing: "Setting up", shell: command, help: []string{"Mend that line under `setup` in .reprobe/config.yaml."}}
		if err := p.runMending(ctx, func() error { return p.runNoting(ctx, own) }); err != nil {
			return err
		}
	}
	if len(p.config.Setup) > 0 {
		p.noteSeedFiles(strings.Join(p.config.Setup, " "))
		return nil
	}
	// A database that came with the app is as its owner wants it.
	cameWithRows := slices.ContainsFunc(slices.Collect(maps.Values(service.WatchFiles(p.copy.Root()).Data())), func(digest string) bool {
		return !strings.HasPrefix(digest, "0 ")
	}) && p.sqlService() == ""
	if err := p.makeTables(ctx, cameWithRows); err != nil || cameWithRows {
		return err
	}
	seed, err := p.stack.(seeder).seed()
	if err != nil {
		return err
	}
	if seed.shell == "" {
		return p.loadSQL(ctx, "Seeding", p.seedSQL())
	}
	if seeded, err := p.runUnasked(ctx, "Seeding", seed, scriptPatience); err != nil || !seeded {
		return err
	}
	p.noteSeedFiles(seed.shell)
	return nil
}

// makeTables takes the first way that works.
func (p *Plan) makeTables(ctx context.Context, cameWithRows bool) error {
	if err := p.runInitScripts(ctx); err != nil {
		return err
	}
	migration, err := p.stack.migration()
	if err != nil {
		return err
	}
	if done, err := p.runUnasked(ctx, "Migrating", migration, migratePatience); err != nil || done || cameWithRows || p.hasTables(ctx) {
		return err
	}
	script, err := p.stack.(seeder).tableScript()
	if err != nil {
		return err
	}
	if done, err := p.runUnasked(ctx, "Setting up", script, scriptPatience); err != nil || done {
		p.noteSeedFiles(script.shell)
		return err
	}
	return p.loadSchema(ctx)
}

func (p *Plan) hasTables(ctx context.Context) bool {
	data, _ := p.servers.Data(ctx) // A server that cannot be read fails the checkpoint.
	return len(data) > 0
}

var seedPermission = regexp.MustCompile("(?i:set|with) [`'\"]?([A-Z_]*SEED[A-Z_]*=(?:1|true|yes))\\b")

// runUnasked runs a step that may be empty, and only notes how it went.
func (p *Plan) runUnasked(ctx context.Context, doing string, s step, patience time.Duration) (done bool, err error) {
	if s.shell == "" {
		return false, nil
	}
	s.doing = doing
	timedOut := false
	err = p.runMending(ctx, func() error {
		if !p.sealed {
			// With a sandbox, this also protects a database file outside the copy from a native driver.
			confined := *p.Runner
			confined.Isolated = true
			confined.Env = slices.Concat(
				confined.Env,
				[]string{"FENCE_ROOT=" + p.copy.Root(), "FENCE_MESSAGE=" + fencedOff, "FENCE_PORTS=" + p.frontPorts()},
			)
			s.runner = &confined
		}
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err := p.runNoting(bounded, s)
		timedOut = bounded.Err() != nil
		return err
	})
	switch setupErr := asSetupError(err); {
	case err == nil:
		p.notef("`%s` was run on the throwaway database.", s.shown)
	case ctx.Err() == nil && timedOut:
		p.notef("`%s` was run on the throwaway database, and stopped after %s.", s.shown, patience)
	case setupErr == nil:
		return false, err
	case strings.Contains(setupErr.output, fencedOff):
		p.notef("`%s` was not run, since the database is neither a file in the copy nor one that Reprobe started.", s.shown)
		return false, nil
	default:
		// A seed that guards real data has none to guard here.
		if asked := seedPermission.FindStringSubmatch(setupErr.output); asked != nil && p.sealed && !strings.Contains(s.shown, asked[1]) {
			s.shell, s.shown = "export "+asked[1]+"; "+s.shell, asked[1]+" "+s.shown
			return p.runUnasked(ctx, doing, s, patience)
		}
		p.notef("%s", setupErr.Cause)
		return false, nil
	}
	return true, nil
}

func (p *Plan) frontPorts() string {
	p.supplyLock.Lock()
	defer p.supplyLock.Unlock()
	var ports []string
	for port := range p.fronts {
		ports = append(ports, strconv.Itoa(port))
	}
	return strings.Join(ports, " ")
}

// runNoting keeps what a step prints, which may be a seeded account's login.
func (p *Plan) runNoting(ctx context.Context, s step) error {
	s, err := p.withFixedRandom(s)
	if err != nil {
		return err
	}
	p.ranSetUp = true
	var printed bytes.Buffer
	output := p.options.Output
	p.options.Output = io.MultiWriter(&printed, cmp.Or(output, io.Discard))
	err = p.run(ctx, s)
	p.options.Output, p.printed = output, printed.String()
	p.noteSeed(p.printed)
	return err
}

func (p *Plan) noteSeed(text string) {
	if room := min(longestSeedText-p.seedText.Len(), longestSeedEntry); room > 0 && text != "" {
		p.seedText.WriteString(strings.ToValidUTF8(text[:min(len(text), room-1)], "") + "\n")
	}
}

var seedFile = regexp.MustCompile(`(?i)seed|fixture|populate|initial.?data|(^|/)_data/`)

// noteSeedFiles keeps the files that a command names, and those that look like a seed's.
func (p *Plan) noteSeedFiles(command string) {
	files := slices.Sorted(maps.Keys(p.wanted.sources))
	for _, named := range []bool{true, false} {
		for _, file := range files {
			if !strings.Contains(path.Base(file), "env") && strings.Contains(command, file) == named && (named || seedFile.MatchString(file)) {
				p.noteSeed(p.wanted.sources[file])
			}
		}
	}
}

// placeFence writes a fence where the app can read it.
func (p *Plan) placeFence(name string) (string, error) {
	source, err := fences.ReadFile("fence/" + name)
	if err != nil {
		return "", err
	}
	return p.placeFile(name, source)
}
