package witness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
)

const header = "X-Reprobe-Witness"

// Bounds on what one boot may report, against an app that floods.
const (
	maxLine        = 1 << 20
	maxPerList     = 500
	maxReadAtATime = 64 << 20
)

// Witness reads the events of one boot. It is not safe for concurrent use.
type Witness struct {
	events  *os.File
	token   string
	env     []string
	partial []byte

	listeners       []Listener
	traces          map[string]*Trace
	connections     []Connection
	deaths          []Death
	ran, executable Lines
}

// Env is what the app's environment needs in order to load the witness.
func (w *Witness) Env() []string { return w.env }

// Close drops the events.
func (w *Witness) Close() {
	_ = w.events.Close()
	_ = os.Remove(w.events.Name())
}

// Question is something that the witness answers in the app's place.
type Question string

// The questions.
const (
	AskRoutes Question = "routes"
	// AskSettle is answered once the work that requests left behind is over.
	AskSettle Question = "settle"
	// AskLines and AskExecutable are answered once the lines have been reported.
	AskLines      Question = "lines"
	AskExecutable Question = "executable"
)

// Ask turns a request into a question.
func (w *Witness) Ask(h http.Header, q Question) { h.Set(header, w.token+" "+string(q)) }

// Answered says that it was the witness, and so our own process, that answered.
func (w *Witness) Answered(h http.Header) bool { return h.Get(header) == w.token }

// Tag marks a request so that it leaves a Trace. With watch, the errors that
// the app catches itself are traced too, which is slow.
func (w *Witness) Tag(h http.Header, id string, watch bool) {
	verb := "serve"
	if watch {
		verb = "watch"
	}
	w.traces[id] = &Trace{}
	h.Set(header, w.token+" "+verb+" "+id)
}

// Listeners lists the ports bound so far.
func (w *Witness) Listeners() []Listener {
	w.catchUp()
	return w.listeners
}

// Trace gives what is known so far of a tagged request.
func (w *Witness) Trace(id string) Trace {
	w.catchUp()
	if trace := w.traces[id]; trace != nil {
		return *trace
	}
	return Trace{}
}

// Connections lists each address that the app has tried to reach.
func (w *Witness) Connections() []Connection {
	w.catchUp()
	return slices.Clone(w.connections)
}

// Deaths lists the processes that have announced their end, earliest first.
func (w *Witness) Deaths() []Death {
	w.catchUp()
	return w.deaths
}

func (w *Witness) catchUp() {
	var chunk [16 << 10]byte
	for read := 0; read < maxReadAtATime; {
		n, _ := w.events.Read(chunk[:])
		if n == 0 {
			return
		}
		read += n
		w.feed(chunk[:n])
	}
}

func (w *Witness) feed(data []byte) {
	for {
		line, rest, whole := bytes.Cut(data, []byte("\n"))
		if len(w.partial) < maxLine {
			w.partial = append(w.partial, line...)
		}
		if !whole {
			return
		}
		var e event
		if json.Unmarshal(w.partial, &e) == nil {
			w.record(e)
		}
		w.partial, data = w.partial[:0], rest
	}
}

type event struct {
	Event string `json:"event"`
	PID   int    `json:"pid"`
	ID    string `json:"id"`
	Listener
	Step
	Connection
	inputEvent
	File     string `json:"file"`
	Lines    []int  `json:"lines"`
	Watched  bool   `json:"watched"`
	How      How    `json:"how"`
	Error    Error  `json:"error"`
	ExitCode int    `json:"code"`

	Progress Progress `json:"progress"`
	Text     string   `json:"text"`
	Number   int      `json:"number"`
	Expected bool     `json:"expected"`
}

func (w *Witness) record(e event) {
	trace := w.traces[e.ID]
	if trace == nil {
		trace = &Trace{}
	}
	switch e.Event {
	case "listen":
		if e.Port > 0 && e.Port < 1<<16 {
			w.listeners = appendBounded(w.listeners, e.Listener)
		}
	case "request":
		trace.Arrived, trace.Watched = true, e.Watched
	case "enter":
		trace.Steps = appendBounded(trace.Steps, e.Step)
	case "read":
		trace.noteRead(e.Name, e.inputEvent)
	case "schema":
		trace.noteSchema(e.inputEvent)
	case "lines":
		w.ran = w.ran.with(e.File, e.Lines)
	case "executable":
		w.executable = w.executable.with(e.File, e.Lines)
	case "connect":
		e.Code = e.Name
		trace.Connections = updateConnection(trace.Connections, e.Connection)
		w.connections = updateConnection(w.connections, e.Connection)
	case "flashed":
		trace.Flashed = appendBounded(trace.Flashed, e.Text)
	case "progress":
		trace.Progress = e.Progress
	case "handled", "recovered":
		trace.noteHandling(e)
	case "exit":
		e.Error = Error{Type: "process.exit", Message: fmt.Sprintf("the app ended itself with code %d", e.ExitCode), Stack: e.Site}
		e.How = Fatal
		fallthrough
	case "error":
		e.Error.How, e.Error.steps = e.How, len(trace.Steps)
		trace.Errors = appendBounded(trace.Errors, e.Error)
		if e.How == Fatal {
			w.deaths = appendBounded(w.deaths, Death{PID: e.PID, Request: e.ID, Error: e.Error})
		}
	}
}

// noteHandling adds what the app did about an error that it caught.
func (t *Trace) noteHandling(e event) {
	i := slices.IndexFunc(t.Errors, func(caught Error) bool { return caught.How == Caught && caught.Number == e.Number })
	switch {
	case i < 0:
	case e.Event == "recovered":
		t.Errors[i].Recovered = true
	default:
		t.Errors[i].Expected = e.Expected
	}
}

func updateConnection(list []Connection, latest Connection) []Connection {
	i := slices.IndexFunc(list, func(c Connection) bool { return c.Address == latest.Address })
	switch {
	case latest.State == "withdrawn":
		return slices.DeleteFunc(slices.Clone(list), func(c Connection) bool { return c.Address == latest.Address })
	case i < 0:
		return appendBounded(list, latest)
	// A retry does not undo a failure until it succeeds.
	case !latest.Pending() || !list[i].Failed():
		list[i] = latest
	}
	return list
}

func appendBounded[T any](list []T, item T) []T {
	if len(list) >= maxPerList {
		return list
	}
	return append(list, item)
}
