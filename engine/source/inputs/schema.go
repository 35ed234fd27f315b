package inputs

import (
	"cmp"
	"slices"
	"strings"
)

var (
	schemaPackages = []string{"zod", "joi", "@hapi/joi", "celebrate", "yup", "@hono/zod-openapi"}
	parseMethods   = strings.Fields("parse safeParse parseAsync safeParseAsync validate validateAsync validateSync load model_validate parse_obj")
)

func isSchema(v value) bool {
	link, ok := v.(*outside)
	return ok && link.call != nil && (slices.Contains(schemaPackages, link.pkg) || strings.HasPrefix(link.pkg, "zod/"))
}

// callSchema reads schema.parse(body). The witness cannot see a validator that is bundled into the app.
func (r *reader) callSchema(schema value, name string, c *call) (v value, answered bool) {
	if !slices.Contains(parseMethods, name) || !fromRequest(c.arg(0), 0) {
		return nil, false
	}
	var shape Shape
	if of, ok := schema.(class); ok && name != "validate" {
		shape = r.classShape(of.node, 0)
	} else if instance, ok := schema.(*object); ok && name == "load" {
		shape = r.classShape(instance.class, 0)
	} else if isSchema(schema) {
		shape = r.describe(schema, 0).Shape
	}
	if shape.Type == "" {
		return nil, false
	}
	r.holdAgainst(c.arg(0), shape)
	if link, ok := schema.(*outside); ok && (strings.HasPrefix(name, "safe") || name == "validate" && link.pkg != "yup") {
		result := &object{}
		result.set("data", c.arg(0))
		result.set("value", c.arg(0))
		return result, true
	}
	return c.arg(0), true
}

func (r *reader) holdAgainst(v value, shape Shape) {
	if p, ok := v.(*place); ok {
		r.declare(p, shape)
		return
	}
	for _, field := range shape.Fields {
		if p, ok := r.member(v, field.Name).(*place); ok && r.recording {
			p.presence = cmp.Or(field.Presence, p.presence)
			r.declare(p, field.Shape)
		}
	}
}

// describe reads the declaration of a field or a column, in any library's words.
func (r *reader) describe(declaration value, depth int) Field {
	var f Field
	r.describeInto(&f, declaration, depth)
	return f
}

func (r *reader) describeInto(f *Field, declaration value, depth int) {
	if depth > maxDepth || r.spent() {
		return
	}
	switch v := declaration.(type) {
	case *outside:
		if v.pkg == "zod" || strings.HasPrefix(v.pkg, "zod/") || v.pkg == "@hono/zod-openapi" {
			f.Presence = cmp.Or(f.Presence, Required)
		}
		for _, link := range v.links() {
			r.describeLink(f, link, depth)
		}
	case class:
		if members := r.constants(v); len(members) > 0 {
			f.applyRule("enum", members)
		}
	case *list:
		for _, item := range v.items {
			r.describeInto(f, item, depth+1)
		}
	case *object:
		for _, key := range v.keys {
			switch option := v.values[key]; key {
			case "type", "validate", "validators":
				if word, ok := option.(string); ok {
					f.applyRule(word)
				} else if items, ok := option.(*list); ok && key == "type" {
					f.Type, f.Items = Array, new(r.describe(items, depth+1).Shape)
				} else {
					r.describeInto(f, option, depth+1)
				}
			case "default", "defaultValue", "server_default", "default_factory":
				f.applyRule("default", r.plain(option, 0))
			case "model", "ref", "to":
				f.applyRule("ref", cmp.Or(textOf(option), nameOf(option)))
			case "references":
				r.describeInto(f, option, depth+1)
			default:
				f.applyOption(key, r.plain(option, 0))
			}
		}
	}
}

func nameOf(v value) string {
	switch v := v.(type) {
	case class:
		return v.node.Field("name").Text()
	case *closure: // () => users.id
		name, _, _ := strings.Cut(v.node.Field("body").Dotted(), ".")
		return name
	case *outside:
		if v.name == "AUTH_USER_MODEL" || v.name == "get_user_model" {
			return "User"
		}
		return v.name
	}
	return ""
}

func (r *reader) describeLink(f *Field, link *outside, depth int) {
	first := link.call.arg(0)
	fields, hasFields := first.(*object)
	switch name := ruleName(link.name); {
	case hasFields && slices.Contains(strings.Fields("object strictobject looseobject keys shape extend append"), name):
		var added Shape
		for _, key := range fields.keys {
			field := r.describe(fields.values[key], depth+1)
			field.Name, field.Presence = key, cmp.Or(field.Presence, Optional)
			added.Fields = append(added.Fields, field)
		}
		f.Type, f.Fields = Object, mergeFields(added.Fields, f.Fields, sameName)
	case name == "merge", name == "and", name == "concat":
		f.Shape = allOf(f.Shape, r.describe(first, depth+1).Shape)
	case hasFields && (name == "pick" || name == "omit"):
		f.Fields = slices.DeleteFunc(f.Fields, func(field Field) bool { return (fields.get(field.Name) == nil) == (name == "pick") })
	case name == "partial":
		for i := range f.Fields {
			f.Fields[i].Presence = Optional
		}
	case name == "array" && first == nil && f.Type != "":
		f.Shape = Shape{Type: Array, Items: new(f.Shape)}
	case first != nil && slices.Contains([]string{"array", "items", "of", "list"}, name):
		f.Type, f.Items = Array, new(r.describe(first, depth+1).Shape)
	case name == "union":
		r.describeInto(f, r.member(first, "0"), depth+1)
	case hasFields && (name == "enum" || name == "nativeenum"):
		f.applyRule(name, r.plain(entriesOf(fields, "values"), 0))
	case name == "or", name == "refine", name == "transform", name == "messages", name == "openapi":
	case slices.Contains([]string{"foreignkey", "onetoone", "manytoone", "references"}, name):
		target := cmp.Or(textOf(first), nameOf(first))
		if link.pkg == "django" { // app.Model, where others write table.column
			target = target[strings.LastIndexByte(target, '.')+1:]
		}
		f.applyRule("ref", target)
		r.describeArguments(f, link.call, depth)
	default:
		var args []any
		if link.call != nil {
			args = listOf(r.plain(&list{link.call.args}, 0))
		}
		f.applyRule(link.name, args...)
		if name != "default" && name != "enum" && name != "nativeenum" {
			r.describeArguments(f, link.call, depth)
		}
	}
}

// describeArguments reads what stands within Column(String(80), nullable=False).
func (r *reader) describeArguments(f *Field, c *call, depth int) {
	for _, arg := range c.all() {
		switch arg.(type) {
		case *outside, *object, class:
			r.describeInto(f, arg, depth+1)
		}
	}
}
