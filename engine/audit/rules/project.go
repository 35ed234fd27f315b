package rules

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/audit/rules/internal/folder"
	"reprobe/engine/report"
	"reprobe/engine/secret/scan"
	"reprobe/engine/source/syntax"
)

// Project is a folder that has been read once for all of the rules. It does not
// change, and is safe to share between goroutines.
type Project struct {
	files   *folder.Folder
	graph   *flow.Graph
	apps    []*app
	waivers map[string]string
	// owners gives the folder of the nearest package.json, for each folder that holds a file.
	owners  map[string]string
	results sync.Map // *rule -> report.RuleResult
	// answers are the running app's, to what the source left open.
	answers map[asked]Answer
	*memory
}

// memory is what stays true of a folder whatever is laid over it.
type memory struct {
	scanned     sync.Map // path of a file as it is on disk -> []scan.Secret
	trackedOnce sync.Once
	tracked     []string
	trackedErr  error
	historyOnce sync.Once
	history     []scan.Secret
	historyErr  error
}

// Load reads a folder. waivers gives the owner's reason for each rule that is waived.
func Load(ctx context.Context, root string, waivers map[string]string) (*Project, error) {
	code, err := syntax.Load(ctx, root)
	if err != nil {
		return nil, err
	}
	return open(ctx, code, waivers)
}

func open(ctx context.Context, code *syntax.Project, waivers map[string]string) (*Project, error) {
	byID := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(waivers)) {
		r, err := lookUp(id)
		if err != nil {
			return nil, &report.InputError{File: ".reprobe/config.yaml", Err: fmt.Errorf("waive: %w", err)}
		}
		byID[r.id] = waivers[id]
	}
	listed, err := folder.Open(ctx, code.Root())
	if err != nil {
		return nil, err
	}
	return newProject(listed, code, byID, &memory{}), nil
}

func newProject(listed *folder.Folder, code *syntax.Project, waivers map[string]string, known *memory) *Project {
	p := &Project{files: listed, graph: flow.NewGraph(code), waivers: waivers, memory: known}
	p.findApps()
	return p
}

// with gives the project as it would be after the changes.
func (p *Project) with(changes map[string][]byte) *Project {
	after := newProject(p.files.With(changes), p.graph.With(changes), p.waivers, p.memory)
	after.answers = p.answers
	return after
}

// Apps lists the Express and React apps in the folder.
func (p *Project) Apps() []report.AuditApp {
	var apps []report.AuditApp
	for _, a := range p.apps {
		apps = append(apps, report.AuditApp{Stack: a.stack, Dir: a.dir})
	}
	return apps
}

// Audit checks every rule, or else the one that only names.
func (p *Project) Audit(ctx context.Context, only string) (*report.Audit, error) {
	chosen, err := choose(only)
	if err != nil {
		return nil, err
	}
	audit := &report.Audit{Apps: p.Apps(), Rules: p.checkAll(ctx, chosen)}
	if only != "" {
		audit.Only = chosen[0].id
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	audit.Conclude()
	return audit, nil
}

func choose(only string) ([]*rule, error) {
	if only == "" {
		return all, nil
	}
	r, err := lookUp(only)
	return []*rule{r}, err
}

func (p *Project) checkAll(ctx context.Context, chosen []*rule) []report.RuleResult {
	results := make([]report.RuleResult, len(chosen))
	var group errgroup.Group
	// Several rules wait for one shared reading, so more of them run than there are cores.
	group.SetLimit(4 * runtime.GOMAXPROCS(0))
	for i, r := range chosen {
		group.Go(func() (err error) {
			defer report.CatchPanic(&err)
			results[i] = p.check(ctx, r)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		panic(err) // Raised again where a command or a worker can catch it.
	}
	return results
}

func (p *Project) check(ctx context.Context, r *rule) report.RuleResult {
	if known, ok := p.results.Load(r); ok {
		return known.(report.RuleResult)
	}
	var outcomes []appResult
	for _, a := range p.apps {
		if a.stack == r.stack {
			outcomes = append(outcomes, p.settle(r, a, r.checkApp(ctx, a)))
		}
	}
	result := r.collapse(outcomes, p.waivers[r.id])
	p.results.Store(r, result)
	return result
}
