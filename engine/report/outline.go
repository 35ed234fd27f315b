package report

import "cmp"

// Outline is a result whose types live in another package, in the terms that the terminal and the CI formats share.
type Outline struct {
	// Command is the subcommand that made it, and Word its outcome.
	Command, Word, Scope, Cause string
	// Unfinished says that Reprobe could not tell, and Amber that the result waits for somebody's decision.
	Passed, Unfinished, Amber bool
	Millis                    int64
	Facts                     []Fact
	Entries                   []Entry
}

// Fact is one labelled line of a summary, or a labelled list.
type Fact struct {
	Label string
	Texts []string
}

// Entry is one thing that was checked. With neither Passed nor Skipped, it failed.
type Entry struct {
	Group, Name, Result, Note string
	Passed, Skipped           bool
	// Rule is set on an entry that is annotated, at the file:line in At.
	Rule            Rule
	At, Fingerprint string
	Steps           []string
}

// Rule is a kind of annotation. Its Level is error, warning or note.
type Rule struct{ ID, Title, Help, Level string }

// Digest prepares the outline for CI.
func (o Outline) Digest(place Place) *Digest {
	d := &Digest{
		command: o.Command, headline: o.Word + " (" + o.Scope + ")", passed: o.Passed, unfinished: o.Unfinished, amber: o.Amber,
		millis: o.Millis, place: place,
	}
	d.state("Cause", o.Cause)
	for _, f := range o.Facts {
		d.state(f.Label, f.Texts...)
	}
	verdict := ciCase{group: "verdict", name: "verdict", result: d.headline, note: o.Cause}
	if o.Passed {
		verdict.state = casePassed
	} else if o.Unfinished {
		verdict.problems = []problem{{rule: doubtRule, message: d.headline + ": " + o.Cause}}
	}
	d.cases = []ciCase{verdict}
	for _, e := range o.Entries {
		c := ciCase{group: e.Group, name: e.Name, result: e.Result, note: e.Note}
		if e.Passed {
			c.state = casePassed
		} else if e.Skipped {
			c.state = caseSkipped
		}
		if rule := e.Rule; rule.ID != "" {
			c.problems = []problem{{
				rule: ciRule{rule.ID, rule.Title, rule.Help, rule.Level}, message: e.Name + ": " + cmp.Or(e.Note, e.Result),
				steps: e.Steps, at: e.At, fingerprint: e.Fingerprint,
			}}
		}
		d.cases = append(d.cases, c)
	}
	return d
}

// Block begins the outline for a terminal, with its headline and cause.
func (o Outline) Block() Block {
	t := toneBad
	switch {
	case o.Passed:
		t = toneGood
	case o.Unfinished:
		t = toneUnknown
	case o.Amber:
		t = toneAmber
	}
	var b Block
	b.head("outcome", o.Word, o.Scope, t)
	b.Add("cause", o.Cause)
	return b
}
