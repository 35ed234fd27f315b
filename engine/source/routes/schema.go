package routes

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes/internal/eval"
)

// A handler often reads its parameters through a schema: Zod, Joi, Yup, TypeBox,
// JSON Schema, express-validator, a DTO class, or a pydantic or marshmallow model.

// readSchemas reads an object that has a schema for each part of the request.
func (f *finder) readSchemas(schemas *eval.Object) {
	for _, key := range schemas.Keys() {
		if in := PlaceNamed(key); in != "" && schemas.Class == nil {
			f.readSchema(schemas.Get(key), in)
		}
	}
}

// readPlacedSchema reads validate("query", schema), in either order.
func (f *finder) readPlacedSchema(c *eval.Call) {
	for i := range 2 {
		if place, _ := eval.StringOf(c.Arg(i)); PlaceNamed(place) != "" {
			f.readSchema(c.Arg(1-i), PlaceNamed(place))
		}
	}
}

// readValidator reads express-validator's query("page").isInt(), and z.object({query: ...}).
func (f *finder) readValidator(chain *eval.Outside) {
	for at := chain; at != nil; at = at.From {
		if at.Call == nil {
			continue
		}
		name, known := eval.StringOf(at.Call.Arg(0))
		if in := PlaceNamed(at.Last()); known && in != "" && strings.HasPrefix(at.Package, "express-validator") {
			f.input(name, in).convert(schemaType(chain))
		}
	}
}

func (f *finder) readSchema(schema eval.Value, in string) {
	switch schema := schema.(type) {
	case *eval.Object:
		if properties, ok := schema.Get("properties").(*eval.Object); ok {
			schema = properties
		} else if schema.Class != nil {
			f.readSchema(schema.Class, in)
			return
		}
		for _, key := range schema.Keys() {
			if _, isText := schema.Get(key).(eval.Text); !isText {
				f.input(key, in).convert(schemaType(schema.Get(key)))
			}
		}
	case *eval.Outside:
		for at := schema; at != nil; at = at.From {
			if at.Call != nil &&
				slices.Contains([]string{"object", "Object", "strictObject", "looseObject", "keys", "shape", "extend", "merge"}, at.Last()) {
				f.readSchema(at.Call.Arg(0), in)
			}
		}
	case *eval.Class:
		for _, class := range schema.Lineage() {
			f.readFields(class, in)
		}
	}
}

func (f *finder) readFields(class *eval.Class, in string) {
	for member := range class.Node.Field("body").Each() {
		if member.Is("public_field_definition") {
			f.input(member.Field("name").Key(), in).convert(typeNamed(member.Field("type").Child(0).Text()))
		} else if field := member.Child(0); field.Is("assignment") && field.Field("left").Text() != "model_config" {
			kind, _ := splitAnnotation(f.machine.Evaluate(class, cmp.Or(field.Field("type"), field.Field("right"))))
			f.input(field.Field("left").Text(), in).convert(schemaType(kind))
		}
	}
}

// schemaType gives the type that a schema, an annotation or a converter asks for.
func schemaType(schema eval.Value) string {
	switch schema := schema.(type) {
	case *eval.Object:
		format, _ := eval.StringOf(schema.Get("format"))
		kind, _ := eval.StringOf(schema.Get("type"))
		return cmp.Or(typeNamed(format), typeNamed(kind))
	case *eval.Outside:
		// The last word is the most exact: z.number().int()
		for at := schema; at != nil; at = at.From {
			if kind := typeNamed(strings.TrimPrefix(strings.TrimPrefix(at.Last(), "is"), "to")); kind != "" {
				return kind
			}
		}
	}
	return ""
}

// schemaDecorator gives a decorator that says a view takes its parameters through a schema.
func (f *finder) schemaDecorator(schema eval.Value, in string) eval.Value {
	return decorator(func(view eval.Value) {
		if function := handlerOf(view); function != nil {
			f.schemas[function.Node] = append(f.schemas[function.Node], f.take(func() { f.readSchema(schema, in) }).params()...)
		}
	})
}
