package engine

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/check/stack"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
)

func (r *run) examiner() crash.Examiner { return crash.NewExaminer(r.client, r.project, r.declared) }

func (r *run) reproduce(ctx context.Context) error {
	findings, err := r.examiner().Reproduce(ctx, r.survey.Answers(), func(request string) {
		r.begin(report.PhaseReproduce, "Replaying GET "+request+" alone")
	})
	if err != nil {
		return err
	}
	r.keep(findings)
	r.noteOddities()
	answers, notes := r.checks.judge(r.survey.Answers(), r.checks.document)
	r.report.Answers = answers
	r.note(notes...)
	return nil
}

// keep sorts findings into crashes, and doubts about the environment.
func (r *run) keep(findings []crash.Finding) {
	var faults []string
	requests := map[string][]string{}
	for _, f := range findings {
		if f.Environment == "" {
			r.findings = append(r.findings, f)
			if f.Crash.Replays == 0 {
				r.report.Limits = appendNew(r.report.Limits, "Some crashes were not replayed alone, and so get no fix.")
			}
			continue
		}
		faults = appendNew(faults, f.Environment)
		requests[f.Environment] = append(requests[f.Environment], f.Crash.Request)
	}
	for _, fault := range faults {
		who := "GET " + requests[fault][0]
		if more := len(requests[fault]) - 1; more > 0 {
			who += " and " + report.Count(more, "other request")
		}
		r.doubt(report.DoubtEnvironment, fmt.Sprintf("%s failed because the app's environment is not ready: %s.", who, strings.TrimRight(fault, ".")))
		r.report.Help = appendNew(r.report.Help, r.plan.Advice(fault)...)
	}
}

// noteOddities mentions answers under 500 that still look like a fault. They are no crashes.
func (r *run) noteOddities() {
	const most = 8
	var odd []string
	for _, a := range r.survey.Answers() {
		if !a.Answered() || a.Edge {
			continue
		}
		i := slices.IndexFunc(a.Trace.Errors, func(e witness.Error) bool {
			return e.How == witness.Escaped && (crash.IsCodeError(e) && a.Status < 400 || e.Code == "ERR_HTTP_HEADERS_SENT" || e.Code == "ENOENT" && a.Miss == "" && e.Status == 0)
		})
		if i >= 0 {
			odd = append(odd, fmt.Sprintf("GET %s answered %d, though its code threw %s.", a.Target, a.Status, stack.Headline(a.Trace.Errors[i])))
		} else if a.Status == http.StatusNotFound && a.Miss == "" && a.IsListed() {
			odd = append(odd, fmt.Sprintf("GET %s answered 404, though the app itself listed that id.", a.Target))
		}
	}
	for _, path := range r.survey.DeadLinks() {
		odd = append(odd, fmt.Sprintf("GET %s answered 404, though the app itself links to it.", path))
	}
	r.note(odd[:min(len(odd), most)]...)
}
