package expect

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/check/expect/openapi"
)

func serving(bodies map[string]string) func(string) (Answer, bool) {
	return func(path string) (Answer, bool) {
		body, served := bodies[path]
		return answer(path, 200, body), served
	}
}

func document(t *testing.T, files map[string]string, known ...string) *Document {
	t.Helper()
	doc, problems := FindOpenAPI(folder(t, files), "", "", nil, known...)
	require.Empty(t, problems)
	require.NotNil(t, doc)
	return doc
}

// petDocument promises that schema of a 200 from /pet.
func petDocument(version, schema string) string {
	response := `{"content": {"application/json": {"schema": ` + schema + `}}}`
	if version == "2.0" {
		return `{"swagger": "2.0", "paths": {"/pet": {"get": {"responses": {"200": {"schema": ` + schema + `}}}}}, "definitions": {"N": {"type": "integer"}}}`
	}
	return `{"openapi": "` + version + `", "paths": {"/pet": {"get": {"responses": {"200": ` + response + `}}}},
		"components": {"schemas": {"N": {"type": "integer"}, "Loop": {"$ref": "#/components/schemas/Loop"},
		"Tree": {"properties": {"example": {"type": "string"}, "kids": {"items": {"$ref": "#/components/schemas/Tree"}}}}}}}`
}

func TestSchemasOfEachVersion(t *testing.T) {
	const n = `"$ref": "#/components/schemas/N"`
	for _, c := range []struct{ version, schema, body, want string }{
		{"2.0", `{"items": {"$ref": "#/definitions/N"}}`, `[1, "2"]`, `broken /pet: OpenAPI: [1]: expected integer, got "2"`},
		{"2.0", `{"type": "string", "x-nullable": true}`, `null`, "held"},
		{"3.0.3", `{"type": "string"}`, `null`, "broken"},
		{"3.0.3", `{"nullable": true, "allOf": [{` + n + `}]}`, `null`, "held"},
		{"3.0.3", `{"nullable": true, "type": "integer"}`, `"1"`, `OpenAPI: expected integer, got "1"`},
		{"3.0.3", `{"minimum": 1, "exclusiveMinimum": true}`, `1`, "broken"},
		{"3.0.3", `{` + n + `, "maximum": 0}`, `1`, "held"},
		{"3.1.0", `{` + n + `, "maximum": 0}`, `1`, "broken"},
		{"3.1.0", `{"type": ["string", "null"]}`, `null`, "held"},
		{"3.0.3", `{"required": ["name", "pin"], "properties": {"pin": {"writeOnly": true, "required": true}}}`, `{}`, "missing property 'name'"},
		{"3.0.3", `{"required": ["pin"], "properties": {"pin": {"writeOnly": true}}}`, `{}`, "held"},
		{"3.0.3", `{"discriminator": {"propertyName": "t"}, "oneOf": [{"type": "object"}, {"type": "object"}]}`, `{}`, "held"},
		{"3.0.3", `{"$ref": "#/components/schemas/Tree"}`, `{"kids": [{"example": 1}]}`, "kids[0].example: expected string"},
		{"3.0.3", `{"type": "object"}`, `<html>`, "broken /pet: OpenAPI: expected JSON"},
		{"3.0.3", `{"$ref": "https://example.invalid/pet.json"}`, `1`, "unchecked /pet: OpenAPI: openapi.json:1: the $ref https://example.invalid/pet.json is remote"},
		{"3.0.3", `{"$ref": "#/components/schemas/Gone"}`, `1`, "unchecked"},
		{"3.0.3", `{"$ref": "#/components/schemas/Loop"}`, `1`, "unchecked"},
		{"3.0.3", `{"type": "string", "format": "date"}`, `"25/04/2024"`, `OpenAPI: expected the format date, got "25/04/2024"`},
		{"3.1.0", `{"type": "string", "format": "date-time"}`, `"2024-04-25T08:00:00.123456"`, "held"},
		{"3.1.0", `{"type": "string", "format": "date-time"}`, `"Invalid Date"`, "broken"},
		{"2.0", `{"type": "string", "format": "uuid"}`, `"7"`, "broken"},
		{"3.0.3", `{"type": "string", "format": "email"}`, `""`, "held"},
		{"3.0.3", `{"type": "string", "format": "uri"}`, `"/photos/a b.png"`, "held"},
		{"3.0.3", `{"maximum": "1250.5", "minimum": "0"}`, `1251`, "broken /pet: OpenAPI: expected at most 1250.5, got 1251"},
		{"3.0.3", `{"maximum": "n/a"}`, `1`, "unchecked"},
		{"3.0.3", `{"items": {"required": ["a"], "properties": {"id": {` + n + `}}}}`, `[{"a": 1, "id": "1"}, {"a": 1, "id": "2"}, {"a": 1, "id": "3"}, {"id": "4"}]`,
			`OpenAPI: [0].id: expected integer, got "1" (and 3 more like it); [3]: missing property 'a'`},
		{"3.0.3", `{"type": "int"}`, `1`, "unchecked"},
	} {
		doc := document(t, map[string]string{"openapi.json": petDocument(c.version, c.schema)})
		result, _ := (*Set)(nil).Judge([]Answer{answer("/pet", 200, c.body)}, doc)
		require.Len(t, result.Checks, 1, c)
		assert.Contains(t, fmt.Sprint(result.Checks[0].State, " ", result.Checks[0].Message), c.want, c)
	}
}

var shop = map[string]string{
	"docs/openapi.yaml": `
openapi: 3.0.0
servers:
  - url: https://shop.example/{version}
    variables: { version: { default: v2 } }
paths:
  /orders/{id}:
    parameters: [{ $ref: "parts/common.yaml#/id" }]
    get:
      parameters: [{ name: view, in: query, required: true, schema: { type: string, enum: [full, brief] } }, { name: limit, in: query, schema: { minimum: 1 } }]
      responses:
        2XX: { $ref: "parts/common.yaml#/order" }
    delete: {}
  /anything:
    get: { responses: { 200: { content: { application/json: { schema: { title: Any } } } } } }
  /export:
    get: { responses: { 200: { content: { text/csv: { schema: { type: array } } } } } }
`,
	"docs/parts/common.yaml": `
id: { name: id, in: Path, required: true, schema: { type: integer, minimum: 1 }, examples: { first: { value: 7.0 } } }
order: { content: { application/json: { schema: { $ref: "#/shape" } } } }
shape: { required: [total] }
`}

func TestOperationsAndBasePaths(t *testing.T) {
	routes := document(t, shop).Routes()
	require.Len(t, routes, 4)
	assert.Equal(t, "GET /v2/orders/{id} docs/openapi.yaml:9", routes[0].Method+" "+routes[0].Path+" "+routes[0].DeclaredAt)
	assert.Equal(t, []openapi.Param{
		{Name: "view", In: "query", Type: "string", Required: true, Examples: []string{"full", "brief"}},
		{Name: "limit", In: "query", Examples: []string{"1"}},
		{Name: "id", In: "path", Type: "integer", Required: true, Examples: []string{"7"}},
	}, routes[0].Params)
	assert.Equal(t, "/orders/{id}", document(t, shop, "/orders/:number").Routes()[0].Path, "the app itself has no /v2")
	assert.Equal(t, "/api/v1/orders/{id}", document(t, shop, "/api/v1/orders/:id").Routes()[0].Path, "the app mounts it")
}

func TestOnlyWhatIsPromisedIsCounted(t *testing.T) {
	result, notes := (*Set)(nil).Judge([]Answer{
		answer("/v2/orders/7", 200, `{"total": 1}`).from("/v2/orders/:id"), answer("/v2/orders/8", 404, `{}`).from("/v2/orders/:id"),
		answer("/v2/orders/9", 500, `{}`).from("/v2/orders/:id"), answer("/v2/orders/summary", 200, `{}`),
		answer("/v2/anything", 200, `{}`), answer("/v2/export", 200, `a,b`).as("text/csv"),
	}, document(t, shop))
	assert.Equal(t, [3]int{1, 0, 0}, counts(t, result))
	assert.Equal(t, []string{"/v2/anything", "/v2/export", "/v2/orders/summary"}, result.StatusOnly)
	assert.Equal(t, []string{"/v2/orders/8: status 404 is not documented at docs/openapi.yaml:9."}, notes)

	_, notes = (*Set)(nil).Judge([]Answer{answer("/other", 200, `{}`)}, document(t, shop))
	assert.Contains(t, fmt.Sprint(notes), "checked nothing")
}

func TestRoutesOfOneShapeAreToldApartByName(t *testing.T) {
	doc := document(t, map[string]string{"openapi.yaml": `
openapi: 3.0.0
paths:
  /users/{id}: { get: { responses: { 200: { content: { application/json: { schema: { required: [id] } } } } } } }
  /users/{name}: { get: { responses: { 200: { content: { application/json: { schema: { required: [name] } } } } } } }`})
	answers := []Answer{answer("/users/1", 200, `{"id": 1}`).from("/users/:id"), answer("/users/al", 200, `{"name": "al"}`).from("/users/:name")}
	result, _ := declare(t, `{"route": "/users/:name", "json": {"path": "name", "equalsExpr": "name", "type": "string"}}`, "").Judge(answers, doc)
	assert.Equal(t, [3]int{3, 0, 0}, counts(t, result))
}

func TestARequiredHeaderMustBeThere(t *testing.T) {
	doc := document(t, map[string]string{"openapi.yaml": `
openapi: 3.0.0
paths: { /pet: { get: { responses: { 200: { headers: { x-total: { required: true }, ETag: {}, Content-Length: { required: true } } } } } } }`})
	with := answer("/pet?page=1", 200, `[]`)
	with.Header.Set("X-Total", "0")
	result, _ := (*Set)(nil).Judge([]Answer{answer("/pet", 200, `[]`), with}, doc)
	require.Equal(t, [3]int{1, 1, 0}, counts(t, result))
	assert.Equal(t, "/pet: OpenAPI: the required header x-total is absent", result.Checks[0].Message)
	assert.Equal(t, []string{"/pet"}, result.StatusOnly)
}

func TestFindingDocuments(t *testing.T) {
	pet := petDocument("3.1.0", `{"type": "integer"}`)
	for name, c := range map[string]struct {
		files, served      map[string]string
		configured, appDir string
		found              bool
		problem            string
	}{
		"served at a well-known path":  {served: map[string]string{"/openapi.json": pet}, found: true},
		"served by a suggestive route": {served: map[string]string{"/v1/api-spec": pet}, found: true},
		"a catch-all's page":           {served: map[string]string{"/openapi.json": "<html>", "/api-docs": `{"ok": true}`}},
		"a fixture":                    {files: map[string]string{"test/openapi.json": "{", "node_modules/x/openapi.json": pet}},
		"a generator's settings":       {files: map[string]string{"swagger.json": `{"definition": {"openapi": "3.0.0"}}`}},
		"another service's":            {files: map[string]string{"clients/bank/openapi.yaml": "openapi: 3.0.0\npaths: { /loans: { get: {} } }"}},
		"another app's":                {files: map[string]string{"web/package.json": "{}", "web/openapi.json": pet}, appDir: "api"},
		"beside the app":               {files: map[string]string{"api/package.json": "{}", "spec/pets.json": pet}, appDir: "api", found: true},
		"configured":                   {files: map[string]string{"api/x.txt": pet}, appDir: "api", configured: "x.txt", found: true},
		"configured and absent":        {configured: "gone.yaml", problem: "gone.yaml: there is no such file"},
		"configured and not served":    {configured: "/contract", problem: "the app does not serve it"},
		"broken":                       {files: map[string]string{"openapi.yaml": "openapi: 3.0.0\npaths: [\n"}, problem: "openapi.yaml:2"},
		"of an unknown version":        {files: map[string]string{"swagger.yml": "swagger: '1.2'\npaths: {}"}, problem: "version 1.2"},
		"served and broken":            {served: map[string]string{"/openapi.json": `{"openapi": "3.0.0", `}, problem: "/openapi.json:1"},
		"with a path out of the repo":  {files: map[string]string{"openapi.yaml": "openapi: 3.0.0\npaths: { /a: { $ref: ../none.yaml } }"}, found: true, problem: "openapi.yaml:2"},
	} {
		t.Run(name, func(t *testing.T) {
			doc, problems := FindOpenAPI(folder(t, c.files), c.appDir, c.configured, serving(c.served), "/pet", "/v1/api-spec")
			assert.Equal(t, c.found, doc != nil)
			assert.Equal(t, c.problem == "", problems == nil, problems)
			assert.Contains(t, fmt.Sprint(problems), c.problem)
		})
	}
}

func TestOnlyAGeneratedDocumentIsReadAgain(t *testing.T) {
	strict, loose := petDocument("3.1.0", `{"type": "integer"}`), petDocument("3.1.0", `{"type": "string"}`)
	for _, c := range []struct {
		files  map[string]string
		broken int
	}{{nil, 0}, {map[string]string{"openapi.json": strict}, 1}} {
		before, _ := FindOpenAPI(folder(t, c.files), "", "", serving(map[string]string{"/openapi.json": strict}))
		assert.True(t, before.Generated("/openapi.json"))
		after, problems := RereadOpenAPI(before, serving(map[string]string{"/openapi.json": loose}))
		require.Empty(t, problems)
		result, _ := (*Set)(nil).Judge([]Answer{answer("/pet", 200, `"x"`)}, after)
		assert.Equal(t, [3]int{1 - c.broken, c.broken, 0}, counts(t, result))
	}
}

func FuzzOpenAPI(f *testing.F) {
	f.Add(shop["docs/openapi.yaml"])
	f.Add(petDocument("3.0.0", `{"oneOf": [{"$ref": "#/components/schemas/Tree"}], "nullable": true}`))
	f.Fuzz(func(t *testing.T, text string) {
		doc, problems := FindOpenAPI("testdata", "", "/contract", serving(map[string]string{"/contract": text}))
		require.True(t, doc != nil || problems != nil, "a configured document never vanishes")
		result, _ := (*Set)(nil).Judge([]Answer{answer("/pet", 200, basket), answer("/v2/export", 200, "[]")}, doc)
		counts(t, result)
	})
}
