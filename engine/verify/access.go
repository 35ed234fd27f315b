package verify

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

var (
	turnsAway = regexp.MustCompile(
		`\b40[13]\b|HTTP_40[13]|Unauthori[sz]ed|UNAUTHORIZED|Forbidden|FORBIDDEN|PermissionDenied|redirect\(.*(?i:log.?in|sign.?in)`,
	)
	aboutLogin = regexp.MustCompile(
		`(?i)auth([^o]|ori|$)|cookie|session|token|bearer|key|jwt|passw|secret|role|permission|scope|admin|header|credential`,
	)
	callsNext  = regexp.MustCompile(`^\s*(return\s+)?(await\s+)?((next|done)\(\s*\)|(call_next|(self\.)?get_response)\(|\w+\(\*args)`)
	readsInput = regexp.MustCompile(
		`\breq(?:uest)?\.(?:query|headers|args|cookies|body|query_params|get|header)(?:\.get)?(?:\??\.|\[['"]|\(['"])([\w-]+)`,
	)
)

// crashedLoginCheck says that the crash came in a function that was yet to decide whether to turn the request away.
func (t *trial) crashedLoginCheck(f crash.Finding) bool {
	concernsLogin := false
	for _, frame := range f.Crash.Frames {
		at := t.Project.NodeAt(frame.File, frame.Line, frame.Column)
		function := wholeFunction(at)
		if !frame.App || !function.Exists() {
			continue
		}
		source, start := at.File().Source, at.File().LineStart(frame.Line)
		line, _, _ := bytes.Cut(source[start:], []byte("\n"))
		// A check that has passed the request on is still on the stack, and so are those before it.
		if callsNext.Match(line[min(max(frame.Column-1, 0), len(line)):]) {
			return false
		}
		branch := at.Ancestor("if_statement")
		if branch.Field("condition").Line() == frame.Line && turnsAway.MatchString(branch.Field("consequence").Text()) {
			return true
		}
		concernsLogin = concernsLogin || aboutLogin.Match(line)
		if concernsLogin && turnsAway.Match(source[min(max(start, function.Start()), function.End()):function.End()]) {
			return true
		}
	}
	return false
}

// letsIn refuses a patch that gets a request past the login check which it crashed. One with a good login may pass a check that only had a slip.
func (t *trial) letsIn(f crash.Finding, a *execute.Exchange) string {
	if !a.Accepted() || answeredTwice(f) || !t.crashedLoginCheck(f) {
		return ""
	}
	isStranger := scenario.IsAnonymous(a.Step.Actor()) && a.Sent.HasSafeMethod() && len(a.Sent.Headers)+len(t.Executor.Headers()) == 0
	if isStranger || a.Step.Intent.Varied || t.gainsFallback() {
		return "the request crashed the login check, and is now let in"
	}
	return ""
}

// openedAccess asks as each other actor for what crashed, and as a stranger at each route that none has tried.
// The exploration does so only where a request was accepted.
func (t *trial) openedAccess(ctx context.Context) ([]string, error) {
	scenarios := []scenario.Scenario{t.untriedByStrangers()}
	for _, m := range t.mended {
		steps, last := m.Crash.Steps, m.Crash.Steps.Last()
		if scenario.IsAnonymous(last.Actor()) || m.refusesEarlier() {
			continue
		}
		asked := slices.Clone(steps[:len(steps)-1])
		for _, actor := range append([]scenario.Actor{{Name: scenario.Anonymous}}, t.Executor.Actors()...) {
			isSpare := scenario.Shown(actor.Name) != actor.Name
			if other := last; actor.Name != last.Actor() && !isSpare && (actor.Name != scenario.Anonymous || len(asked) == len(steps)-1) {
				other.As, other.Capture = actor.Name, nil
				asked = append(asked, other)
			}
		}
		scenarios = append(scenarios, asked)
	}
	var opened []string
	for _, steps := range slices.DeleteFunc(scenarios, func(steps scenario.Scenario) bool { return len(steps) == 0 }) {
		before, err := t.asGiven(ctx, steps)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(before.Exchanges, isRefusal) && !slices.ContainsFunc(before.Exchanges, (*execute.Exchange).RefusesLogin) {
			continue
		}
		after, err := t.Executor.Run(ctx, t.changes, steps, execute.Detail{})
		if err != nil {
			return nil, err
		}
		for i, was := range before.Exchanges {
			if now := after.Exchanges[i]; was.RefusesLogin() && !now.RefusesLogin() && now.Unsent == "" && !now.Limited() ||
				isRefusal(was) && now.Accepted() {
				opened = append(opened, fmt.Sprintf("%s was refused with %d, and now %s", describe(now), was.Status, now.Outcome()))
			}
			for _, m := range t.mended {
				if was.RefusesLogin() && was.Route == m.Crash.Route && m.answer.Accepted() && endedAccount(m.answer) {
					opened = append(opened, m.answer.Sent.String()+" needs a login, and lets in one whose account has ended")
				}
			}
		}
	}
	return opened, nil
}

// untriedByStrangers is empty for an app that has never asked for a login, or whose every route has met a stranger.
func (t *trial) untriedByStrangers() scenario.Scenario {
	tried := map[string]bool{}
	for x := range t.exchanges() {
		tried[x.Route] = tried[x.Route] || scenario.IsAnonymous(x.Step.Actor()) && x.Unsent == ""
	}
	isGuarded := t.hasLogin() || slices.ContainsFunc(t.edits(), func(e edit) bool { return turnsAway.MatchString(e.before.Text()) })
	var steps scenario.Scenario
	for _, route := range t.Live {
		values := map[string]string{}
		for _, p := range route.Params {
			if p.In == routes.InPath {
				values[p.Name] = "1"
			}
		}
		path, _ := route.Fill(values)
		if isGuarded && !tried[route.Name()] && slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, route.Method) {
			admitted, _ := t.Admit(scenario.Scenario{{As: scenario.Anonymous, Method: route.Method, Route: path}})
			steps = append(steps, admitted...)
		}
	}
	return steps
}

func (v *Verifier) hasLogin() bool {
	for x := range v.exchanges() {
		if x.RefusesLogin() {
			return true
		}
	}
	return false
}

// newWaysIn names each input that a login check has begun to read. No probe could guess the value that it waits for.
func (t *trial) newWaysIn() []string {
	var ways []string
	for _, e := range t.edits() {
		for _, function := range e.added(functionKinds...) {
			if !turnsAway.MatchString(function.Text()) || !hadLoginCheck(e.before, function) {
				continue
			}
			for _, read := range readsInput.FindAllStringSubmatch(function.Text(), -1) {
				if !hasWord(strings.ToLower(e.before.Text()), strings.ToLower(read[1])) {
					ways = append(
						ways,
						fmt.Sprintf(
							"the login check at %s now also reads %s from the request, and who that lets in cannot be told",
							function.Location(),
							read[1],
						),
					)
				}
			}
		}
	}
	return ways
}

func hadLoginCheck(before, function syntax.Node) bool {
	for old := range before.Find(functionKinds...) {
		if old.Label() == function.Label() && turnsAway.MatchString(old.Text()) {
			return true
		}
	}
	return false
}
