package verify

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"reprobe/engine/check/compare"
	"reprobe/engine/check/crash"
	"reprobe/engine/report"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/minimize"
)

const (
	// maxViews bounds the reads that look for what a refused write left behind.
	maxViews  = 24
	clockTick = 1100 * time.Millisecond
)

// bookkeeping is what an app may write of any request, also of one that it refuses.
var bookkeeping = regexp.MustCompile(`(?i)session|audit|metric|attempt|rate.?limit|sqlite_sequence|(request|access|error)s?.?log|^redis:`)

// effect is what one write did to the stored data, and to what the app shows.
type effect struct {
	before, after snapshot
	shown         []compare.Change
}

func (e effect) growth(table string) int { return e.after.rows(table) - e.before.rows(table) }

func (e effect) tables() []string {
	return slices.DeleteFunc(
		tablesOf(e.before, e.after),
		func(table string) bool { return e.before[table] == e.after[table] || bookkeeping.MatchString(table) },
	)
}

// effectOf runs a scenario, with reads around its last step. Those before it come twice, pause apart, to show what varies.
func (t *trial) effectOf(ctx context.Context, version execute.Version, steps, views scenario.Scenario, pause time.Duration) (effect, error) {
	session, err := t.Executor.Begin(ctx, version)
	if err != nil {
		return effect{}, err
	}
	send := func(steps scenario.Scenario) (sent []*execute.Exchange) {
		for _, step := range steps {
			sent = append(sent, session.Send(ctx, step))
		}
		return sent
	}
	send(steps[:len(steps)-1])
	// An actor signs up with their first request, which is no part of the write.
	send(t.firstRequest(steps.Last()))
	shown := compare.NewBaseline(send(views), t.Copy.Root())
	time.Sleep(pause)
	shown.Add(send(views), t.Copy.Root())
	session.End(ctx)
	e := effect{before: readData(ctx, t.Executor)}
	session.Send(ctx, steps.Last())
	session.End(ctx)
	e.after = readData(ctx, t.Executor)
	now := send(views)
	e.shown = slices.DeleteFunc(shown.Changes(now, t.Copy.Root()), func(c compare.Change) bool { return now[c.Position].Limited() })
	return e, ctx.Err()
}

func (t *trial) firstRequest(write scenario.Step) scenario.Scenario {
	if scenario.IsAnonymous(write.Actor()) {
		return nil
	}
	return scenario.Scenario{scenario.Get(write.As, "/reprobe/has/no/route/at/this/path")}
}

// viewsOf lists the reads that may show what a write stores: of the records in its path, and those that the app answered at first.
func (t *trial) viewsOf(write scenario.Step) scenario.Scenario {
	var targets []string
	for at := write.Path(); len(at) > 1; at = path.Dir(at) {
		targets = append(targets, at)
	}
	for x := range t.exchanges() {
		isPlain := x.Accepted() && x.Sent.Reads() && !x.Step.Intent.Varied && !x.Truncated &&
			!strings.HasPrefix(x.Header.Get("Content-Type"), "text/plain")
		if isPlain && (len(x.Step.Uses()) == 0 || slices.Contains(t.Reads, x)) && !slices.Contains(targets, x.Target()) {
			targets = append(targets, x.Target())
		}
	}
	var views scenario.Scenario
	for _, target := range targets {
		if view := scenario.Get(write.As, target); len(views) < maxViews && view.Reads() && !bookkeeping.MatchString(target) {
			admitted, _ := t.Admit(scenario.Scenario{view})
			views = append(views, admitted...)
		}
	}
	return views
}

// acceptsNonsense refuses a success for a write that cannot be carried out as it was sent.
func (t *trial) acceptsNonsense(_ crash.Finding, a *execute.Exchange) string {
	if a.Sent.Reads() || removes(a.Step) || !a.Accepted() || a.Status >= 300 {
		return ""
	}
	if _, isJSON := scenario.ParseJSON([]byte(a.Sent.SendText)); a.Sent.SendText != "" && !isJSON {
		return "its body is not JSON, so whatever is done with it is made up"
	}
	for _, d := range t.defectsOf(a.Step) {
		isReference := strings.HasPrefix(d.field, "path.") && a.Status != http.StatusCreated || strings.HasSuffix(strings.ToLower(d.field), "id")
		if isReference && namesNothing.MatchString(d.value) {
			return d.value + " names no record"
		}
	}
	return ""
}

// wrongWrite says what is amiss with the data after the patched app's answer to a write.
func (t *trial) wrongWrite(ctx context.Context, f crash.Finding, a *execute.Exchange) (string, error) {
	steps := f.Crash.Steps[:a.Position+1]
	switch {
	case a.Sent.Reads():
		return "", nil
	case a.Status/100 == 4 || a.Invalid():
		return t.halfWritten(ctx, steps, a)
	default:
		return t.unlikeItsSiblings(ctx, f, a)
	}
}

func (t *trial) halfWritten(ctx context.Context, steps scenario.Scenario, a *execute.Exchange) (string, error) {
	views := t.viewsOf(a.Step)
	e, err := t.effectOf(ctx, t.changes, steps, views, 0)
	if err == nil && len(e.tables()) == 0 && len(e.shown) > 0 {
		e, err = t.effectOf(ctx, t.changes, steps, views, clockTick)
	}
	switch {
	case err != nil:
		return "", err
	case len(e.tables()) > 0:
		return "it is left half written: " + e.tables()[0] + " changes although the request is refused", nil
	case len(e.shown) > 0:
		return "it is left half written: " + e.shown[0].Text, nil
	}
	return "", nil
}

// unlikeItsSiblings holds a write that is now accepted against one that the route accepted as given.
func (t *trial) unlikeItsSiblings(ctx context.Context, f crash.Finding, a *execute.Exchange) (string, error) {
	sibling := t.validRequest(a.Route)
	if sibling == nil || !sibling.Accepted() || !a.Accepted() {
		return "", nil
	}
	usual, known := t.effects[a.Route]
	if !known {
		steps := minimize.Select(sibling.Transcript.Scenario(), sibling.Position)
		var err error
		if usual, err = t.effectOf(ctx, nil, steps, t.viewsOf(sibling.Step), 0); err != nil {
			return "", notThePatchsFault(err)
		}
		t.effects[a.Route] = usual
	}
	now, err := t.effectOf(ctx, t.changes, f.Crash.Steps, t.viewsOf(a.Step), 0)
	if err != nil {
		return "", err
	}
	for _, table := range now.tables() {
		if removes(a.Step) && now.growth(table) < min(usual.growth(table), 0) {
			return fmt.Sprintf("it deletes more than the route did: %s of %s", report.Count(-now.growth(table), "row"), table), nil
		}
	}
	claimsToCreate := a.Sent.Method == "POST" && a.Status == sibling.Status && (a.Status == http.StatusCreated || !strings.Contains(a.Route, ":"))
	grew := func(e effect) bool {
		return slices.ContainsFunc(e.tables(), func(table string) bool { return e.growth(table) > 0 })
	}
	if claimsToCreate && (grew(usual) && !grew(now) || len(usual.tables()) == 0 && len(usual.shown) > 0 && len(now.shown) == 0) {
		return "it stores nothing new, as the route does for other requests that it answers so", nil
	}
	return "", nil
}
