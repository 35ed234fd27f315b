package inputs_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/source/inputs"
)

func shapeOf(t *testing.T, schema string) inputs.Shape {
	t.Helper()
	var decoded any
	require.NoError(t, json.Unmarshal([]byte(schema), &decoded))
	return inputs.FromJSONSchema(decoded)
}

func TestJSONSchemaBecomesAShape(t *testing.T) {
	for schema, want := range map[string]string{
		`true`: "",
		`{"type": ["null", "string"], "format": "url", "maxLength": 9}`:                                    "string uri ..9",
		`{"type": "integer", "exclusiveMinimum": 0, "maximum": 5, "exclusiveMaximum": true}`:               "integer 1..4",
		`{"anyOf": [{"type": "null"}, {"const": "a"}, {"const": "b"}]}`:                                    "string (a|b)",
		`{"items": {"type": "string", "format": "binary"}, "minItems": 1}`:                                 "[file] 1..",
		`{"allOf": [{"properties": {"a": {"type": "number"}}}, {"required": ["a"]}]}`:                      "{a!: number}",
		`{"properties": {"id": {"readOnly": true}, "next": {"$ref": "#"}}}`:                                "{next?: {next?}}",
		`{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}}`:         "",
		`{"properties": {"a": 1, "b": {"enum": [null, 2]}}, "required": 3, "additionalProperties": false}`: "{a?, b?: integer (2)} closed",
	} {
		assert.Equal(t, want, shapeOf(t, schema).String(), schema)
	}
}

func TestTheTrustedAccountWins(t *testing.T) {
	request := func(encoding inputs.Encoding, header, schema string) inputs.Request {
		return inputs.Request{Encoding: encoding, Body: shapeOf(t, schema), Headers: []inputs.Field{{Name: header}}}
	}
	trusted := request("", "X-Key", `{"properties": {"a": {"type": "string", "minLength": 5}, "b": {"type": "integer"}, "c": {"items": {}}}}`)
	other := request(inputs.Form, "x-key", `{"required": ["a", "d"], "properties": {"a": {"format": "email", "maxLength": 3},
		"b": {"type": "string", "maxLength": 9, "x-refers": "boats"}, "c": {"items": {"type": "boolean"}}}}`)
	before := trusted.String()
	assert.Equal(t, "form {a?: string email 5.., b?: integer ->boats, c?: [boolean], d!} headers {X-Key}", inputs.Merge(trusted, other).String())
	assert.Equal(t, before, trusted.String())

	trusted.Body.Closed = true
	assert.Nil(t, inputs.Merge(trusted, other).Body.Field("d"), "a validator that refuses other fields is not sent any")
}
