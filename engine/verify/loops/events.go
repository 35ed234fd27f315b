package loops

import (
	"encoding/json"
	"io"
	"slices"
)

// maxLog bounds what is read of a log, which the app could fill.
const maxLog = 64 << 20

// Record is one item of a list. Its Text leaves out times and random ids, and its Shape all values.
type Record struct {
	Text  string `json:"text"`
	Shape string `json:"shape"`
}

// Kinds gives the kind of value under each name. It is empty for a record that is a plain value.
func (r Record) Kinds() map[string]string {
	var kinds map[string]string
	_ = json.Unmarshal([]byte(r.Shape), &kinds) // A plain value has a word for a shape.
	return kinds
}

// Events is what the noted loops did, in order.
type Events []event

type event struct {
	Record
	Site  int    `json:"site"`
	Event string `json:"event"`
}

// Read takes a log as far as it is whole.
func Read(log io.Reader) Events {
	var events Events
	for decoder := json.NewDecoder(io.LimitReader(log, maxLog)); ; {
		var e event
		if decoder.Decode(&e) != nil {
			return events
		}
		events = append(events, e)
	}
}

// Unfinished gives the latest record that a loop began on and never finished, and that loop's position among the Noted.
func (events Events) Unfinished() (record Record, loop int, found bool) {
	finished := map[event]int{}
	for _, e := range slices.Backward(events) {
		key := event{Record: e.Record, Site: e.Site}
		switch {
		case e.Event == "leave":
			finished[key]++
		case e.Event == "enter" && finished[key] == 0:
			return e.Record, e.Site - 1, true
		case e.Event == "enter":
			finished[key]--
		}
	}
	return Record{}, 0, false
}

// Finished lists the records that a loop got through, the last time that it ran.
func (events Events) Finished(loop int) []Record {
	var records []Record
	for _, e := range events {
		switch {
		case e.Site != loop+1:
		case e.Event == "begin":
			records = nil
		case e.Event == "leave":
			records = append(records, e.Record)
		}
	}
	return records
}
