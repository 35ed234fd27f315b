package expect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/config"
)

func withSchemas(schema, schemas string) string {
	return `{"openapi": "3.1.0", "paths": {"/pet": {"get": {"responses": {"200": {"content": {"application/json": {"schema": ` + schema + `}}}}}}},
		"components": {"schemas": {` + strings.ReplaceAll(schemas, "@", "#/components/schemas/") + `}}}`
}

func judgedBy(t *testing.T, text, body string) string {
	t.Helper()
	result, _ := (*Set)(nil).Judge([]Answer{answer("/pet", 200, body)}, document(t, map[string]string{"openapi.json": text}))
	require.Len(t, result.Checks, 1)
	return fmt.Sprint(result.Checks[0].State, " ", result.Checks[0].Message)
}

const refToA = `{"$ref": "#/components/schemas/A"}`

func TestReferencesAndWriteOnlyAcrossSchemas(t *testing.T) {
	const secret, needed = `"S": {"properties": {"pin": {"writeOnly": true}}}`, `"R": {"required": ["pin"]}`
	for _, c := range []struct{ schemas, body, want string }{
		{`"A": {"allOf": [{"$ref": "@S"}, {"$ref": "@R"}]}, ` + secret + `, ` + needed, `{}`, "held"},
		{`"A": {"required": ["pin", "id"], "allOf": [{"$ref": "@S"}]}, ` + secret, `{}`, "missing property 'id'"},
		{`"A": {"required": ["pin"], "properties": {"pin": {"allOf": [{"$ref": "@P"}]}}}, "P": {"writeOnly": true}`, `{}`, "held"},
		{`"A": {"allOf": [{"$ref": "@S"}, {"$ref": "@R"}], "properties": {"card": {"$ref": "@R"}}}, ` + secret + `, ` + needed,
			`{"card": {}}`, "card: missing property 'pin'"},
		{`"A": {"$ref": "#count"}, "N": {"$anchor": "count", "type": "integer"}`, `"1"`, "expected integer"},
		{`"A": {"$ref": "https://shop.example/n"}, "N": {"$id": "https://shop.example/n", "type": "integer"}`, `"1"`, "expected integer"},
		{`"A": {"$id": "https://shop.example/s/a", "$ref": "n#/$defs/x"},
			"N": {"$id": "https://shop.example/s/n", "$defs": {"x": {"$ref": "#/$defs/y"}, "y": {"type": "integer"}}}`, `"1"`, "expected integer"},
		{`"A": {"$id": "a", "items": {"$ref": "@N"}}, "N": {"type": "integer"}`, `["1"]`, "expected integer"},
		{`"A": {"$ref": "#count"}, "N": {"$id": "urn:n", "$anchor": "count"}`, `1`, "unchecked"},
		{`"A": {"oneOf": [{"$ref": "@Cat"}]}, "Cat": {"allOf": [{"$ref": "@A"}]}`, `{}`, "unchecked"},
	} {
		assert.Contains(t, judgedBy(t, withSchemas(refToA, c.schemas), c.body), c.want, c.schemas)
	}
}

func TestTheMostSpecificMediaTypeCounts(t *testing.T) {
	text := strings.Replace(withSchemas(`{"type": "integer"}`, ""), `"content": {`,
		`"content": {"*/*": {"schema": {"type": "array"}}, "application/*": {"schema": {"type": "string"}}, `, 1)
	assert.Contains(t, judgedBy(t, text, `1`), "held")
	assert.Contains(t, judgedBy(t, text, `"1"`), "expected integer")
}

func TestASchemaWhoseWorkDoublesIsUnchecked(t *testing.T) {
	for _, level := range []string{
		`{"allOf": [NEXT, NEXT]}`, `{"anyOf": [NEXT, NEXT]}`, `{"oneOf": [NEXT, NEXT]}`, `{"not": {"anyOf": [NEXT, NEXT]}, "if": NEXT, "else": NEXT}`,
		`{"anyOf": [NEXT, {"properties": {"pNUMBER": {"writeOnly": true}}, "allOf": [NEXT]}]}`,
	} {
		schemas := `"A": {"$ref": "@S0"}, "S40": {"type": "string"}`
		for i := range 40 {
			fill := strings.NewReplacer("NEXT", fmt.Sprintf(`{"$ref": "@S%d"}`, i+1), "NUMBER", fmt.Sprint(i))
			schemas += fmt.Sprintf(`, "S%d": %s`, i, fill.Replace(level))
		}
		text := withSchemas(refToA, schemas)
		assert.Regexp(t, "^unchecked .*(too many steps|too large)", judgedBy(t, text, `{}`), level)
	}
}

func TestANullThatAGeneratedDocumentOmitsIsANote(t *testing.T) {
	text := withSchemas(refToA, `"A": {"required": ["id"], "properties": {"id": {"type": "integer"}, "tags": {"items": {"$ref": "@T"}}}},
		"T": {"type": "string"}`)
	generated, _ := FindOpenAPI(folder(t, nil), "", "", serving(map[string]string{"/openapi.json": text}))
	result, notes := (*Set)(nil).Judge([]Answer{answer("/pet", 200, `{"id": null}`), answer("/pet?a", 200, `{"id": 1, "tags": [null]}`)}, generated)
	assert.Equal(t, [3]int{0, 0, 0}, counts(t, result))
	assert.Equal(t, []string{"/pet"}, result.StatusOnly)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "does not say nullable")

	result, _ = (*Set)(nil).Judge([]Answer{answer("/pet", 200, `{"id": null, "tags": [1]}`)}, generated)
	require.Equal(t, [3]int{0, 1, 0}, counts(t, result))
	assert.Equal(t, "/pet: OpenAPI: tags[0]: expected string, got 1", result.Checks[0].Message)
	assert.Contains(t, judgedBy(t, text, `{"id": null}`), "broken", "somebody wrote the repository's document")
}

func TestOpenAPICanBeTurnedOff(t *testing.T) {
	for setting, found := range map[string]bool{"false": false, "False": false, "off": false, "true": true} {
		dir := folder(t, map[string]string{".reprobe/config.yaml": "openapi: " + setting, "openapi.json": withSchemas(`{}`, "")})
		settings, err := config.Load(dir, nil, nil)
		require.NoError(t, err)
		doc, problems := FindOpenAPI(dir, "", settings.OpenAPI, nil)
		assert.Equal(t, found, doc != nil, setting)
		assert.Empty(t, problems)
	}
}
