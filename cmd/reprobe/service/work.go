package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"reprobe/cmd/reprobe/runner"
	"reprobe/engine/host/proc"
	"reprobe/engine/report"
	"reprobe/store/queue"
)

const noSandbox = "This machine has no sandbox, so an app under test can read Reprobe's data and other projects. Add only code that you trust."

// RunWorker does runs until ctx ends.
func RunWorker(ctx context.Context, data Data, work Work, stdout, stderr io.Writer) error {
	log, err := work.logger(stderr)
	if err := errors.Join(err, work.check()); err != nil {
		return err
	}
	if work.Workers == 0 {
		return inputErrorf("a worker needs --workers of 1 or more")
	}
	s, closeStore, err := data.openStore(ctx, join, log)
	if err != nil {
		return err
	}
	defer closeStore()
	stop, err := work.start(ctx, data, queue.Options{Store: s, Logger: log})
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintf(stdout, "This worker is ready, and does %s at a time.\n", report.Count(work.Workers, "run"))
	<-ctx.Done()
	log.Info("shutting down")
	return nil
}

func (w Work) start(ctx context.Context, data Data, o queue.Options) (stop func(), err error) {
	if warning := w.warning(); warning != "" {
		o.Logger.Warn(warning)
	}
	apps := &runner.Runner{Store: o.Store, DataDir: data.Dir, PrivateDatabase: data.DatabaseURL == "", CacheDir: w.CacheDir, Hidden: w.Hidden}
	o.Workers, o.RunTimeout, o.WorkerTimeout = w.Workers, w.RunTimeout, w.WorkerTimeout
	o.Run, o.Compare = apps.Run, apps.Compare
	o.Try = apps.Try
	return queue.Start(ctx, o)
}

func (w Work) warning() string {
	if w.Workers > 0 && proc.SandboxAvailable() == "" {
		return noSandbox
	}
	return ""
}
