package differential

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/exercised"
	"reprobe/engine/host/witness"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
	"reprobe/engine/source/routes"
)

// crossScenarios runs all that the base was sent on both sides, and then what only the head was.
func (c *comparer) crossScenarios() error {
	c.OnPhase(report.PhaseVerify, "Running the base's scenarios on both sides")
	sent := map[string]bool{}
	for _, t := range c.Base.Explored.Transcripts {
		steps, origins := c.Base.withReadBacks(t)
		if err := c.cross(c.Base, steps, func(p *pair) {
			again := make([]compare.Answer, len(origins))
			for i, position := range origins {
				again[i] = p.base[position]
				sent[again[i].Step.Key()], sent[likeness(p.head[position].Exchange)] = true, true
			}
			c.noise.LearnFromLong(c.answersOf(c.Base, t), again)
		}); err != nil {
			return err
		}
	}
	// Once two explorations have parted, most of their requests differ in made-up values alone.
	err := c.crossHeads(func(x *execute.Exchange) bool { return !sent[x.Step.Key()] && !sent[likeness(x)] })
	if err == nil && c.missesExploredLines() {
		err = c.crossHeads(func(*execute.Exchange) bool { return true })
	}
	return err
}

func (c *comparer) crossHeads(isWanted func(*execute.Exchange) bool) error {
	for _, t := range c.Head.Explored.Transcripts {
		steps, origins := c.Head.withReadBacks(t)
		origins = append(origins, len(steps))
		var wanted []int
		for i, x := range t.Exchanges {
			for position := origins[i]; position < origins[i+1] && x.Unsent == "" && isWanted(x); position++ {
				wanted = append(wanted, position)
			}
		}
		if len(wanted) == 0 {
			continue
		}
		c.OnPhase(report.PhaseVerify, "Running "+report.Count(len(wanted), "request")+" of the head's on both sides")
		if err := c.cross(c.Head, minimize.Select(steps, wanted...), func(*pair) {}); err != nil {
			return err
		}
	}
	return nil
}

var quotedValue = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[^"]+`)

// likeness is equal for requests that differ only in their letters and digits, and got the same status.
func likeness(x *execute.Exchange) string {
	step := x.Step.Rename(func(name string) string { return strings.TrimRight(name, "0123456789") })
	step.Route = compare.Outline(step.Route)
	return fmt.Sprint(x.Status, quotedValue.ReplaceAllStringFunc(step.Key(), func(part string) string {
		if strings.HasPrefix(part, `"`) && !strings.HasSuffix(part, ":") {
			return strconv.Itoa(len(part))
		}
		return compare.Outline(part)
	}), step.Method, step.Route, step.As)
}

// missesExploredLines says that exploring the head ran a changed line which no scenario has run on both sides.
func (c *comparer) missesExploredLines() bool {
	wider := exercised.Seen{Executable: c.seen.Executable, AtBoot: witness.Lines{}, Serving: c.seen.Serving}
	exercised.Add(wider.AtBoot, c.seen.AtBoot)
	for _, t := range c.Head.Explored.Transcripts {
		exercised.Add(wider.AtBoot, t.Lines)
	}
	return c.Change.Measure(wider).RanLines > c.Change.Measure(c.seen).RanLines
}

// withReadBacks follows each valid write with a read of its record and of what holds it, since
// a write that answers as before may have stored something else. origins gives each step's new position.
func (s *Side) withReadBacks(t *execute.Transcript) (steps scenario.Scenario, origins []int) {
	for _, x := range t.Exchanges {
		origins, steps = append(origins, len(steps)), append(steps, x.Step)
		if x.Step.HasSafeMethod() || x.Step.Intent.Varied || !x.Accepted() {
			continue
		}
		for _, target := range []string{x.Step.Path(), path.Dir(path.Clean(x.Step.Path()))} {
			read, refusal := s.Explored.Admit(scenario.Scenario{scenario.Get(x.Step.As, target)})
			if refusal == "" && read.Reads() && s.byShape[routes.Shape(read[0].Intent.Route)].Accepted {
				read[0].Intent.After = x.Step.Intent.After
				steps = append(steps, read[0])
			}
		}
	}
	return steps, origins
}
