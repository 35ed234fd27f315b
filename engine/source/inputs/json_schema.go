package inputs

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
)

// Bounds on a schema that refers to itself, or to very much.
const (
	maxDepth   = 8
	maxSchemas = 5_000
)

// OrderKeyword lists an object's properties as they were declared, which a map forgets.
const OrderKeyword = "x-order"

// FromJSONSchema reads a decoded JSON Schema of any draft, or of OpenAPI. A $ref
// is followed within the schema. Of alternatives it takes the first that is not null.
func FromJSONSchema(schema any) Shape {
	r := &schemaReader{root: schema, following: map[string]bool{}}
	return r.read(schema, 0)
}

type schemaReader struct {
	root      any
	following map[string]bool
	count     int
}

func (r *schemaReader) read(schema any, depth int) Shape {
	s, _ := schema.(map[string]any)
	if r.count++; s == nil || depth > maxDepth || r.count > maxSchemas {
		return Shape{}
	}
	shape := scalarKeywords(s)
	shape.Fields = r.fields(s, depth)
	if items := cmp.Or(len(listOf(s["prefixItems"])), len(listOf(s["items"]))); items > 0 {
		shape.Items = new(r.read(slices.Concat(listOf(s["prefixItems"]), listOf(s["items"]))[0], depth+1))
	} else if s["items"] != nil {
		shape.Items = new(r.read(s["items"], depth+1))
	}
	if ref := textOf(s["$ref"]); ref != "" && !r.following[ref] {
		r.following[ref] = true
		shape = MergeShapes(shape, r.read(r.follow(ref), depth))
		delete(r.following, ref)
	}
	for _, part := range listOf(s["allOf"]) {
		shape = allOf(shape, r.read(part, depth))
	}
	shape = allOf(shape, r.oneOf(slices.Concat(listOf(s["anyOf"]), listOf(s["oneOf"])), depth))
	switch {
	case shape.Type != "":
	case len(shape.Fields) > 0:
		shape.Type = Object
	case shape.Items != nil:
		shape.Type = Array
	case len(shape.Enum) > 0:
		shape.Type = TypeOf(shape.Enum[0])
	}
	shape.Min, shape.Max = cmp.Or(bound(s, shape.Type, "min", 1), shape.Min), cmp.Or(bound(s, shape.Type, "max", -1), shape.Max)
	shape.Fields = slices.DeleteFunc(shape.Fields, func(f Field) bool { return isReadOnly(s, f.Name) })
	shape.Closed = shape.Closed || s["additionalProperties"] == false && len(shape.Fields) > 0 && s["patternProperties"] == nil
	return withRules(Field{Shape: shape}, s).Shape
}

// RulesKeyword lists a validator's rules by its own names for them, each as [name, arguments...].
const RulesKeyword = "x-rules"

func withRules(field Field, schema map[string]any) Field {
	for _, entry := range listOf(schema[RulesKeyword]) {
		if rule := listOf(entry); len(rule) > 0 {
			field.applyRule(textOf(rule[0]), rule[1:]...)
		}
	}
	return field
}

var formatNames = map[string]string{
	"url": "uri", "datetime": "date-time", "guid": "uuid", "idn-email": "email", "objectid": "object-id", "ip": "ipv4",
	"uuid1": "uuid", "uuid4": "uuid", "int32": "", "int64": "", "float": "", "double": "", "string": "",
}

func scalarKeywords(s map[string]any) Shape {
	shape := Shape{Format: textOf(s["format"]), Pattern: textOf(s["pattern"]), Refers: textOf(s["x-refers"]), Unique: s["x-unique"] == true}
	if name, known := formatNames[strings.ToLower(shape.Format)]; known {
		shape.Format = name
	}
	for _, name := range append(listOf(s["type"]), s["type"]) {
		if t := Type(strings.ToLower(textOf(name))); slices.Contains([]Type{String, Integer, Number, Boolean, Object, Array, File}, t) {
			shape.Type = cmp.Or(shape.Type, t)
		}
	}
	media := textOf(s["contentMediaType"])
	if shape.Format == "binary" || media != "" && s["contentEncoding"] == nil && !strings.HasSuffix(media, "json") {
		shape.Type, shape.Format = File, strings.TrimPrefix(media, "application/octet-stream")
	}
	shape.Enum = plainValues(append(listOf(s["enum"]), s["const"]))
	shape.Examples = slices.DeleteFunc(plainValues(append(listOf(s["examples"]), s["example"], s["default"])), func(v any) bool { return v == "" })
	return shape
}

// bound reads the lower or upper limit that suits the type. inward is the way from an exclusive limit to an allowed value.
func bound(s map[string]any, t Type, side string, inward float64) *float64 {
	switch t {
	case String:
		return numberOf(s[side+"Length"])
	case Array:
		return numberOf(s[side+"Items"])
	case Object, Boolean, File:
		return nil
	}
	exclusive := s["exclusiveM"+side[1:]+"imum"]
	limit := cmp.Or(numberOf(exclusive), numberOf(s[side+"imum"]))
	if limit == nil && t == "" {
		return numberOf(s[side+"Length"])
	}
	if limit == nil || exclusive != true && numberOf(exclusive) == nil {
		return limit
	}
	return new(Inside(*limit, t, inward))
}

// Inside gives an allowed value next to an exclusive limit: above it when inward is 1, below when -1.
func Inside(limit float64, t Type, inward float64) float64 {
	const cent = 0.01
	if t == Number {
		return limit + inward*cent
	}
	return inward * (math.Floor(inward*limit) + 1)
}

func (r *schemaReader) fields(s map[string]any, depth int) []Field {
	properties, _ := s["properties"].(map[string]any)
	required := textsOf(s["required"])
	var fields []Field
	seen := map[string]bool{}
	for _, name := range slices.Concat(textsOf(s[OrderKeyword]), required, slices.Sorted(maps.Keys(properties))) {
		if seen[name] {
			continue
		}
		seen[name] = true
		field := Field{Name: name, Shape: r.read(properties[name], depth+1), Presence: Optional}
		if property, _ := properties[name].(map[string]any); slices.Contains(required, name) || property["required"] == true {
			field.Presence = Required
		} else if property[RulesKeyword] != nil && s["required"] == nil {
			field.Presence = withRules(Field{}, property).Presence
		}
		fields = append(fields, field)
	}
	return fields
}

func isReadOnly(s map[string]any, name string) bool {
	properties, _ := s["properties"].(map[string]any)
	property, _ := properties[name].(map[string]any)
	return property["readOnly"] == true
}

// allOf requires what either part requires.
func allOf(a, b Shape) Shape {
	closed := a.Closed || b.Closed
	a.Closed = false
	merged := MergeShapes(a, b)
	merged.Closed = closed
	for i, field := range merged.Fields {
		if other := b.Field(field.Name); other != nil && other.Presence == Required {
			merged.Fields[i].Presence = Required
		}
	}
	return merged
}

// oneOf takes the first alternative, or all of them where each is a list of values.
func (r *schemaReader) oneOf(alternatives []any, depth int) Shape {
	var first Shape
	for _, alternative := range alternatives {
		switch shape := r.read(alternative, depth); {
		case first.Type == "":
			first = shape
		case len(first.Enum) > 0 && shape.Type == first.Type:
			first.Enum = slices.Concat(first.Enum, shape.Enum)
		}
	}
	return first
}

func (r *schemaReader) follow(ref string) any {
	_, pointer, _ := strings.Cut(ref, "#")
	found := r.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		object, _ := found.(map[string]any)
		found = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	if !strings.HasPrefix(ref, "#") {
		return nil
	}
	return found
}

func textOf(v any) string {
	text, _ := v.(string)
	return text
}

func listOf(v any) []any {
	list, _ := v.([]any)
	return slices.Clip(list)
}

func textsOf(v any) []string {
	var texts []string
	for _, item := range listOf(v) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func numberOf(v any) *float64 {
	switch v := v.(type) {
	case float64:
		return &v
	case int:
		return new(float64(v))
	case json.Number:
		if number, err := v.Float64(); err == nil {
			return &number
		}
	}
	return nil
}

// plainValues leaves out null, and makes each number a float64.
func plainValues(values []any) []any {
	var plain []any
	for _, v := range values {
		if number := numberOf(v); number != nil {
			plain = append(plain, *number)
		} else if v != nil {
			plain = append(plain, v)
		}
	}
	return plain
}
