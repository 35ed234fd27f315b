package witness

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/inputs"
)

// anyItem stands in a path for the items of an array.
const anyItem = "[]"

// inputEvent places a schema, or a key that was read, in the request.
type inputEvent struct {
	// Part is query, params, headers or body; or json, form or files, which also say how the body is written.
	Part   string   `json:"part"`
	Path   []string `json:"path"`
	Schema any      `json:"schema"`
}

// Inputs gives what the validators that ran want, merged over the keys that the app read. It needs Settings.Reads.
func (t Trace) Inputs() inputs.Request {
	request := inputs.Merge(t.wanted, t.read)
	if request.Body.HasFile() {
		request.Encoding = inputs.Multipart
	}
	return request
}

func (t *Trace) noteSchema(e inputEvent) {
	t.wanted = inputs.Merge(t.wanted, e.request(inputs.FromJSONSchema(e.Schema)))
}

func (t *Trace) noteRead(name string, e inputEvent) {
	if e.Part == "query" && len(e.Path) == 0 && !slices.Contains(t.Reads, name) {
		t.Reads = appendBounded(t.Reads, name)
	}
	if name == "*" || name == "_method" || e.Part == "files" && (len(e.Path) > 0 || name == "length") {
		return
	}
	field := inputs.Field{Name: name, Shape: inputs.FromJSONSchema(e.Schema)}
	if e.Part == "files" {
		field.Type = inputs.File
	}
	t.read = inputs.Merge(t.read, e.request(inputs.Shape{Type: inputs.Object, Fields: []inputs.Field{field}}))
}

// request puts a shape at the event's place.
func (e inputEvent) request(shape inputs.Shape) inputs.Request {
	for _, key := range slices.Backward(e.Path) {
		if key == anyItem {
			shape = inputs.Shape{Type: inputs.Array, Items: new(shape)}
		} else {
			shape = inputs.Shape{Type: inputs.Object, Fields: []inputs.Field{{Name: key, Shape: shape}}}
		}
	}
	switch e.Part {
	case "query":
		return inputs.Request{Query: shape.Fields}
	case "params":
		return inputs.Request{Path: shape.Fields}
	case "headers":
		for i := range shape.Fields {
			shape.Fields[i].Name = strings.ToLower(shape.Fields[i].Name)
		}
		return inputs.Request{Headers: shape.Fields}
	case "body", "json", "form", "files":
		shape.Type = cmp.Or(shape.Type, inputs.Object)
		encodings := map[string]inputs.Encoding{"json": inputs.JSON, "form": inputs.Form, "files": inputs.Multipart}
		return inputs.Request{Encoding: encodings[e.Part], Body: shape}
	}
	return inputs.Request{}
}
