package verify

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/host/launch"
	"reprobe/engine/host/witness"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/syntax"
	"reprobe/engine/verify/loops"
)

const (
	loopLog = ".reprobe-loops.log"
	// maxSiftings bounds the boots that look for the records which crash a loop. From the
	// second record on, all of the same shape are left out with it.
	maxSiftings = 4
)

// sifting is what the code as given does with the records on which a loop crashed left out.
type sifting struct {
	plan loops.Plan
	// loop is the one that crashed, on the unsound records. It got through the sound ones.
	loop           loops.Loop
	unsound, sound []loops.Record
	// outcome is nil when the crash is not that of some records, or the request is not accepted without them.
	outcome *Outcome
	// unseen says that the loops could not be watched.
	unseen bool
}

// sift finds the records that a crash came from.
func (v *Verifier) sift(ctx context.Context, f crash.Finding) (*sifting, error) {
	if known := v.siftings[f.Key()]; known != nil {
		return known, nil
	}
	s := &sifting{plan: loops.Plan{Log: filepath.Join(v.Copy.Root(), loopLog), Noted: v.loopsAround(f)}}
	reference := referenceOf(f)
	for round := 0; len(s.plan.Noted) > 0 && round < maxSiftings; round++ {
		o, err := reference.Run(ctx, v.Executor, s.rewrite(v.Project, nil, nil))
		if _, cannotBoot := errors.AsType[*launch.SetupError](err); cannotBoot {
			s.unseen = true
			break
		} else if err != nil {
			return nil, err
		}
		events := v.loopEvents()
		if !o.Last().Failed() {
			if round > 0 && o.Last().Accepted() {
				s.outcome, s.sound = o, events.Finished(slices.Index(s.plan.Noted, s.loop))
			}
			break
		}
		record, loop, found := events.Unfinished()
		if !found || loop < 0 || loop >= len(s.plan.Noted) {
			s.unseen = slices.ContainsFunc(o.Last().Trace.Errors, isHelpersFault)
			break
		}
		s.loop, s.unsound, s.plan.Skipped = s.plan.Noted[loop], append(s.unsound, record), append(s.plan.Skipped, record.Text)
		if round > 0 {
			s.plan.Skipped = append(s.plan.Skipped, record.Shape)
		}
	}
	v.siftings[f.Key()] = s
	return s, nil
}

func isHelpersFault(e witness.Error) bool {
	return e.Message == "require is not defined" || strings.Contains(e.Message, loopLog)
}

func referenceOf(f crash.Finding) *Reference {
	steps := f.Crash.Steps
	return &Reference{Baseline: &compare.Baseline{Steps: steps, Samples: make([][]compare.Sample, len(steps))}}
}

func (v *Verifier) loopsAround(f crash.Finding) []loops.Loop {
	var around []loops.Loop
	for _, frame := range f.Crash.Frames {
		if file := v.Project.File(frame.File); frame.App && file != nil {
			for _, loop := range loops.In(file) {
				if loop.Spans(frame.Line) && !slices.Contains(around, loop) {
					around = append(around, loop)
				}
			}
		}
	}
	return around
}

// rewrite gives a version whose loops leave out the unsound records, in the files of the noted loops and in those named.
func (s *sifting) rewrite(project *syntax.Project, version execute.Version, paths []string) execute.Version {
	rewritten := execute.Version{}
	maps.Copy(rewritten, version)
	for _, loop := range s.plan.Noted {
		paths = append(paths, loop.Node.File().Path)
	}
	for _, path := range paths {
		if file := project.File(path); file != nil && len(loops.In(file)) > 0 {
			rewritten[path] = s.plan.Rewrite(file)
		}
	}
	return rewritten
}

// loopEvents neither leaves the copy, nor waits on a pipe in the log's place.
func (v *Verifier) loopEvents() loops.Events {
	root, err := os.OpenRoot(v.Copy.Root())
	if err != nil {
		return nil
	}
	defer root.Close()
	log, err := root.OpenFile(loopLog, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer log.Close()
	if info, err := log.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return loops.Read(log)
}
