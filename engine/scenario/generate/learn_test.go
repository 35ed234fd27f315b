package generate

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/scenario"
	"reprobe/engine/source/inputs"
)

func draftOf(fields ...inputs.Field) *Draft {
	d := NewDraft()
	d.Absorb(inputs.Request{Encoding: inputs.JSON, Body: inputs.Shape{Fields: fields}}, true)
	return d
}

func bodyOf(d *Draft, serial int) string { return scenario.Text(d.Make(Context{Serial: serial}).Body) }

func TestAComplaintChangesTheNextTry(t *testing.T) {
	for _, c := range []struct{ known, complaint, want string }{
		{"", `{"error": "title and venue are required"}`, `^\{"title":"Sample \w+","venue":"Sample \w+"\}$`},
		{"", `{"message": "body must have required property 'plate'"}`, `"plate":"`},
		{"", `{"detail": [{"loc": ["body", "pet", "age"], "msg": "Field required"}]}`, `^\{"pet":\{"age":30\}\}$`},
		{"", `{"errors": {"venue": ["This field is required."]}}`, `"venue":"`},
		{"", `NOT NULL constraint failed: notes.venue`, `"venue":"`},
		{"mode", `{"errors": {"mode": ["must be one of foot, rail"]}}`, `"mode":"foot"`},
		{"mode", `{"issues": [{"path": ["mode"], "message": "Invalid enum value. Expected 'foot' | 'rail', received 'x'"}]}`, `"mode":"foot"`},
		{"mode", `{"detail": [{"loc": ["body", "mode"], "msg": "Input should be 'foot', 'rail' or 'sea'"}]}`, `"mode":"foot"`},
		{"mode", `{"message": ["mode must be one of the following values: foot, rail"], "statusCode": 400}`, `"mode":"foot"`},
		{"mm", `{"error": "mm must be a whole number from 10 to 500"}`, `"mm":10\}`},
		{"mm", `{"error": "\"mm\" must be greater than or equal to 40"}`, `"mm":40\}`},
		{"sown", `{"error": "sown must be a date (YYYY-MM-DD)"}`, `"sown":"2001-\d\d-\d\d"`},
		{"day", `{"error": "day must be in the future"}`, `"day":"2040-`},
		{"title", `{"error": "title is too short (minimum is 20 characters)"}`, `"title":".{20}"`},
		{"title", `{"error": "title must be at most 5 characters"}`, `"title":".{5}"`},
		{"pin", `{"error": "pin must be exactly 4 digits"}`, `"pin":"\d{4}"`},
		{"source", `{"error": "source must start with ftp://"}`, `"source":"ftp://example`},
		{"allergies", `{"error": "allergies, if given, must be a list of words"}`, `"allergies":\["Sample`},
		{"contact", `<form><p><input name="contact"><span class="error">Invalid email address.</span></p></form>`, `"contact":"\w+@example.com"`},
		{"extra", `{"message": ["property extra should not exist"]}`, `^\{\}$`},
	} {
		d := draftOf()
		if c.known != "" {
			d = draftOf(inputs.Field{Name: c.known})
		}
		require.True(t, d.Learn(Complaints([]byte(c.complaint), strings.HasPrefix(c.complaint, "<")), false), c.complaint)
		assert.Regexp(t, c.want, bodyOf(d, 1), c.complaint)
	}
}

func TestLearningEndsWhenNothingIsLeftToTry(t *testing.T) {
	d := draftOf(inputs.Field{Name: "flavour"}, inputs.Field{Name: "ripeness"})
	tries := 0
	for d.Learn([]Complaint{{Text: "no"}}, false) {
		tries++
		require.Less(t, tries, 40)
	}
	assert.Positive(t, tries)
}

func TestValuesFitTheirShapesAndDifferBySerial(t *testing.T) {
	for _, shape := range []inputs.Shape{
		{Pattern: `^INV-\d{4}$`}, {Pattern: `^[0-9]{15}$`}, {Pattern: `^[A-Z]{2}-[a-z0-9_]+(\.x|\.y)$`}, {Pattern: `^(?!-)[a-z]{3,5}$`},
		{Type: inputs.String, Min: new(30.0), Max: new(31.0)}, {Type: inputs.String, Max: new(4.0)},
	} {
		d := draftOf(inputs.Field{Name: "value", Shape: shape})
		made := func(serial int) string {
			return d.Make(Context{Serial: serial}).Body.(map[string]any)["value"].(string)
		}
		assert.Regexp(t, regexp.MustCompile(lookaround.ReplaceAllString(shape.Pattern, "")), made(1))
		assert.True(t, shape.Min == nil || len(made(1)) >= int(*shape.Min), made(1))
		assert.True(t, shape.Max == nil || len(made(1)) <= int(*shape.Max), made(1))
		assert.Equal(t, made(1), made(1))
		assert.NotEqual(t, made(1), made(2))
	}
}

func TestEachVariationChangesOneThing(t *testing.T) {
	d := draftOf(
		inputs.Field{Name: "title"}, inputs.Field{Name: "mode", Shape: inputs.Shape{Enum: []any{"foot", "rail"}}},
		inputs.Field{Name: "stop", Shape: inputs.Shape{Fields: []inputs.Field{{Name: "nights"}}}},
	)
	var sent []string
	for _, v := range d.Variations(true) {
		step := v.Apply(d.Make(Context{})).Step(scenario.Step{Method: "POST"})
		sent = append(sent, step.SendText+scenario.Text(step.Send))
	}
	for _, want := range []string{
		"null", brokenJSON + "null", `{"mode":"foot","stop":{"nights":2}}`, `{"mode":"rail","stop":{"nights":2},"title":"Sample aaa"}`,
		`{"mode":"foot","stop":{"nights":-1},"title":"Sample aaa"}`, `{"mode":"foot","stop":{"nights":2},"title":123}`, `{"mode":"foot","stop":null,"title":"Sample aaa"}`,
	} {
		assert.Contains(t, sent, want)
	}
}
