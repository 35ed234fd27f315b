package launch

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fences keep a migration that nobody asked for from any database but a throwaway one.
//
//go:embed fence/fence.cjs fence/fence.py
var fences embed.FS

// fencedOff is what a fence prints as it ends a migration.
const fencedOff = "reprobe: not a throwaway database"

// setUp runs the owner's steps, or, if there are none, the app's migrations.
func (p *Plan) setUp(ctx context.Context) error {
	for _, command := range p.config.Setup {
		if err := p.run(ctx, step{doing: "Setting up", shell: command, help: []string{"Mend that line under `setup` in .reprobe/config.yaml."}}); err != nil {
			return err
		}
	}
	if len(p.config.Setup) > 0 {
		return nil
	}
	migration, err := p.stack.migration()
	if err != nil || migration.shell == "" {
		return err
	}
	return p.migrate(ctx, migration)
}

func (p *Plan) migrate(ctx context.Context, s step) error {
	// With a sandbox, this also protects a database file outside the copy from a native driver.
	confined := *p.Runner
	confined.Isolated = true
	confined.Env = slices.Concat(confined.Env, []string{"FENCE_ROOT=" + p.copy.Root(), "FENCE_MESSAGE=" + fencedOff})
	if p.postgres != nil {
		confined.Env = append(confined.Env, "FENCE_PORT="+p.postgres.address.Port())
	}
	s.doing, s.runner = "Migrating", &confined

	err := p.run(ctx, s)
	switch obstacle := asObstacle(err); {
	case err == nil:
		p.notef("`%s` was run on the throwaway database.", s.shown)
	case obstacle == nil:
		return err
	case strings.Contains(obstacle.output, fencedOff):
		p.notef("`%s` was not run, since the database is neither a file in the copy nor one that Reprobe started.", s.shown)
	default:
		p.notef("%s", obstacle.Cause)
	}
	return nil
}

// placeFence writes a fence where the app can read it.
func (p *Plan) placeFence(name string) (string, error) {
	source, err := fences.ReadFile("fence/" + name)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(p.copy.Scratch(), "fence")
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), source, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("prepare the migration: %w", err)
	}
	return filepath.Join(dir, name), nil
}
