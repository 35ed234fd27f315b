package comparison

import (
	"fmt"
	"time"

	"reprobe/engine/report"
)

// Found says how far a bisection got. The zero value is no answer.
type Found string

// The outcomes of a bisection.
const (
	// FoundCommit names the first commit that has the crash.
	FoundCommit Found = "found"
	// FoundCandidates says that commits which do not run hide it.
	FoundCandidates Found = "ambiguous"
	// FoundUncommitted says that only the folder's uncommitted changes have it.
	FoundUncommitted Found = "uncommitted"
	// FoundOlder says that the good commit has it too.
	FoundOlder Found = "older"
	// FoundNothing says that there was no crash which could be followed.
	FoundNothing Found = "inconclusive"
)

// Commit is one commit of a repository.
type Commit struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	Date    time.Time `json:"date"`
	Subject string    `json:"subject"`
}

func (c Commit) String() string { return fmt.Sprintf("%.10s %s (%s)", c.ID, c.Subject, c.Author) }

// Trial is one replay of the crash at a commit.
type Trial struct {
	Commit string `json:"commit"`
	// Result is good, bad or skipped.
	Result string `json:"result"`
	Detail string `json:"detail"`
}

// Bisection is the search for the commit that brought a crash.
type Bisection struct {
	Schema  int    `json:"schema"`
	Outcome Found  `json:"outcome"`
	Cause   string `json:"cause"`
	// Commit is the first bad one. Where that is hidden, Candidates lists those that it may be, oldest first.
	Commit     string   `json:"commit,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	// Commits describes the one or the others.
	Commits []Commit      `json:"commits,omitempty"`
	Crash   *report.Crash `json:"crash,omitempty"`
	Trials  []Trial       `json:"trials,omitempty"`
	Notes   []string      `json:"notes,omitempty"`
}

// ExitCode is good when it is known where the crash came from.
func (b *Bisection) ExitCode() int {
	if b.Outcome == FoundCommit || b.Outcome == FoundUncommitted {
		return report.ExitGood
	}
	return report.ExitUnresolved
}

// Summary is the bisection for a terminal.
func (b *Bisection) Summary() report.Block {
	found := b.ExitCode() == report.ExitGood
	block := report.Outline{
		Word: string(b.Outcome), Scope: "tried " + report.Count(len(b.Trials), "commit"), Cause: b.Cause, Amber: found, Unfinished: !found,
	}.Block()
	if b.Crash != nil {
		block.Add("crash", b.Crash.Name(), b.Crash.Error)
		block.Add("steps", b.Crash.StepLines()...)
	}
	label := "candidates"
	if found {
		label = "first bad"
	}
	for _, commit := range b.Commits {
		block.Add(label, commit.String())
	}
	for _, trial := range b.Trials {
		block.Add("tried", fmt.Sprintf("%.10s %-7s %s", trial.Commit, trial.Result, trial.Detail))
	}
	block.Add("notes", b.Notes...)
	return block
}
