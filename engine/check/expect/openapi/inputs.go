package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/source/inputs"
	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Inputs gives what the document says that the operation takes.
func (o Operation) Inputs() inputs.Request {
	var request inputs.Request
	if o.spec == nil {
		return request
	}
	for _, entry := range slices.Concat(itemsOf(o.node.Get("parameters")), itemsOf(o.item.Get("parameters"))) {
		if param, _ := o.spec.resolve(entry); param != nil { // One that cannot be read only says nothing.
			request = inputs.Merge(request, o.paramInputs(param))
		}
	}
	body, _ := o.spec.resolve(o.node.Get("requestBody"))
	for _, encoding := range []inputs.Encoding{inputs.JSON, inputs.Form, inputs.Multipart} {
		for _, content := range itemsOf(body.Get("content")) {
			if request.Encoding == "" && encodingOf(content.Key) == encoding {
				request.Encoding, request.Body = encoding, o.spec.shapeOf(content.Get("schema"), content)
				request.Body.Type = cmp.Or(request.Body.Type, inputs.Object)
			}
		}
	}
	if request.Body.HasFile() {
		request.Encoding = inputs.Multipart
	}
	return request
}

func (o Operation) paramInputs(param *node) inputs.Request {
	field := inputs.Field{
		Name:     textOf(param.Get("name")),
		Shape:    o.spec.shapeOf(cmp.Or(param.Get("schema"), param), param),
		Presence: inputs.Optional,
	}
	if isTrue(param.Get("required")) {
		field.Presence = inputs.Required
	}
	switch strings.ToLower(textOf(param.Get("in"))) {
	case "path":
		return inputs.Request{Path: []inputs.Field{field}}
	case "query":
		return inputs.Request{Query: []inputs.Field{field}}
	case "header":
		field.Name = strings.ToLower(field.Name)
		return inputs.Request{Headers: []inputs.Field{field}}
	case "body":
		field.Type = cmp.Or(field.Type, inputs.Object)
		return inputs.Request{Encoding: inputs.JSON, Body: field.Shape}
	case "formdata":
		encoding := inputs.Form
		consumes := itemsOf(cmp.Or(o.node.Get("consumes"), o.spec.root.Get("consumes")))
		if len(consumes) > 0 && encodingOf(consumes[0].Text) == inputs.Multipart {
			encoding = inputs.Multipart
		}
		return inputs.Request{Encoding: encoding, Body: inputs.Shape{Type: inputs.Object, Fields: []inputs.Field{field}}}
	}
	return inputs.Request{}
}

func encodingOf(mediaType string) inputs.Encoding {
	switch mediaType = bare(mediaType); {
	case IsJSON(mediaType), mediaType == "*/*":
		return inputs.JSON
	case mediaType == "application/x-www-form-urlencoded":
		return inputs.Form
	case mediaType == "multipart/form-data":
		return inputs.Multipart
	}
	return ""
}

// shapeOf reads a schema, and the examples that its parameter or media type gives beside it.
func (s *spec) shapeOf(schema, owner *node) inputs.Shape {
	c := &schemaCopier{spec: s, names: map[*node]string{}, definitions: map[string]any{}}
	examples := []any{}
	for _, example := range append([]*node{owner.Get("example"), owner.Get("x-example")}, itemsOf(owner.Get("examples"))...) {
		if example, _ = s.resolve(example); example != nil {
			examples = append(examples, cmp.Or(example.Get("value"), example).Value())
		}
	}
	return inputs.FromJSONSchema(map[string]any{"allOf": []any{c.copy(schema)}, "examples": examples, "$defs": c.definitions})
}

// schemaCopier gathers a schema and all that it refers to. Unlike a bundle it keeps annotations, and passes over flaws.
type schemaCopier struct {
	spec        *spec
	names       map[*node]string
	definitions map[string]any
}

func (c *schemaCopier) copy(n *node) any {
	if n == nil {
		return nil
	}
	if n.Kind == textfile.List {
		var list []any
		for _, item := range n.Items {
			list = append(list, c.copy(item))
		}
		return list
	}
	schema := map[string]any{}
	for _, member := range n.Items {
		switch {
		case member.Key == "$ref":
			schema["$ref"] = c.define(member)
		case member.Key == "properties":
			properties, order := map[string]any{}, []any{}
			for _, property := range member.Items {
				properties[property.Key], order = c.copy(property), append(order, property.Key)
			}
			schema["properties"], schema[inputs.OrderKeyword] = properties, order
		case slices.Contains(value.NestedKeywords, member.Key):
			schema[member.Key] = c.copy(member)
		default:
			schema[member.Key] = member.Value()
		}
	}
	return schema
}

func (c *schemaCopier) define(ref *node) string {
	referred, err := c.spec.follow(ref)
	if err != nil {
		return ""
	}
	name, seen := c.names[referred]
	if !seen {
		name = strconv.Itoa(len(c.names))
		c.names[referred] = name
		c.definitions[name] = c.copy(referred)
	}
	return "#/$defs/" + name
}
