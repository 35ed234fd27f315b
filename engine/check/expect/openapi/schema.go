package openapi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// checkedFormats are those on whose meaning documents agree. Under others, such
// as uri or time, apps that work send what the standard forbids.
var checkedFormats = []string{"date", "date-time", "uuid", "email", "ipv4", "ipv6"}

var limitKeyword = regexp.MustCompile(`^((exclusiveM|m)(in|ax)imum|(min|max)(Length|Items|Properties)|multipleOf)$`)

// compile gives nil for a schema that allows anything.
func (s *spec) compile(schema *node) (*value.Schema, error) {
	once, _ := s.compiled.LoadOrStore(schema, sync.OnceValues(func() (*value.Schema, error) { return s.compileAfresh(schema) }))
	return once.(func() (*value.Schema, error))()
}

func (s *spec) compileAfresh(schema *node) (*value.Schema, error) {
	b := &bundle{spec: s, names: map[*node]string{}, definitions: map[string]any{}}
	converted := b.convert(schema)
	if b.err != nil {
		return nil, b.err
	}
	if resolved, err := s.resolve(schema); err != nil {
		return nil, err
	} else if !value.Constrains(b.convert(resolved)) {
		return nil, nil
	}
	compiled, err := value.CompileSchema(map[string]any{"allOf": []any{converted}, "$defs": b.definitions})
	if err != nil {
		return nil, schema.Errorf("the schema cannot be used: %v", err)
	}
	return compiled, nil
}

// bundle rewrites a schema of any OpenAPI version, and all that it refers to,
// as one JSON Schema of draft 2020-12.
type bundle struct {
	spec        *spec
	names       map[*node]string
	definitions map[string]any
	err         error
}

func (b *bundle) convert(n *node) any {
	switch n.Kind {
	case textfile.Object:
	case textfile.Null:
		return true
	case textfile.List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = b.convert(item)
		}
		return list
	default:
		return n.Value()
	}
	schema := map[string]any{}
	if ref := n.Get("$ref"); ref != nil {
		schema["$ref"] = b.define(ref)
	}
	// Before 3.1, what stands beside a $ref does not count.
	if schema["$ref"] == nil || b.spec.version == "3.1" {
		for _, member := range n.Items {
			b.keyword(schema, n, member)
		}
		modernize(schema, n)
	}
	if (isTrue(n.Get("nullable")) || isTrue(n.Get("x-nullable"))) && len(schema) > 0 {
		return map[string]any{"anyOf": []any{schema, map[string]any{"type": "null"}}}
	}
	return schema
}

func (b *bundle) define(ref *node) string {
	referred, err := b.spec.follow(ref)
	if err != nil {
		b.err = err
		return ""
	}
	name, seen := b.names[referred]
	if !seen {
		name = strconv.Itoa(len(b.names))
		b.names[referred] = name
		b.definitions[name] = b.convert(referred)
	}
	return "#/$defs/" + name
}

// keyword leaves out what is only an annotation.
func (b *bundle) keyword(schema map[string]any, parent, member *node) {
	switch key := member.Key; {
	case member.Kind == textfile.Null && key != "const":
	case slices.Contains(value.NestedKeywords, key):
		schema[key] = b.convert(member)
	case slices.Contains(value.ByNameKeywords, key) && member.Kind == textfile.Object:
		schemas := map[string]any{}
		for _, named := range member.Items {
			schemas[named.Key] = b.convert(named)
		}
		schema[key] = schemas
	case key == "required" && member.Kind == textfile.List:
		schema[key] = b.required(parent, member)
	case key == "required" && member.Kind == textfile.Bool:
		// A common slip, on a property, that means nothing there.
	case key == "type" && member.Kind == textfile.String:
		schema[key] = strings.ToLower(member.Text)
	case member.Kind == textfile.String && limitKeyword.MatchString(key):
		// Generators write a decimal's limits in quotes.
		schema[key] = member.Text
		if limit, err := value.Decode([]byte(member.Text)); err == nil {
			schema[key] = limit
		}
	case slices.Contains(value.ByNameKeywords, key), slices.Contains(value.PlainKeywords, key), key == "format" && slices.Contains(checkedFormats, member.Text):
		schema[key] = member.Value()
	case key == "$dynamicRef":
		b.err = member.Errorf("$dynamicRef is not supported")
	}
}

// required leaves out what is only ever sent to the app, such as a password.
func (b *bundle) required(schema, names *node) []any {
	required := []any{}
	for _, name := range names.Items {
		property := schema.Get("properties").Get(name.Text)
		resolved, _ := b.spec.resolve(property) // Converting the property reports a bad $ref.
		if !isTrue(property.Get("writeOnly")) && !isTrue(resolved.Get("writeOnly")) && !slices.Contains(required, any(name.Text)) {
			required = append(required, name.Text)
		}
	}
	return required
}

// modernize rewrites what older drafts and OpenAPI spell in their own way.
func modernize(schema map[string]any, source *node) {
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if flag, isFlag := schema[exclusive].(bool); isFlag {
			delete(schema, exclusive)
			if limit := schema[inclusive]; flag && limit != nil {
				schema[exclusive] = limit
			}
		}
	}
	if tuple, isTuple := schema["items"].([]any); isTuple {
		schema["prefixItems"] = tuple
		delete(schema, "items")
		if rest := schema["additionalItems"]; rest != nil {
			schema["items"] = rest
		}
	}
	// A discriminator picks one option, so it is no fault to fit several.
	if source.Get("discriminator") != nil && schema["oneOf"] != nil && schema["anyOf"] == nil {
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
}
