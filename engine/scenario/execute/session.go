package execute

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"reprobe/engine/host/app"
	"reprobe/engine/host/witness"
	"reprobe/engine/scenario"
)

// Session is one scenario in progress, on a boot of its own.
type Session struct {
	// Detail applies to the steps from here on.
	Detail Detail

	executor   *Executor
	version    Version
	transcript *Transcript
	// process is nil once the app has died, hung or been stopped.
	process *app.Process
	used    bool
	// sent lists the requests that the process has had, logins included.
	sent    []*Exchange
	clients map[string]*client
	// listeners holds, by route, the way to close each event stream that is open.
	listeners map[string]func()
	// fallback is what the app says to a path that it does not have.
	fallback *Exchange
	// refusedAtBoot holds the addresses that the app tries by itself, with no request to blame.
	refusedAtBoot map[string]bool
	writing       bool
	// mailSeen counts the mail that had come before the latest request.
	mailSeen int
}

// Alive says that the session can take another step.
func (s *Session) Alive() bool { return s.process != nil }

// Witnessed says whether the witness answers from inside the app.
func (s *Session) Witnessed() bool { return s.Alive() && s.process.Witnessed }

// AskedPort is the port on which the app believes that it serves.
func (s *Session) AskedPort() int {
	if !s.Alive() {
		return 0
	}
	return s.process.AskedPort
}

// Transcript is what has been seen so far.
func (s *Session) Transcript() *Transcript { return s.transcript }

func (s *Session) restart(ctx context.Context) error {
	s.stop()
	e := s.executor
	e.app.SetWriting(false)
	before := len(e.app.Refusals())
	process, err := e.app.Boot(ctx, s.version)
	if err != nil {
		return err
	}
	s.process, s.sent, s.clients, s.writing, s.refusedAtBoot = process, nil, map[string]*client{}, false, map[string]bool{}
	s.listeners = map[string]func(){}
	e.table.load(ctx, process, e.Locator())
	for _, refusal := range e.app.Refusals()[before:] {
		s.refusedAtBoot[refusal.Address] = true
	}
	return nil
}

func (s *Session) stop() {
	if !s.Alive() {
		return
	}
	s.hangUp()
	s.closeTraces()
	for _, connection := range s.process.Witness.Connections() {
		if !connection.Unopened() {
			s.executor.reached[connection.Address] = true
		}
	}
	s.process.Stop()
	s.process = nil
}

// Send takes the next step. When it shows that an earlier one killed the app,
// that one's Exchange is changed, and this one is Unsent.
func (s *Session) Send(ctx context.Context, step scenario.Step) *Exchange {
	x := &Exchange{Step: step, Route: step.Intent.Route, Transcript: s.transcript, Position: len(s.transcript.Exchanges)}
	s.transcript.Exchanges, s.used = append(s.transcript.Exchanges, x), true
	s.send(ctx, x)
	return x
}

func (s *Session) send(ctx context.Context, x *Exchange) {
	x.Unsent = s.prepare(ctx, x.Step)
	x.Sent = x.Step.Fill(s.transcript.Values)
	if x.Unsent != "" {
		return
	}
	c := s.clients[x.Step.Actor()]
	form := s.openPage(ctx, c, x.Sent.Page)
	if !s.Alive() {
		x.Unsent = "the app did not survive GET " + x.Sent.Page
		return
	}
	s.guardOutside(ctx, x.Sent)
	data := s.data(ctx)
	s.mailSeen = len(s.executor.app.Mail())
	s.fire(ctx, x, c, form)
	switch {
	case ctx.Err() != nil:
		s.stop()
	case x.Died:
		s.blame(ctx, x)
	case x.Hung:
		s.stop()
	}
	if x.Unsent != "" {
		return
	}
	s.classify(ctx, x)
	if s.Detail.Lines {
		x.Lines = s.TakeLines(ctx)
	}
	x.Changed = changedKeys(data, s.data(ctx))
	for _, name := range slices.Sorted(maps.Keys(x.Step.Capture)) {
		s.Capture(ctx, x, name, x.Step.Capture[name])
	}
}

func (s *Session) fire(ctx context.Context, x *Exchange, c *client, form pageValues) {
	e := s.executor
	e.requests++
	x.id, x.logMark, x.Origin = strconv.Itoa(e.requests), e.app.Log().Mark(), s.process.NamedOrigin()
	header, body := s.compose(x.Sent, c, form)
	x.watched = s.Detail.Caught || e.suspected[x.Route]
	s.process.Witness.Tag(header, x.id, x.watched)
	refusals, began := len(e.app.Refusals()), time.Now()
	s.exchange(ctx, x, header, body)
	x.Took = time.Since(began)
	x.Refused = slices.Clone(e.app.Refusals()[refusals:])
	c.keepCookies(x)
	x.Declared = x.Status >= 500 && e.options.Declares != nil && e.options.Declares(x.Sent, x.Status)
	s.sent = append(s.sent, x)
	s.readTrace(x)
}

// guardOutside closes the allowed hosts for a write, and opens them again only once its work is over.
func (s *Session) guardOutside(ctx context.Context, sent scenario.Step) {
	writing := !sent.Reads()
	if writing == s.writing || !s.executor.options.AllowsHosts {
		return
	}
	if !writing {
		s.process.Settle(ctx)
	}
	s.writing = writing
	s.executor.app.SetWriting(writing)
}

// mailWait is for an app that answers first, and sends its mail afterwards.
const mailWait = 2 * time.Second

// Capture adds a capture to a step that has been taken, and says whether its answer holds the value.
func (s *Session) Capture(ctx context.Context, x *Exchange, name, where string) bool {
	x.Step = x.Step.Capturing(name, where)
	answer := scenario.Answer{Header: x.Header, Body: x.Body}
	if scenario.IsFromMail(where) {
		answer.Mail = s.AwaitMail(ctx, mailWait)
	}
	value, found := scenario.Pick(answer, where)
	if found = found && x.Answered() && x.Status < 400; found {
		s.transcript.Values[name] = value
	} else {
		delete(s.transcript.Values, name)
	}
	return found
}

// AwaitMail gives the text of the latest mail that has come since the latest request began, or "".
func (s *Session) AwaitMail(ctx context.Context, patience time.Duration) string {
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if mail := s.executor.app.Mail(); len(mail) > s.mailSeen {
			return mail[len(mail)-1].Text
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return ""
		}
	}
}

// TakeLines gives the lines of the app that have run since it was last asked, and adds them to the transcript's.
func (s *Session) TakeLines(ctx context.Context) witness.Lines {
	if !s.Witnessed() {
		return nil
	}
	lines, _ := s.process.Lines(ctx) // An app that cannot say has died, which the next step shows.
	for file, numbers := range lines {
		s.transcript.Lines[file] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.transcript.Lines[file], numbers))))
	}
	return lines
}

// data is nil when it was not asked for, or cannot be read.
func (s *Session) data(ctx context.Context) map[string]string {
	if !s.Detail.Data {
		return nil
	}
	data, _ := s.executor.app.Data(ctx)
	return data
}

func changedKeys(before, after map[string]string) []string {
	var changed []string
	for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[key] != after[key] {
			changed = append(changed, key)
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// End waits for the work that the steps left behind, and blames the one that killed the app, if that dies.
func (s *Session) End(ctx context.Context) *Transcript {
	s.hangUp()
	switch {
	case !s.Alive() || len(s.sent) == 0:
	case s.process.Settle(ctx):
		s.closeTraces()
	case ctx.Err() == nil:
		s.blame(ctx, s.sent[len(s.sent)-1])
	}
	return s.transcript
}

// closeTraces takes in what the requests' work did after their answers. Until then that
// counts for nothing, so that a scenario goes the same way however fast the work is.
func (s *Session) closeTraces() {
	for _, x := range s.sent {
		if x.settled = true; !x.Died {
			s.readTrace(x)
		}
	}
}

// readTrace may be called again, since work goes on in the app after its answer.
func (s *Session) readTrace(x *Exchange) {
	x.Trace = s.process.Witness.Trace(x.id)
	x.Matched, x.Handled = nil, nil
	var current []string
	var key string
	for _, step := range x.Trace.Steps {
		if step.Key != "" {
			key, current = step.Key, s.executor.table.routesOf(step.Key, x.Sent)
			x.Matched = append(x.Matched, current...)
		}
		if step.Handler || step.Opaque && !x.RefusesLogin() {
			x.Handled = append(x.Handled, current...)
			s.executor.table.noteRan(key)
		}
	}
	// What later requests print is not this one's.
	if isLatest := x == s.sent[len(s.sent)-1]; x.Died || isLatest && (x.Status == 0 || x.Status >= 500) {
		x.Unreachable = slices.DeleteFunc(s.process.Witness.Connections(), func(c witness.Connection) bool { return !c.Failed() && !c.Pending() })
		x.Log = s.executor.app.Log().Since(x.logMark)
	}
}
