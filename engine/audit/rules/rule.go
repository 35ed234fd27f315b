// Package rules holds the 50 readiness rules for Express and for React with
// Vite: their checkers, their fixes, and the audit that runs them. It only
// reads a project, and never runs it.
package rules

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reprobe/engine/report"
	"reprobe/engine/source/syntax"
	"reprobe/engine/textfile"
)

// The stacks that the rules know.
const (
	Express = "express"
	React   = "react"
)

// rule is one check. The list in list.go gives it an id, a stack and a priority.
type rule struct {
	id, stack string
	priority  int
	// title says what holds when it passes, and explanation why that matters.
	title, explanation string
	// reads is what must be readable for the check to mean anything.
	reads evidence
	check func(context.Context, *app) appResult
	// fix drafts the edits that mend one app. It is nil where only a person can.
	fix func(*draft, []finding) error
	// needs names the rules whose fixes must come before this one.
	needs []string
	// advice tells a person what to do when there is no exact fix.
	advice string
	// keep is what such a fix must not change, beyond what no fix may.
	keep string
}

type evidence int

const (
	files evidence = iota
	source
	// server is the source, and an Express app found in it.
	server
	history
)

// appResult is what a checker made of one app. With nothing set, the rule holds.
type appResult struct {
	findings []finding
	// skipped says why the rule does not apply.
	skipped string
	// err says why the rule could not be checked.
	err error
}

// finding keeps the node at fault, if there is one, for the fix.
type finding struct {
	report.Finding
	node syntax.Node
	// subject is what the fix needs to know of it, such as the name of a key.
	subject string
	// doubt marks a place where it could not be told whether the rule holds.
	doubt *doubt
}

func at(n syntax.Node, format string, args ...any) finding {
	found := inFile(n.File().Path, n.File().LineOf(startOf(n)), format, args...)
	found.node = n
	return found
}

// startOf passes over the white space that the grammar counts as part of a JSX child.
func startOf(n syntax.Node) int {
	return n.End() - len(bytes.TrimLeft(n.File().Source[n.Start():n.End()], " \t\r\n"))
}

func inFile(name string, line int, format string, args ...any) finding {
	return finding{Finding: report.Finding{File: name, Line: line, Message: fmt.Sprintf(format, args...)}}
}

func (f finding) about(subject string) finding {
	f.subject = subject
	return f
}

func fails(findings ...finding) appResult { return appResult{findings: findings} }

func skips(reason string) appResult { return appResult{skipped: reason} }

func cannotTell(err error) appResult { return appResult{err: err} }

func (r *rule) checkApp(ctx context.Context, a *app) (o appResult) {
	// Checks run on goroutines of their own, where a panic would end a whole server.
	defer func() {
		if fault := recover(); fault != nil {
			o = cannotTell(fmt.Errorf("its checker failed, which is a fault in Reprobe: %v", fault))
		}
	}()
	if r.reads == source || r.reads == server {
		if err := a.unparsed(); err != nil {
			return cannotTell(err)
		}
	}
	if r.reads == server {
		if err := a.serversUnknown(); err != nil {
			return cannotTell(err)
		}
	}
	return r.check(ctx, a).withoutDoubts()
}

// collapse is the one place where outcomes become a status, for the audit and
// for verification alike. A rule passes only if it was checked and held somewhere.
func (r *rule) collapse(outcomes []appResult, waiver string) report.RuleResult {
	result := report.RuleResult{ID: r.id, Priority: r.priority, Stack: r.stack, Title: r.title, Explanation: r.explanation}
	var held bool
	var unchecked, skipped string
	for _, o := range outcomes {
		for _, f := range o.findings {
			result.Findings = append(result.Findings, f.Finding)
		}
		if o.err != nil {
			unchecked = cmp.Or(unchecked, o.err.Error())
		}
		held, skipped = held || o.skipped == "", cmp.Or(skipped, o.skipped)
	}
	slices.SortFunc(result.Findings, func(a, b report.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	result.Findings = slices.Compact(result.Findings)
	switch {
	case len(outcomes) == 0:
		result.Status, result.Reason = report.RuleSkipped, "the folder holds no "+stackNames[r.stack]+" app"
	case waiver != "":
		result.Status, result.Reason = report.RuleWaived, waiver
	case unchecked != "" && r.priority == 0 && len(result.Findings) > 0:
		// A grave failure must not hide behind what could not be checked. Either keeps the audit from passing.
		result.Status, result.Reason = report.RuleFail, "it was checked only in part: "+unchecked
	case unchecked != "":
		result.Status, result.Reason = report.RuleError, unchecked
	case len(result.Findings) > 0:
		result.Status = report.RuleFail
	case held:
		result.Status = report.RulePass
	default:
		result.Status, result.Reason = report.RuleSkipped, skipped
	}
	return result
}

var stackNames = map[string]string{Express: "Express", React: "React"}

// IDs lists every rule, the gravest first within each stack.
func IDs() []string {
	ids := make([]string, len(all))
	for i, r := range all {
		ids[i] = r.id
	}
	return ids
}

// CanonicalID gives a rule's id as it is spelled, or a *report.InputError that names the nearest.
func CanonicalID(id string) (string, error) {
	r, err := lookUp(id)
	if err != nil {
		return "", err
	}
	return r.id, nil
}

func lookUp(id string) (*rule, error) {
	for _, r := range all {
		if strings.EqualFold(r.id, strings.TrimSpace(id)) {
			return r, nil
		}
	}
	return nil, &report.InputError{Err: fmt.Errorf("there is no rule %q; the nearest is %s", id, textfile.Nearest(id, IDs()))}
}
