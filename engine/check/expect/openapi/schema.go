package openapi

import (
	"cmp"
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
func (s *spec) compile(schema *node, withNulls bool) (*value.Schema, error) {
	type key struct {
		schema    *node
		withNulls bool
	}
	afresh := sync.OnceValues(func() (*value.Schema, error) { return s.compileAfresh(schema, withNulls) })
	once, _ := s.compiled.LoadOrStore(key{schema, withNulls}, afresh)
	return once.(func() (*value.Schema, error))()
}

func (s *spec) compileAfresh(schema *node, withNulls bool) (*value.Schema, error) {
	b := &bundle{spec: s, withNulls: withNulls, names: map[definition]string{}, definitions: map[string]any{}}
	converted := b.convert(schema, nil)
	if b.err != nil {
		return nil, b.err
	}
	if resolved, err := s.resolve(schema); err != nil {
		return nil, err
	} else if b.parts, b.steps = 0, 0; !value.Constrains(b.convert(resolved, nil)) {
		return nil, b.err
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
	withNulls   bool
	names       map[definition]string
	definitions map[string]any
	// parts counts the schemas that were written, and steps those that were searched for writeOnly.
	parts, steps int
	err          error
}

// definition is a schema that is referred to, with the properties that are write-only where it is.
type definition struct {
	schema    *node
	writeOnly string
}

// Compiling slows with the square of a schema's size, and cannot be interrupted.
const maxParts, maxSteps = 30_000, 2_000_000

// samePlace are the keywords whose schemas describe the very value that their parent does.
var samePlace = []string{"allOf", "anyOf", "oneOf", "then", "else"}

// convert is given the properties that other schemas of the same value call write-only.
func (b *bundle) convert(n *node, writeOnly []string) any {
	switch n.Kind {
	case textfile.Object:
	case textfile.Null:
		return true
	case textfile.List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = b.convert(item, writeOnly)
		}
		return list
	default:
		return n.Value()
	}
	if b.parts++; b.parts > maxParts || b.steps > maxSteps {
		b.err = cmp.Or(b.err, n.Errorf("the schema, with all that it refers to, is too large to check"))
		return true
	}
	schema := map[string]any{}
	// Before 3.1, what stands beside a $ref does not count.
	ref := n.Get("$ref")
	if ref == nil || b.spec.version == "3.1" && len(n.Items) > 1 {
		writeOnly = b.writeOnlyOf(n, writeOnly)
		for _, member := range n.Items {
			b.keyword(schema, member, writeOnly)
		}
		modernize(schema, n.Get("discriminator") != nil || b.withNulls)
	}
	if ref != nil {
		schema["$ref"] = b.define(ref, writeOnly)
	}
	if (isTrue(n.Get("nullable")) || isTrue(n.Get("x-nullable"))) && len(schema) > 0 {
		return orNull(schema)
	}
	return schema
}

func orNull(schema any) any {
	return map[string]any{"anyOf": []any{schema, map[string]any{"type": "null"}}}
}

// inner converts the schema of a field or an item.
func (b *bundle) inner(n *node) any {
	if b.withNulls && n.Kind == textfile.Object {
		return orNull(b.convert(n, nil))
	}
	return b.convert(n, nil)
}

func (b *bundle) define(ref *node, writeOnly []string) string {
	referred, err := b.spec.follow(ref)
	if err != nil {
		b.err = err
		return ""
	}
	key := definition{referred, strings.Join(writeOnly, "\x00")}
	name, seen := b.names[key]
	if !seen {
		name = strconv.Itoa(len(b.names))
		b.names[key] = name
		b.definitions[name] = b.convert(referred, writeOnly)
	}
	return "#/$defs/" + name
}

// keyword leaves out what is only an annotation.
func (b *bundle) keyword(schema map[string]any, member *node, writeOnly []string) {
	switch key := member.Key; {
	case member.Kind == textfile.Null && key != "const":
	case slices.Contains(samePlace, key):
		schema[key] = b.convert(member, writeOnly)
	case key == "items", key == "additionalProperties":
		schema[key] = b.inner(member)
	case slices.Contains(value.NestedKeywords, key):
		schema[key] = b.convert(member, nil)
	case slices.Contains(value.ByNameKeywords, key) && member.Kind == textfile.Object:
		schemas := map[string]any{}
		for _, named := range member.Items {
			schemas[named.Key] = b.inner(named)
		}
		schema[key] = schemas
	case key == "required" && member.Kind == textfile.List:
		schema[key] = required(member, writeOnly)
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
	case slices.Contains(value.ByNameKeywords, key),
		slices.Contains(value.PlainKeywords, key),
		key == "format" && slices.Contains(checkedFormats, member.Text):
		schema[key] = member.Value()
	case key == "$dynamicRef":
		b.err = member.Errorf("$dynamicRef is not supported")
	}
}

// modernize rewrites what older drafts and OpenAPI spell in their own way.
func modernize(schema map[string]any, mayFitSeveral bool) {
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
	// A discriminator picks one option, and a null fits them all.
	if mayFitSeveral && schema["oneOf"] != nil && schema["anyOf"] == nil {
		schema["anyOf"] = schema["oneOf"]
		delete(schema, "oneOf")
	}
}
