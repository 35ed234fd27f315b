package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"reprobe/engine/check/crash"
	"reprobe/engine/check/expect"
	"reprobe/engine/config"
	"reprobe/engine/host/app"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/proc"
	"reprobe/engine/host/workspace"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/explore"
	"reprobe/engine/secret"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
	"reprobe/engine/verify"
)

// run is what the steps hand on to each other. Each field is set by one step.
type run struct {
	dir      string
	options  Options
	began    time.Time
	config   config.Config
	report   *report.Report
	log      *app.Log
	masker   *secret.Masker
	progress report.Progress
	// telling keeps the app's output and the run's own news from overlapping.
	telling sync.Mutex

	copy     *workspace.Copy
	plan     *launch.Plan
	project  *syntax.Project
	declared []routes.Route
	app      *app.App
	executor *execute.Executor
	live     []routes.Route
	checks   *checks
	// named holds the GETs that the caller asks for, beside the owner's.
	named   []scenario.Step
	favours func(route string) bool
	// sharedCrashes are those of the version that this run is compared with.
	sharedCrashes map[string]bool
	// replayTime bounds the replays of crashes. Zero is no bound.
	replayTime time.Duration
	explored   *explore.Result
	findings   []crash.Finding
	drafts     []expect.Draft
	proof      verify.Proof
}

// newRun reads what the owner wrote, so that a fault in it is found before any work is done.
func newRun(dir string, options Options, progress report.Progress) (*run, error) {
	cfg, err := config.Load(dir, options.Config, lookupIn(options))
	if err != nil {
		return nil, err
	}
	expectations, err := expect.Load(dir, options.Expectations)
	if err != nil {
		return nil, err
	}
	r := &run{
		dir: dir, options: options, began: time.Now(), config: cfg, progress: progress, masker: secret.NewMasker(),
		report: &report.Report{MinCoverage: *cmp.Or(options.MinCoverage, new(DefaultMinCoverage))},
		checks: &checks{set: expectations},
	}
	if options.ReadOnly || cfg.ReadOnly {
		r.report.ReadOnly = report.ReadOnlyAsked
	}
	r.masker.AddSettings(cfg, options.Secrets, proc.Environment(options.Isolated))
	r.log = &app.Log{OnLine: func(line string) { r.tell(report.Event{Kind: report.EventLog, Text: line}) }}
	return r, nil
}

// lookupIn answers ${NAME} from what the app itself may see, so that a config cannot ask for Reprobe's credentials.
func lookupIn(options Options) func(string) (string, bool) {
	values := map[string]string{}
	for _, pair := range proc.Environment(options.Isolated) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	maps.Copy(values, options.Secrets)
	return func(name string) (string, bool) {
		value, set := values[name]
		return value, set
	}
}

func (r *run) tell(event report.Event) {
	if r.progress == nil {
		return
	}
	r.telling.Lock()
	defer r.telling.Unlock()
	r.progress(secret.Masked(r.masker, event))
}

func (r *run) begin(phase report.Phase, text string) {
	r.tell(report.Event{Kind: report.EventPhase, Phase: phase, Text: text})
}

func (r *run) note(texts ...string) { r.report.Notes = appendNew(r.report.Notes, texts...) }

func (r *run) doubt(kind report.DoubtKind, text string) {
	r.report.Doubts = appendNew(r.report.Doubts, report.Doubt{Kind: kind, Text: text})
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (r *run) cleanUp() {
	if r.executor != nil {
		r.executor.Stop()
	}
	// What cannot be removed now is swept by a later run.
	if r.plan != nil {
		_ = r.plan.Close()
	}
	if r.copy != nil {
		_ = r.copy.Remove()
	}
}
