// Package compare holds the transcript of one version of an app against those
// of another, and says what changed. What varies between runs of that other is no change.
package compare

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"reprobe/engine/report/comparison"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
)

// Kind says how an answer changed.
type Kind = comparison.Kind

// The kinds of change that a Baseline tells apart.
const (
	NewCrash      = comparison.NewCrash
	StatusChanged = comparison.StatusChanged
	AccessOpened  = comparison.AccessOpened
	ValueChanged  = comparison.ValueChanged
)

// Change is one step that is answered in another way.
type Change struct {
	Kind Kind
	// Position is that of the step in its scenario.
	Position      int
	Before, After Sample
	// Text is one sentence.
	Text string
}

// Baseline is a scenario, with what one version answered on each of its runs.
type Baseline struct {
	Steps scenario.Scenario `json:"steps"`
	// Samples holds, for each step, its answer on each run.
	Samples [][]Sample `json:"samples"`
}

// Sample is one answer, less what differs from boot to boot and from copy to copy.
type Sample struct {
	Status   int    `json:"status"`
	Location string `json:"location,omitempty"`
	Body     []byte `json:"body"`
	// Truncated says that Body is too little of the answer to compare.
	Truncated bool `json:"truncated,omitempty"`
	// StatusOnly lets the body change, as long as the status does not.
	StatusOnly bool `json:"statusOnly,omitempty"`
	Accepted   bool `json:"accepted,omitempty"`
}

// NewBaseline takes the steps of these exchanges, and their answers from the copy at root.
func NewBaseline(exchanges []*execute.Exchange, root string) *Baseline {
	b := &Baseline{Samples: make([][]Sample, len(exchanges))}
	for _, x := range exchanges {
		b.Steps = append(b.Steps, x.Step)
	}
	b.Add(exchanges, root)
	return b
}

// Add takes in one more run of the same version, which shows what varies by itself.
func (b *Baseline) Add(exchanges []*execute.Exchange, root string) {
	for i, x := range exchanges {
		if x.Answered() {
			b.Samples[i] = append(b.Samples[i], SampleOf(x, root))
		}
	}
}

// Changes compares a run of the same scenario on another version. A step that the
// baseline has no answer to is left out, and so are those after the app has stopped.
func (b *Baseline) Changes(after []*execute.Exchange, root string) []Change {
	var changes []Change
	for i, x := range after {
		if len(b.Samples[i]) == 0 || x.Unsent != "" && len(changes) > 0 {
			continue
		}
		change := Change{Position: i, Before: b.Samples[i][0], After: SampleOf(x, root)}
		if change.Kind, change.Text = difference(b.Samples[i], change.After, x); change.Kind != "" {
			change.Text = describe(x) + " " + change.Text
			changes = append(changes, change)
		}
	}
	return changes
}

func describe(x *execute.Exchange) string {
	if actor := x.Step.Actor(); !scenario.IsAnonymous(actor) {
		return x.Sent.String() + ", as " + scenario.Shown(actor) + ","
	}
	return x.Sent.String()
}

func difference(before []Sample, after Sample, x *execute.Exchange) (Kind, string) {
	alike := slices.DeleteFunc(slices.Clone(before), func(s Sample) bool { return s.Status != after.Status })
	was := before[0]
	switch status := fmt.Sprintf("answered %d, and now %s", was.Status, x.Outcome()); {
	case x.Failed():
		return NewCrash, status
	case len(alike) == 0 && after.Accepted && (was.Status == http.StatusUnauthorized || was.Status == http.StatusForbidden):
		return AccessOpened, status
	case len(alike) == 0:
		return StatusChanged, status
	}
	var bodies, locations [][]byte
	for _, s := range alike {
		if s.Location == after.Location && (s.StatusOnly || s.Truncated && after.Truncated || bytes.Equal(s.Body, after.Body)) {
			return "", ""
		}
		bodies, locations = append(bodies, s.Body), append(locations, []byte(s.Location))
	}
	if !sameBody(locations, []byte(after.Location)) {
		return ValueChanged, fmt.Sprintf("led to %q, and now to %q", alike[0].Location, after.Location)
	}
	if alike[0].StatusOnly || sameBody(bodies, after.Body) {
		return "", ""
	}
	from, to := firstDifference(string(alike[0].Body), string(after.Body))
	return ValueChanged, fmt.Sprintf("answered %q, and now %q", from, to)
}

var (
	loopbackPort = regexp.MustCompile(`(127\.0\.0\.1|localhost|\[::1\])(:|%3A)\d+`)
	// stackLine is a frame in an error page. A patch moves its line, and timing its callers.
	stackLine = regexp.MustCompile(`(?:(?:\\n|\n|<br>)(?:\s|&nbsp;)+at (?:[^\n<\\"]|<anonymous>)+)+`)
)

// SampleOf takes the sample of an answer from the copy at root.
func SampleOf(x *execute.Exchange, root string) Sample {
	portable := func(text []byte) []byte {
		if bytes.Contains(text, []byte("127.0.0.1")) || bytes.Contains(text, []byte("localhost")) || bytes.Contains(text, []byte("[::1]")) {
			text = loopbackPort.ReplaceAll(text, []byte("localhost"))
		}
		return bytes.ReplaceAll(text, []byte(root), nil)
	}
	body := portable(x.Body)
	if bytes.Contains(body, []byte("at ")) {
		body = stackLine.ReplaceAll(body, nil)
	}
	return Sample{
		Status: x.Status, Location: string(portable([]byte(x.Header.Get("Location")))), Body: body, Truncated: x.Truncated, Accepted: x.Accepted(),
	}
}

// SameExcept says that a changed JSON answer differs only in the values of the fields which are picked.
func (b *Baseline) SameExcept(change Change, picks func(field string) bool) bool {
	var before []any
	for _, sample := range b.Samples[change.Position] {
		if document, isJSON := scenario.ParseJSON(sample.Body); isJSON && sample.Status == change.After.Status {
			before = append(before, blanked(document, picks))
		}
	}
	after, isJSON := scenario.ParseJSON(change.After.Body)
	return isJSON && len(before) > 0 && sameJSON(before, blanked(after, picks))
}

func blanked(value any, picks func(field string) bool) any {
	switch value := value.(type) {
	case map[string]any:
		for field, member := range value {
			if value[field] = blanked(member, picks); picks(field) {
				value[field] = nil
			}
		}
	case []any:
		for i, item := range value {
			value[i] = blanked(item, picks)
		}
	}
	return value
}
