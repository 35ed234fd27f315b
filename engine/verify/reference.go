package verify

import (
	"context"
	"slices"

	"reprobe/engine/check/compare"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// The kinds of change that a Reference adds to those of its baseline.
const (
	HeaderChanged compare.Kind = "header-changed"
	DataChanged   compare.Kind = "data-changed"
)

// Reference is a scenario, with the answers, headers and stored data of each of its runs on the code as given.
type Reference struct {
	*compare.Baseline
	// Marks are the positions of the steps after which the data are read. They are also read before the first.
	Marks []int `json:"marks,omitempty"`
	// Data holds each run's readings.
	Data [][]snapshot `json:"data,omitempty"`

	// headers holds, for each step, those of each run.
	headers map[int][]headerSample
}

// Outcome is one run of a Reference's scenario.
type Outcome struct {
	*execute.Transcript
	data []snapshot
	root string
}

// NewReference takes the steps of these exchanges. It holds no answer until one is added.
func NewReference(exchanges []*execute.Exchange) *Reference {
	r := &Reference{Baseline: &compare.Baseline{Samples: make([][]compare.Sample, len(exchanges))}}
	for i, x := range exchanges {
		r.Steps = append(r.Steps, x.Step)
		if i == len(exchanges)-1 || !x.Sent.Reads() && x.Accepted() && !x.Step.Intent.Varied {
			r.Marks = append(r.Marks, i)
		}
	}
	return r
}

// Run takes the scenario through a fresh boot of a version.
func (r *Reference) Run(ctx context.Context, executor *execute.Executor, version execute.Version) (*Outcome, error) {
	session, err := executor.Begin(ctx, version)
	if err != nil {
		return nil, err
	}
	o := &Outcome{root: executor.Locator().Root, data: []snapshot{readData(ctx, executor)}}
	if r.Steps.Reads() {
		// The executor gets reads past a rate limiter.
		o.Transcript, err = executor.Run(ctx, version, r.Steps, execute.Detail{})
	} else {
		for i, step := range r.Steps {
			if session.Send(ctx, step); i < len(r.Steps)-1 && slices.Contains(r.Marks, i) {
				o.data = append(o.data, readData(ctx, executor))
			}
		}
		o.Transcript, err = session.End(ctx), ctx.Err()
	}
	o.data = append(o.data, readData(ctx, executor))
	return o, err
}

// Sample runs the code as given once more, which shows what varies by itself.
func (r *Reference) Sample(ctx context.Context, executor *execute.Executor, version execute.Version) error {
	o, err := r.Run(ctx, executor, version)
	if err == nil {
		r.add(o)
	}
	return err
}

func (r *Reference) add(o *Outcome) {
	r.addAnswers(o.Exchanges, o.root)
	r.Data = append(r.Data, o.data)
}

func (r *Reference) addAnswers(exchanges []*execute.Exchange, root string) {
	r.Add(exchanges, root)
	if r.headers == nil {
		r.headers = map[int][]headerSample{}
	}
	for i, x := range exchanges {
		if x.Answered() {
			r.headers[i] = append(r.headers[i], headersOf(x))
		}
	}
}

// Differences names each step that another version answers in another way, and the first after which its data differ.
func (r *Reference) Differences(o *Outcome) []compare.Change {
	changes := r.Changes(o.Exchanges, o.root)
	changed := map[int]bool{}
	for _, change := range changes {
		changed[change.Position] = true
	}
	for i, x := range o.Exchanges {
		if text := headerDifference(r.headers[i], headersOf(x)); text != "" && !changed[i] && x.Answered() {
			changes = append(changes, compare.Change{
				Kind: HeaderChanged, Position: i, Before: r.Samples[i][0], After: compare.SampleOf(x, o.root), Text: describe(x) + " " + text,
			})
		}
	}
	switch reading, text := dataDifference(r.Data, o.data); {
	case text == "":
	case reading == 0:
		changes = append(changes, compare.Change{Kind: DataChanged, Text: "the app starts with other data: " + text})
	default:
		position := len(r.Steps) - 1
		if reading < len(o.data)-1 {
			position = r.Marks[reading-1]
		}
		changes = append(
			changes,
			compare.Change{Kind: DataChanged, Position: position, Text: "by the end of " + describe(o.Exchanges[position]) + " " + text},
		)
	}
	return changes
}

func describe(x *execute.Exchange) string {
	if actor := x.Step.Actor(); !scenario.IsAnonymous(actor) {
		return x.Sent.String() + ", as " + scenario.Shown(actor) + ","
	}
	return x.Sent.String()
}
