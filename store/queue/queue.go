// Package queue does the work that the store has queued: runs, announcements
// and chores. Any number of processes may do so on one database.
package queue

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"reprobe/engine/report"
	"reprobe/store"
)

// The defaults of Options.
const (
	DefaultRunTimeout    = 30 * time.Minute
	DefaultWorkerTimeout = 30 * time.Second
)

const stopTimeout = 20 * time.Second

// RunFunc does one run, and returns soon after ctx ends. Its error is recorded
// as Reprobe's failure, never as a verdict.
type RunFunc func(ctx context.Context, job *store.Job, progress report.Progress) (store.Outcome, error)

// Options says what this process does.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	Run    RunFunc
	// Compare may be nil only where no comparison is ever queued.
	Compare CompareFunc
	// Try may be nil only where no flow is ever tried.
	Try TryFunc
	// Workers is how many runs it does at once, and may be 0.
	Workers int
	// RunTimeout bounds one run.
	RunTimeout time.Duration
	// WorkerTimeout is how long another worker may be silent before its run is taken away.
	WorkerTimeout time.Duration
	// DashboardURL is what announcements link to. A process without one sends none.
	DashboardURL string
	// RetentionDays is how long reports and logs are kept; 0 is for good.
	RetentionDays int
}

// Start works until stop is called, which hands unfinished runs back to the queue and waits.
func Start(ctx context.Context, o Options) (stop func(), err error) {
	o.RunTimeout, o.WorkerTimeout = cmp.Or(o.RunTimeout, DefaultRunTimeout), cmp.Or(o.WorkerTimeout, DefaultWorkerTimeout)
	listeners, err := listenerPool(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	client, err := river.NewClient(riverdatabasesql.NewWithPgxListener(o.Store.Pool(), listeners), riverConfig(o))
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		cancel()
		listeners.Close()
		return nil, err
	}
	var chores sync.WaitGroup
	chores.Go(func() { doChores(ctx, o) })
	return sync.OnceFunc(func() {
		patience, giveUp := context.WithTimeout(context.Background(), stopTimeout)
		defer giveUp()
		if err := client.StopAndCancel(patience); err != nil {
			o.Logger.Warn("stopped without handing back every run; another worker will take them over", "error", err)
		}
		cancel()
		chores.Wait()
		listeners.Close()
	}), nil
}

func riverConfig(o Options) *river.Config {
	config := &river.Config{
		Logger:  slog.New(warningsOnly{o.Logger.Handler()}),
		Workers: river.NewWorkers(),
		Queues:  map[string]river.QueueConfig{},
	}
	river.AddWorker(config.Workers, &runWorker{Options: o})
	river.AddWorker(config.Workers, &comparisonWorker{Options: o})
	river.AddWorker(config.Workers, &trialWorker{Options: o})
	river.AddWorker(config.Workers, &announcer{Options: o})
	if o.Workers > 0 {
		config.Queues[store.RunQueue] = river.QueueConfig{MaxWorkers: o.Workers}
	}
	if o.DashboardURL != "" {
		// One at a time, so that messages arrive in the order in which things happened.
		config.Queues[river.QueueDefault] = river.QueueConfig{MaxWorkers: 1}
	}
	return config
}

func listenerPool(ctx context.Context, s *store.Store) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig("")
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.BeforeConnect = 1, s.Locate
	return pgxpool.NewWithConfig(ctx, config)
}

// warningsOnly keeps the queue library's routine chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// pause is false when ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
