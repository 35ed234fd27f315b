package value

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The keywords that can make a value fail.
var (
	// NestedKeywords hold one schema, or a list of them.
	NestedKeywords = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
		unevaluatedProperties propertyNames allOf anyOf oneOf not if then else`)
	// ByNameKeywords hold schemas by name.
	ByNameKeywords = strings.Fields("properties patternProperties dependentSchemas")
	// PlainKeywords hold no schema.
	PlainKeywords = strings.Fields(`type required enum const dependentRequired minProperties maxProperties minItems maxItems uniqueItems
		minContains maxContains minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern`)

	constraints = slices.Concat(NestedKeywords, ByNameKeywords, PlainKeywords, []string{"$ref", "$dynamicRef", "dependencies", "format"})
)

// Constrains says whether a schema has any keyword that could fail.
func Constrains(schema any) bool {
	keywords, _ := schema.(map[string]any)
	return schema == false || slices.ContainsFunc(constraints, func(keyword string) bool {
		_, has := keywords[keyword]
		return has
	})
}

// Formats are those that a schema checks. It passes over any other.
var Formats = strings.Fields(`date date-time time duration period uuid email hostname ipv4 ipv6 uri uri-reference uri-template
	iri iri-reference json-pointer relative-json-pointer regex semver`)

// lenientFormats take what frameworks really send under these names: a time
// without a zone, an address in any script, and one that was left blank.
var lenientFormats = map[string]*regexp.Regexp{
	"date-time": regexp.MustCompile(
		`(?i)^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[T ]([01]\d|2[0-3]):[0-5]\d(:([0-5]\d|60)(\.\d+)?)?( ?(Z|[+-]\d\d(:?\d\d)?))?$`,
	),
	"email": regexp.MustCompile(`^(.+@[^\s@]+)?$`),
}

func formatByLook(name string, look *regexp.Regexp) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if text, isText := v.(string); isText && !look.MatchString(text) {
			return errors.New("it does not look like one")
		}
		return nil
	}}
}
