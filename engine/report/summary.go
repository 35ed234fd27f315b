package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// mostListed keeps a line about many routes readable. The JSON report has them all.
const mostListed = 12

// Summary is the block that ends a run in the terminal.
func (r *Report) Summary() Block {
	var b Block
	b.head("VERDICT", cmp.Or(string(r.Verdict), "none"), r.ScopeText(), r.Verdict.tone())
	b.Add("cause", r.Cause)
	for _, crash := range r.Crashes {
		b.addCrash(crash)
		if command := crash.OneCommand(); command != "" {
			b.Add("crashed", "  "+command)
		}
		b.Add("question", crash.Question)
	}
	if r.PatchVerified {
		for _, crash := range r.RemainingCrashes {
			b.Add("STILL DOWN", crash.Label())
		}
	}
	b.Add("unsure", r.furtherDoubts()...)
	b.Add("try", r.Help...)
	b.Add("scope", r.ScopeText(), r.acceptedText())
	if r.Mobile == nil {
		r.summariseRoutes(&b)
	}
	r.summariseFix(&b)
	r.summariseAnswers(&b)
	b.Add("seal", r.SealText())
	b.Add("read-only", r.ReadOnly.Meaning())
	b.Add("services", r.servicesText())
	b.Add("refused", r.refusedText())
	b.Add("reached", strings.Join(r.OutsideHosts, ", "))
	b.Add("limits", r.Limits...)
	b.Add("notes", r.Notes...)
	return b
}

func (v Verdict) tone() tone {
	switch v {
	case Healthy:
		return toneGood
	case Fixed:
		return toneAmber
	case Crashed, Partial, ExpectationFailed:
		return toneBad
	default:
		return toneUnknown
	}
}

func (b *Block) addCrash(crash Crash) {
	line := crashLine(crash)
	if len(crash.Also) > 0 {
		line += " (also " + shortList(crash.Also) + ")"
	}
	b.Add("crashed", line)
	for _, step := range crash.StepLines() {
		b.Add("crashed", "  "+step)
	}
	if len(crash.AlsoAt) > 0 {
		b.Add("crashed", "  also at "+shortList(crash.AlsoAt))
	}
}

func (r *Report) furtherDoubts() []string {
	var texts []string
	for _, doubt := range r.Doubts {
		if doubt.Text != r.Cause {
			texts = append(texts, doubt.Text)
		}
	}
	return texts
}

func (r *Report) summariseRoutes(b *Block) {
	b.Add("found", r.foundText())
	if !r.Served {
		return
	}
	for _, route := range r.Routes {
		if route.State == Probed {
			continue
		}
		why := string(route.Reason)
		if route.Detail != "" {
			why += ": " + route.Detail
		}
		b.Add("unprobed", route.Name()+"  ("+why+")")
	}
	b.Add("edges", r.edgesFact())
}

var sourceNames = []struct {
	source Source
	words  string
}{
	{FromSource, "in the source"}, {FromLive, "in the live router"}, {FromOpenAPI, "in OpenAPI"},
	{FromLink, "by links"}, {FromExpectation, "by the owner's requests"},
}

func (r *Report) foundText() string {
	var files, parts []string
	for _, route := range r.Routes {
		if file, _, _ := strings.Cut(route.DeclaredAt, ":"); slices.Contains(route.Sources, FromSource) && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	for _, name := range sourceNames {
		n := r.countRoutes(func(route Route) bool { return slices.Contains(route.Sources, name.source) })
		switch {
		case n > 0 && name.source == FromSource:
			parts = append(parts, fmt.Sprintf("%d %s (%s)", n, name.words, shortList(files)))
		case n > 0:
			parts = append(parts, fmt.Sprintf("%d %s", n, name.words))
		}
	}
	return strings.Join(parts, ", ")
}

func (r *Report) edgesFact() string {
	if r.Edges == nil {
		return "not run"
	}
	return Count(r.Edges.Requests, "made-up request") + " on " + Count(r.Edges.Routes, "route")
}

func (r *Report) summariseFix(b *Block) {
	if r.Mobile != nil {
		b.Add("device", r.Mobile.Device)
		b.Add("replay", r.Mobile.Replay)
		b.Add("screenshot", r.Mobile.Screenshot)
		b.Add("fix", NoPatchOffered)
		return
	}
	if len(r.Crashes) == 0 {
		return
	}
	if r.Review != nil {
		b.Add("review", r.reviewFact())
	}
	b.Add("fix", r.verificationFact())
	for _, candidate := range r.Candidates {
		if candidate.Outcome == Resolved && r.PatchVerified {
			b.Add("fix", candidate.Label(r.Crashes)+": "+candidate.Summary)
		}
	}
	b.Add("assumes", r.Assumes...)
	for _, candidate := range r.Candidates {
		if slices.ContainsFunc(r.RemainingCrashes, candidate.isFor) {
			b.Add("tried", fmt.Sprintf("%s: %s (%s)", candidate.Label(r.Crashes), strings.TrimRight(candidate.Summary, "."), candidate.Reason))
		}
	}
}

func (r *Report) summariseAnswers(b *Block) {
	if !r.Served || r.Mobile != nil {
		return
	}
	b.Add("answers", r.Answers.counts())
	for _, check := range r.Answers.Checks {
		if check.State != CheckHeld && check.Flow == "" {
			b.Add("answers", string(check.State)+": "+check.Message)
		}
	}
	if len(r.Answers.StatusOnly) > 0 {
		b.Add("answers", "checked by status only: "+shortList(r.Answers.StatusOnly))
	}
	for _, flow := range r.Answers.Flows {
		b.Add("flows", r.Answers.flowLines(flow)...)
	}
	for _, question := range r.Questions {
		b.Add("questions", question.Route+": "+question.Text)
	}
}

// flowLines spells out only the step at which a flow stopped holding.
func (a Answers) flowLines(flow Flow) []string {
	var lines []string
	at := 1 + slices.IndexFunc(flow.Steps, func(step FlowStep) bool { return step.State == flow.State })
	for _, check := range a.Checks {
		if check.Flow == flow.Name && check.Step == at && check.State == flow.State && check.State != CheckHeld {
			lines = append(lines, string(check.State)+": "+check.Message)
		}
	}
	if lines == nil {
		return []string{fmt.Sprintf("%s: %s (%s)", flow.State, flow.Name, Count(len(flow.Steps), "step"))}
	}
	return lines
}

func (a Answers) counts() string {
	if a.Declared == 0 {
		return "none declared"
	}
	return fmt.Sprintf("%d declared, %d held, %d broken, %d unchecked", a.Declared, a.Held, a.Broken, a.Unchecked)
}

func shortList(items []string) string {
	if len(items) <= mostListed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), len(items)-mostListed)
}

// Summary is the block that ends the judging of a patch in the terminal.
func (v *Verification) Summary() Block {
	var b Block
	tone := toneUnknown
	switch v.Outcome {
	case Resolved:
		tone = toneStrong
	case Unresolved:
		tone = toneBad
	}
	b.head("OUTCOME", cmp.Or(string(v.Outcome), "none"), v.Scope.String(), tone)
	b.Add("why", v.Reason)
	for _, crash := range v.Crashes {
		b.addCrash(crash)
	}
	b.Add("regressed", v.Regressed...)
	b.Add("try", v.Help...)
	if v.Claim != "" {
		b.Add("claim", v.Claim, "(recorded only; it had no bearing on the outcome)")
	}
	b.Add("notes", v.Notes...)
	return b
}
