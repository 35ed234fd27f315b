package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario/execute"
)

func (r *run) examiner() crash.Examiner {
	examiner := crash.NewExaminer(r.executor, nil, r.project, r.declared)
	examiner.Shared, examiner.Time = r.sharedCrashes, r.replayTime
	return examiner
}

func (r *run) reproduce(ctx context.Context) error {
	if err := r.examine(ctx, r.explored.Transcripts); err != nil {
		return err
	}
	r.noteOddities()
	r.checks.set.KnowRoutes(r.servedPaths())
	for _, route := range r.explored.Routes() {
		if route.State == report.Probed {
			r.checks.probed = append(r.checks.probed, route.Path)
		}
	}
	answers, notes := r.checks.judge(r.explored.Reads, r.checks.document)
	r.report.Answers = answers
	r.note(notes...)
	return nil
}

// servedPaths lists the path of every route that the app has, or nothing where its router cannot be seen.
func (r *run) servedPaths() []string {
	var paths []string
	for _, route := range r.live {
		paths = append(paths, route.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	for _, route := range slices.Concat(r.declared, r.executor.BuiltinRoutes()) {
		paths = append(paths, route.Path)
	}
	return paths
}

// examine adds the crashes of these transcripts to the run's, and a doubt for each fault of the environment.
func (r *run) examine(ctx context.Context, transcripts []*execute.Transcript) error {
	findings, err := r.examiner().Reproduce(ctx, transcripts, r.findings, func(request string) {
		r.begin(report.PhaseReproduce, "Replaying "+request)
	})
	if err != nil {
		return err
	}
	var faults []string
	failed := map[string][]*execute.Exchange{}
	r.findings = nil
	for _, f := range findings {
		if f.Undecided {
			r.doubt(report.DoubtIncomplete, f.Exchange.Sent.String()+" gave an answer that looks like an error's, and time ran out before it came again.")
			continue
		}
		if f.Environment != "" {
			faults, failed[f.Environment] = appendNew(faults, f.Environment), append(failed[f.Environment], f.Exchange)
			continue
		}
		r.tell(report.Event{Kind: report.EventCrash, Crash: &f.Crash})
		if r.findings = append(r.findings, f); f.Crash.Replays == 0 {
			r.report.Limits = appendNew(r.report.Limits, "Some crashes were not replayed alone, and so get no fix.")
		}
	}
	for _, fault := range faults {
		r.doubt(
			report.DoubtEnvironment,
			fmt.Sprintf("%s failed because the app's environment is not ready: %s.", whose(failed[fault]), strings.TrimRight(fault, ".")),
		)
		r.report.Help = appendNew(r.report.Help, r.plan.Advice(fault)...)
	}
	return nil
}

// whose names the first of some requests, and counts the other routes that they went to.
func whose(exchanges []*execute.Exchange) string {
	var names []string
	for _, x := range exchanges {
		names = appendNew(names, x.Route)
	}
	if more := len(names) - 1; more > 0 {
		return exchanges[0].Sent.String() + " and " + report.Count(more, "other route")
	}
	return exchanges[0].Sent.String()
}

// noteOddities mentions each 404 for something that the app itself spoke of. That is no crash.
func (r *run) noteOddities() {
	const most = 8
	var odd []string
	for _, a := range r.explored.Reads {
		endsInID := strings.HasSuffix(strings.TrimRight(a.Step.Route, "/"), "}}")
		if a.Answered() && a.Status == http.StatusNotFound && a.Miss == "" && a.Step.Intent.Existing && endsInID {
			odd = append(odd, fmt.Sprintf("GET %s answered 404, though the app itself listed that id.", a.Target()))
		}
	}
	for _, path := range r.explored.DeadLinks() {
		odd = append(odd, fmt.Sprintf("GET %s answered 404, though the app itself links to it.", path))
	}
	r.note(odd[:min(len(odd), most)]...)
}
