package inputs

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// annotate takes in the TypeScript type that some of the request is said to have.
func (r *reader) annotate(v value, annotation syntax.Node) {
	if p, ok := v.(*place); ok && annotation.Exists() && r.recording {
		r.suggest(p, r.typed(annotation, 0).Shape)
	}
}

// suggest takes in a shape that nothing enforces.
func (r *reader) suggest(p *place, shape Shape) {
	for _, field := range shape.Fields {
		r.suggest(r.see(p.field(field.Name)), field.Shape)
	}
	shape.Fields = nil
	r.hint(p, shape)
}

// typed reads a type of TypeScript or an annotation of Python.
func (r *reader) typed(n syntax.Node, depth int) Field {
	var f Field
	if depth > maxDepth || r.spent() {
		return f
	}
	switch n.Kind() {
	case "type", "type_annotation", "parenthesized_type", "readonly_type", "literal_type":
		return r.typed(n.Child(0), depth)
	case "array_type":
		f.Type, f.Items = Array, new(r.typed(n.Child(0), depth+1).Shape)
	case "union_type", "binary_operator":
		f, other := r.typed(n.Child(0), depth), r.typed(n.Child(1), depth)
		if f.Type == "" {
			f.Shape = other.Shape
		} else if len(f.Enum) > 0 {
			f.Enum = slices.Concat(f.Enum, other.Enum)
		}
		f.Presence = cmp.Or(f.Presence, other.Presence)
		return f
	case "none", "null", "undefined":
		f.Presence = Optional
	case "string", "number", "integer":
		f.applyRule("literal", r.plain(r.global(n), 0))
	case "object_type":
		f.Shape = r.classShape(n, depth+1)
	case "generic_type", "subscript":
		return r.typedGeneric(n, depth)
	case "call":
		return r.describe(r.global(n), depth)
	default:
		return r.typedName(n, depth)
	}
	return f
}

func (r *reader) typedName(n syntax.Node, depth int) Field {
	var f Field
	switch definition := r.definitionOf(n); {
	case definition.Is("enum_declaration"):
		f.applyRule("enum", r.plain(entriesOf(r.evalEnum(definition).(*object), "values"), 0))
	case definition.IsClass() && r.enumMembers(definition) != nil:
		f.applyRule("enum", r.constants(class{definition}))
	case definition.IsClass(), definition.Is("interface_declaration"):
		f.Shape = r.classShape(definition, depth+1)
	case definition.Is("type_alias_declaration"):
		return r.typed(definition.Field("value"), depth+1)
	case definition.Is("subscript"):
		return r.typed(definition, depth+1)
	case n.Text() == "Date":
		f.applyRule("datetime")
	default:
		f.applyRule(lastWord(n.Text()))
	}
	return f
}

func lastWord(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// definitionOf is Resolve, which also finds a type alias of the same file.
func (r *reader) definitionOf(name syntax.Node) syntax.Node {
	definition := r.project.Resolve(name)
	if definition == name && name.Is("type_identifier") {
		for _, statement := range name.File().Root().Children() {
			alias := cmp.Or(statement.Field("declaration"), statement)
			if alias.Is("type_alias_declaration") && alias.Field("name").Text() == name.Text() {
				return alias
			}
		}
	}
	return definition
}

func (r *reader) typedGeneric(n syntax.Node, depth int) Field {
	arguments := n.Children()[min(1, len(n.Children())):]
	if n.Child(1).Is("type_parameter", "type_arguments") {
		arguments = n.Child(1).Children()
	}
	if len(arguments) == 0 {
		return Field{}
	}
	f := r.typed(arguments[0], depth+1)
	switch lastWord(n.Child(0).Text()) {
	case "Optional":
		f.Presence = Optional
	case "Mapped", "Union", "Readonly", "Required":
	case "Partial":
		for i := range f.Fields {
			f.Fields[i].Presence = Optional
		}
	case "Omit", "Pick":
		keys := r.typed(arguments[len(arguments)-1], depth+1).Enum
		f.Fields = slices.DeleteFunc(
			f.Fields,
			func(field Field) bool { return slices.Contains(keys, any(field.Name)) == (n.Child(0).Text() == "Omit") },
		)
	case "Literal":
		for _, argument := range arguments[1:] {
			f.Enum = slices.Concat(f.Enum, r.typed(argument, depth+1).Enum)
		}
	case "Annotated":
		for _, argument := range arguments[1:] {
			r.describeInto(&f, r.global(cmp.Or(argument.ChildOf("call"), argument)), depth+1)
		}
	case "list", "List", "Array", "set", "Set", "Sequence":
		return Field{Shape: Shape{Type: Array, Items: &f.Shape}}
	case "dict", "Dict", "Record":
		return Field{Shape: Shape{Type: Object}}
	default:
		return Field{}
	}
	return f
}

// classShape reads the fields of a DTO, an interface, an entity, or a pydantic or marshmallow class.
func (r *reader) classShape(of syntax.Node, depth int) Shape {
	if !of.Exists() || depth > maxDepth || slices.Contains(r.describing, of) {
		return Shape{}
	}
	r.describing = append(r.describing, of)
	defer func() { r.describing = r.describing[:len(r.describing)-1] }()
	shape := Shape{Type: Object}
	for _, member := range membersOf(of) {
		if field, ok := r.classField(member, depth); ok {
			shape.Fields = append(shape.Fields, field)
		}
	}
	for _, base := range slices.Concat(of.Bases(), of.ChildOf("extends_type_clause").Children()) {
		var inherited Shape
		if parent := r.project.Resolve(cmp.Or(base.Argument(0), base)); parent.IsClass() || parent.Is("interface_declaration") {
			inherited = r.classShape(parent, depth+1)
		}
		for _, field := range inherited.Fields {
			// Nest's mapped types.
			named, mapper := strings.Contains(base.Argument(1).Text(), field.Name), base.Callee().Text()
			if mapper == "PartialType" {
				field.Presence = Optional
			}
			if shape.Field(field.Name) == nil && (mapper != "OmitType" || !named) && (mapper != "PickType" || named) {
				shape.Fields = append(shape.Fields, field)
			}
		}
	}
	return shape
}

func (r *reader) classField(member syntax.Node, depth int) (Field, bool) {
	name, annotation := member.MemberName(), member.Field("type")
	if !member.Is("assignment", "public_field_definition", "field_definition", "property_signature") || member.HasToken("static") ||
		strings.HasPrefix(name, "_") || name == "model_config" {
		return Field{}, false
	}
	f := r.typed(annotation, depth+1)
	if member.HasToken("?") {
		f.Presence = Optional
	}
	initial := cmp.Or(member.Field("value"), member.Field("right"))
	switch v := r.global(initial); {
	case initial.IsCall() && member.Is("assignment"):
		r.describeInto(&f, v, depth+1)
		if link, ok := v.(*outside); ok && link.name == "Field" && len(initial.Arguments()) > 0 && !initial.Argument(0).Is("ellipsis") {
			f.applyRule("default", r.plain(link.call.arg(0), 0))
		}
	case !annotation.Exists() && member.Is("assignment"):
		return Field{}, false
	case initial.Exists():
		f.applyRule("default", r.plain(v, 0))
	}
	for _, decorator := range member.Decorators() {
		r.describeDecorator(&f, decorator, depth)
	}
	if f.Name = name; annotation.Exists() {
		f.Presence = cmp.Or(f.Presence, Required)
	}
	return f, true
}

func (r *reader) describeDecorator(f *Field, decorator syntax.Node, depth int) {
	link, ok := r.global(decorator).(*outside)
	switch {
	case !ok || link.name == "Type" || link.name == "Transform":
	case strings.Contains(decorator.Text(), "each:"):
		if f.Type = Array; f.Items == nil {
			f.Items = &Shape{}
		}
		item := Field{Shape: *f.Items}
		r.describeLink(&item, link, depth+1)
		f.Items = &item.Shape
	case link.name == "Length" && len(decorator.Arguments()) == 1:
		f.applyRule("min", r.plain(link.call.arg(0), 0))
	default:
		r.describeLink(f, link, depth+1)
	}
}
