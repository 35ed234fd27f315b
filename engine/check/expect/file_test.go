package expect

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/value"
)

func TestFaultsNameLineAndCause(t *testing.T) {
	inCheck := func(check string) string { return "{\"route\": \"/a\",\n\"json\": [{" + check + "}]}" }
	for text, want := range map[string]string{
		inCheck(`"equal": 1`):                                     `:2: unknown key "equal"; the nearest known key is "equals"`,
		inCheck(`"equals": 1, "equals": 2`):                       `:2: duplicate key "equals"`,
		inCheck(`"path": "a", "value": 1`):                        `:2: unknown key "value"; the nearest known key is "equals"`,
		inCheck(`"total": 1`):                                     `A field of the answer is checked like`,
		inCheck(`"equalsExpr": "> 1"`):                            `is not valid: unexpected ">"`,
		inCheck(`"schema": {"items": {"requird": ["id"]}}`):       `:2: unknown key "requird"; the nearest known key is "required"`,
		inCheck(`"schema": {"format": "datetime"}`):               `:2: the format "datetime" would not be checked; the nearest one that is checked is "date-time"`,
		`{"url": "/a", "status": 200}`:                            `the nearest known key is "route"`,
		inCheck(`"path": "a"`):                                    `:2: this entry checks nothing`,
		inCheck(`"path": "a[", "equals": 1`):                      `:2: the path "a[" is not valid`,
		inCheck(`"equalsExpr": "1 +"`):                            `:2: the expression "1 +" is not valid`,
		inCheck(`"matches": "("`):                                 `:2: "matches" is not a valid regular expression`,
		inCheck(`"type": "int"`):                                  `:2: unknown type "int"`,
		inCheck(`"min": "low"`):                                   `:2: "min" must be a number, not "low"`,
		inCheck(`"every": []`):                                    `:2: "every" checks nothing`,
		inCheck(`"length": {}`):                                   `:2: "length" needs a number`,
		inCheck(`"schema": {"typ": "string"}`):                    `:2: this "schema" allows anything`,
		inCheck(`"schema": {"type": "text"}`):                     `:2: "schema" cannot be used`,
		inCheck(`"schema": {"$ref": "other.json"}`):               `follows no $ref out of a schema`,
		`{"route": "/a", "json": []}`:                             `checks nothing`,
		`{"status": 200}`:                                         `needs a "route"`,
		`{"route": "PSOT /a", "status": 200}`:                     `"PSOT" is no method`,
		`{"route": "//host/a", "status": 200}`:                    `must be a path of the app`,
		`{"route": "/a", "status": "OK"}`:                         `"status" must be a code`,
		`{"route": "/a", "status": 200, "query": {"q": []}}`:      `no request would be made`,
		`{"route": "/a/:id", "status": 200, "params": {"di": 1}}`: `has no parameter :di`,
		`{"expectation": [{"route": "/a", "status": 200}]}`:       `the nearest known key is "expectations"`,
		`{"expectations": null}`:                                  `must be an object`,
	} {
		_, err := Load(folder(t, map[string]string{ownFile: text}), nil)
		var input *report.InputError
		require.ErrorAs(t, err, &input, text)
		assert.Equal(t, ownFile, input.File)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhichFileIsRead(t *testing.T) {
	const declaration = `{"route": "/a", "status": 200}`
	set, err := Load(folder(t, map[string]string{".prodcritic/expectations.json": declaration}), nil)
	require.NoError(t, err)
	assert.Len(t, set.Requests(), 1)

	set, err = Load(folder(t, map[string]string{ownFile: "// later\n", ".prodcritic/expectations.json": declaration}), nil)
	require.NoError(t, err)
	_, notes := set.Judge(nil, nil)
	assert.Equal(t, []string{".prodcritic/expectations.json was not read, since " + ownFile + " comes first.", ownFile + " declares nothing."}, notes)

	_, err = Load(folder(t, map[string]string{".reprobe/expectations.yaml": "route: /a"}), nil)
	assert.ErrorContains(t, err, "rename this file")
}

func TestPublishedSchemaHasTheParsersKeys(t *testing.T) {
	var schema struct {
		Defs map[string]struct {
			Properties map[string]any
			Enum       []string
		} `json:"$defs"`
	}
	require.NoError(t, json.Unmarshal([]byte(FileSchema), &schema))
	maps.Copy(schema.Defs["declaration"].Properties, schema.Defs["step"].Properties)
	p := &parser{}
	for name, fields := range map[string]map[string]func(*node){
		"declaration": p.declarationFields(nil, nil),
		"step":        p.stepFields(nil, nil),
		"flow":        p.flowFields(nil),
		"jsonCheck":   p.checkFields(&check{subject: ofJSON}),
		"bodyCheck":   p.checkFields(&check{subject: ofBody}),
		"headerCheck": p.checkFields(&check{subject: ofHeader}),
	} {
		assert.Equal(t, slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(schema.Defs[name].Properties)), name)
	}
	assert.ElementsMatch(t, jsonTypes, schema.Defs["type"].Enum)
}

const everyForm = `{"$schema": "x", "expectations": [{
	"route": "/a/:id", "params": {"id": [1, "b"]}, "query": {"q": [null, 1]}, "headers": {"A": "b"}, "note": "n", "status": [200, "3xx"],
	"responseHeaders": {"etag": {"exists": true}, "vary": "Origin"}, "body": [{"contains": " x"}, {"matches": "[a-z]"}, {"equals": "1"}],
	"json": [{"path": "a", "length": {"min": 1}, "every": [{"path": "b", "type": ["null", "string"]}]}, {"path": "c", "equalsExpr": "2"},
		{"path": "d", "equals": 12345678901234567890}, {"path": "e", "equals": "8"}, {"path": "f", "type": "null"}]}]}`

func TestPublishedSchemaAgreesWithTheParser(t *testing.T) {
	document, err := value.Decode([]byte(FileSchema))
	require.NoError(t, err)
	schema, err := value.CompileSchema(document)
	require.NoError(t, err)
	for _, text := range []string{
		orderFlow, `{"flow": "a", "steps": []}`, `{"flow": "a", "steps": [{"route": "/a", "draft": true}]}`, `{"route": "/a", "access": {"other": "refused"}}`,
		everyForm, `[]`, `{"route": "/a", "status": "200"}`, `{"route": "/a"}`, `{"route": "a", "status": 200}`,
		`{"route": "/a", "status": 99}`, `[{"route": "/a", "json": [{"equal": 1}]}]`, `{"route": "/a", "body": {"min": 1}}`,
	} {
		file, err := value.Decode([]byte(text))
		require.NoError(t, err)
		mismatch, err := schema.Mismatch(file)
		require.NoError(t, err)
		_, err = Parse("", []byte(text))
		assert.Equal(t, err == nil, mismatch == "", "%s: parser: %v; schema: %s", text, err, mismatch)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyForm)
	f.Add(orderFlow)
	f.Add(`[{"route": "/basket", "json": {"path": "$..[?@.qty > 1].sum", "equalsExpr": "sum(items, .price) ?? 1"}} /* a */, // b` + "\n]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("f", []byte(text))
		if err != nil {
			var input *report.InputError
			require.ErrorAs(t, err, &input)
			return
		}
		set := newSet()
		set.add(file, "f", false)
		result, _ := set.Judge([]Answer{answer("/basket", 200, basket)}, nil)
		require.GreaterOrEqual(t, result.Declared, len(set.Requests()), "no request may go uncounted")
		for _, d := range file.Declarations {
			shorter, err := file.Remove(d)
			require.NoError(t, err)
			require.Len(t, shorter.Declarations, len(file.Declarations)-1)
		}
	})
}
