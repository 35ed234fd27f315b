package engine

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/expect"
	"reprobe/engine/prose"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
)

// use is an accepted request about a record, after all that it rests on.
type use struct {
	steps scenario.Scenario
	// maker is the position of the step that made the record.
	maker int
}

// lifecyclesOf joins, for each route that makes records, the requests that read, change and delete one.
func lifecyclesOf(transcripts []*execute.Transcript, accepted []*execute.Exchange) []expect.Lifecycle {
	var routes []string
	uses := map[string]map[expect.Stage]use{}
	for _, transcript := range transcripts {
		for _, x := range transcript.Exchanges {
			route := x.Step.Intent.Route
			if x.Step.Intent.Makes != "" && x.Accepted() && !x.Step.Intent.Varied && x.Step.Method != http.MethodGet && uses[route] == nil {
				steps := minimize.Select(transcript.Scenario(), x.Position)
				routes, uses[route] = append(routes, route), map[expect.Stage]use{expect.Creates: {steps, len(steps) - 1}}
			}
		}
	}
	for _, x := range accepted {
		// The request that first showed how to use a route may have been about a record that the app came with.
		for _, same := range onSameRoute(transcripts, x) {
			steps := minimize.Select(same.Transcript.Scenario(), same.Position)
			stage, maker := stageOf(same.Step), makerOf(steps)
			if stage == expect.Prepares || maker < 0 {
				continue
			}
			if known := uses[steps[maker].Intent.Route]; known != nil && known[stage].steps == nil {
				known[stage] = use{steps, maker}
			}
			break
		}
	}
	var lifecycles []expect.Lifecycle
	for _, route := range routes {
		lifecycles = append(lifecycles, joinUses(route, uses[route]))
	}
	return lifecycles
}

// onSameRoute gives x, and then the first few other accepted requests like it that rest on something.
func onSameRoute(transcripts []*execute.Transcript, x *execute.Exchange) []*execute.Exchange {
	const most = 4
	same := []*execute.Exchange{x}
	for _, transcript := range transcripts {
		for _, other := range transcript.Exchanges {
			isLike := other.Route == x.Route && other.Step.Method == x.Step.Method && other.Step.As == x.Step.As
			if isLike && len(same) < most && other != x && other.Accepted() && !other.Step.Intent.Varied && other.Step.Intent.After != nil {
				same = append(same, other)
			}
		}
	}
	return same
}

// stageOf tells by its method, and by what follows the last value in its path, what a step does to a record.
func stageOf(step scenario.Step) expect.Stage {
	path := step.Path()
	end := strings.LastIndex(path, "}}")
	if end < 0 {
		return expect.Prepares
	}
	switch action := strings.ToLower(strings.Trim(path[end+2:], "/")); {
	case step.Method == http.MethodDelete && action == "", !step.Reads() && slices.Contains([]string{"delete", "remove", "destroy"}, action):
		return expect.Deletes
	case step.Method == http.MethodGet && action == "" && step.Reads():
		return expect.Reads
	case !step.HasSafeMethod() && slices.Contains([]string{"", "edit", "update"}, action):
		if scenario.FindWord(path[:end], "delete", "remove", "destroy") != "" {
			return expect.Deletes
		}
		return expect.Changes
	default:
		return expect.Prepares
	}
}

var placeholder = regexp.MustCompile(`\{\{([\w.-]+)\}\}`)

func namesInPath(step scenario.Step) []string {
	var names []string
	for _, found := range placeholder.FindAllStringSubmatch(step.Path(), -1) {
		names = append(names, found[1])
	}
	return names
}

// makerOf finds the step that made the record which the last step's path ends in, or gives -1.
func makerOf(steps scenario.Scenario) int {
	names := namesInPath(steps.Last())
	if names == nil {
		return -1
	}
	record, _, _ := strings.Cut(names[len(names)-1], "-")
	return slices.IndexFunc(steps, func(step scenario.Step) bool { return strings.HasSuffix(step.Intent.Makes, " "+record) })
}

// joinUses puts each use to the record of the first.
func joinUses(route string, uses map[expect.Stage]use) expect.Lifecycle {
	var base use
	for _, stage := range []expect.Stage{expect.Creates, expect.Deletes, expect.Changes, expect.Reads} {
		if u, found := uses[stage]; found {
			base = u
		}
	}
	l := expect.Lifecycle{Route: route, Noun: nounOf(route), Steps: slices.Clone(base.steps[:max(len(base.steps)-1, base.maker+1)])}
	l.Stages = make([]expect.Stage, len(l.Steps))
	l.Stages[base.maker] = expect.Creates
	add := func(stage, as expect.Stage) {
		if u, found := uses[stage]; found {
			step := sameRecord(u.steps.Last(), base.steps.Last())
			provide(&l, step, u.steps)
			l.Steps, l.Stages = append(l.Steps, step), append(l.Stages, as)
		}
	}
	add(expect.Reads, expect.Reads)
	if _, found := uses[expect.Changes]; found {
		add(expect.Changes, expect.Changes)
		add(expect.Reads, expect.Reads)
	}
	if _, found := uses[expect.Deletes]; found {
		add(expect.Deletes, expect.Deletes)
		add(expect.Reads, expect.IsGone)
	}
	return l
}

// sameRecord makes a step name the records that another's path does. Paths end alike, so they are matched from the end.
func sameRecord(step, other scenario.Step) scenario.Step {
	own, wanted, names := namesInPath(step), namesInPath(other), map[string]string{}
	for i := 1; i <= min(len(own), len(wanted)); i++ {
		names[own[len(own)-i]] = wanted[len(wanted)-i]
	}
	step.Capture = nil
	return step.Rename(func(name string) string { return cmp.Or(names[name], name) })
}

// provide adds, from the steps that one first came after, those that give a value which the lifecycle lacks.
func provide(l *expect.Lifecycle, step scenario.Step, from scenario.Scenario) {
	for _, name := range step.Uses() {
		gives := func(s scenario.Step) bool { return s.Gives(name) }
		if i := slices.IndexFunc(from, gives); i >= 0 && !slices.ContainsFunc(l.Steps, gives) {
			provide(l, from[i], from[:i])
			l.Steps, l.Stages = append(l.Steps, from[i]), append(l.Stages, expect.Prepares)
		}
	}
}

func nounOf(route string) string {
	_, path, _ := strings.Cut(route, " ")
	for _, segment := range slices.Backward(strings.Split(path, "/")) {
		words := slices.DeleteFunc(scenario.Words(segment), func(word string) bool { return slices.Contains([]string{"new", "create", "add"}, word) })
		if len(words) > 0 && !strings.HasPrefix(segment, ":") {
			return prose.Singular(strings.Join(words, " "))
		}
	}
	return "record"
}
