package expect

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Stage is what a step does in the life of a record.
type Stage int

// The stages. A step that Prepares makes or finds something that the record needs.
const (
	Prepares Stage = iota
	Creates
	Reads
	Changes
	Deletes
	IsGone
)

// Lifecycle is a scenario that takes one record through its life.
type Lifecycle struct {
	// Route makes the record, which Noun names.
	Route, Noun string
	Steps       scenario.Scenario
	Stages      []Stage
}

// Name reads like "a client is created, read, changed and deleted".
func (l Lifecycle) Name() string {
	var verbs []string
	for stage, verb := range []string{Creates: "created", Reads: "read", Changes: "changed", Deletes: "deleted"} {
		if verb != "" && slices.Contains(l.Stages, Stage(stage)) {
			verbs = append(verbs, verb)
		}
	}
	if last := len(verbs) - 1; last > 0 {
		verbs = []string{strings.Join(verbs[:last], ", "), verbs[last]}
	}
	article := "a "
	if strings.ContainsAny(l.Noun[:1], "aeio") {
		article = "an "
	}
	return article + l.Noun + " is " + strings.Join(verbs, " and ")
}

// HasFlow says whether a flow with a lifecycle's name or requests is in force.
func (s *Set) HasFlow(l Lifecycle) bool {
	drafted := &Declaration{flow: l.Name()}
	for _, step := range l.Steps {
		drafted.steps = append(drafted.steps, &Declaration{sends: step})
	}
	return slices.ContainsFunc(s.inForce(), func(e entry) bool { return e.SameFlow(drafted) })
}

// DraftFlow proposes a flow from the answers that a lifecycle got on several fresh boots.
// It pins no value that the app made up: each check sets an answer against what was sent.
func DraftFlow(l Lifecycle, runs [][]Answer, secrets []string) (Draft, bool) {
	d, steps := drafter{secrets: secrets}, listNode("steps")
	// stored holds the fields of the record, as the steps so far have written them.
	stored := map[string]any{}
	for i, step := range l.Steps {
		samples := make([]Answer, len(runs))
		for run := range runs {
			samples[run] = runs[run][i]
		}
		n := valueNode("", step)
		capture := n.Get("capture")
		n.Items = slices.DeleteFunc(n.Items, func(member *node) bool {
			return member == capture || member.Key == "method" && member.Text == http.MethodGet && len(sentFields(step)) == 0
		})
		if slices.ContainsFunc(samples, func(a Answer) bool { return a.Status != samples[0].Status }) {
			return Draft{}, false
		}
		n.Items = append(n.Items, numberNode("status", samples[0].Status))
		switch l.Stages[i] {
		case Creates, Changes:
			maps.Copy(stored, sentFields(step))
			n.Items = append(n.Items, d.echoChecks(sentFields(step), samples, true)...)
		case Reads:
			n.Items = append(n.Items, d.echoChecks(stored, samples, false)...)
		}
		if capture != nil {
			n.Items = append(n.Items, capture)
		}
		steps.Items = append(steps.Items, n)
	}
	flow, err := parseDeclaration(objectNode("", textNode("flow", l.Name()), steps))
	if err != nil || d.mask(flow.JSON()) != flow.JSON() || slices.ContainsFunc(runs, func(answers []Answer) bool { return !flow.holdsOn(answers) }) {
		return Draft{}, false
	}
	return Draft{Route: l.Route, Flow: flow.flow, Declaration: flow.JSON(), Steps: d.recordFlow(flow, runs[0])}, true
}

func (d *Declaration) holdsOn(answers []Answer) bool {
	answers = slices.Clone(answers)
	for i := range answers {
		answers[i].Script = flowKey(d.flow)
		// A number that Reprobe made up is read as it will be from the file.
		answers[i].Sent.Send = decoded(value.JSON(answers[i].Sent.Send))
	}
	judged, _ := d.Set().Judge(answers, nil)
	return judged.Held == judged.Declared
}

// sentFields gives the plain values of a body by their paths, as they were written.
func sentFields(step scenario.Step) map[string]any {
	fields := map[string]any{}
	var collect func(path string, v any, depth int)
	collect = func(path string, v any, depth int) {
		switch v := v.(type) {
		case map[string]any:
			for key, member := range v {
				if depth < maxDraftDepth && identifier.MatchString(key) && !secretName(key) {
					collect(value.Field(path, key), member, depth+1)
				}
			}
		case []any, nil:
		default:
			fields[path] = v
		}
	}
	collect("", step.Send, 0)
	collect("", step.SendForm, 0)
	delete(fields, "")
	return fields
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// echoChecks has a check for each field that every answer gives back as it was sent.
// justSent says that the fields are those of the step's own body.
func (d drafter) echoChecks(fields map[string]any, samples []Answer, justSent bool) []*node {
	wanted := func(a Answer, path string) any { return scenario.Step{Send: fields[path]}.Fill(a.Values).Send }
	documents := documentsOf(samples)
	if documents == nil {
		return pageChecks(fields, samples)
	}
	var best []*node
	for _, envelope := range envelopesOf(documents[0]) {
		var checks []*node
		for _, path := range slices.Sorted(maps.Keys(fields)) {
			at := strings.TrimPrefix(envelope+"."+path, ".")
			selector, err := value.ParsePath(at)
			differs := func(a Answer) bool {
				found := selector.Select(decoded(string(a.Body)), "")
				return len(found) != 1 || !value.Equal(found[0].Value, decoded(value.JSON(wanted(a, path))))
			}
			if err != nil || len(checks) == maxDraftChecks || slices.ContainsFunc(samples, differs) {
				continue
			}
			condition := valueNode("equals", fields[path])
			if justSent {
				condition = textNode("equalsExpr", "sent."+path)
			}
			checks = append(checks, objectNode("", textNode("path", at), condition))
		}
		if len(checks) > len(best) {
			best = checks
		}
	}
	if best == nil {
		return nil
	}
	return []*node{listNode("json", best...)}
}

// envelopesOf lists where in an answer its record may stand: at the top, or under a key such as data.
func envelopesOf(document *node) []string {
	paths := []string{""}
	for _, member := range document.Items {
		if member.Kind != textfile.Object || document.Kind != textfile.Object {
			continue
		}
		paths = append(paths, value.Field("", member.Key))
		for _, inner := range member.Items {
			if inner.Kind == textfile.Object {
				paths = append(paths, value.Field(value.Field("", member.Key), inner.Key))
			}
		}
	}
	return paths
}

// pageChecks looks on a page for the longest texts that were sent. A short one may be there anyway.
func pageChecks(fields map[string]any, samples []Answer) []*node {
	const shortest, most = 6, 2
	var texts []string
	for _, field := range fields {
		text, isText := field.(string)
		if isText && len(text) >= shortest &&
			!slices.ContainsFunc(samples, func(a Answer) bool { return !a.succeeded() || !strings.Contains(string(a.Body), text) }) {
			texts = append(texts, text)
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	texts = slices.Compact(texts)
	checks := listNode("body")
	for _, text := range texts[:min(len(texts), most)] {
		checks.Items = append(checks.Items, objectNode("", textNode("contains", text)))
	}
	if checks.Items == nil {
		return nil
	}
	return []*node{checks}
}
