package expect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
)

func TestASheetReadsBackAsTheSameChecks(t *testing.T) {
	original := parse(t, everyForm).Declarations[0]
	again, err := original.Sheet().Declaration(Recorded{})
	require.NoError(t, err)
	assert.Equal(t, original.Fingerprint(), again.Fingerprint(), again.JSON())
}

func TestATrialSaysWhatARunWouldOrThatItCannotTell(t *testing.T) {
	long := strings.Repeat("word ", 40)
	for _, c := range []struct {
		body string
		row  Row
		want report.CheckState
	}{
		{`{"paid":true}`, Row{"body", "", "contains", `paid":true`}, report.CheckHeld},
		{`{"paid":true}`, Row{"body", "", "contains", `paid": true`}, report.CheckBroken},
		{`{"paid":true,"text":"` + long + `","token":"t"}`, Row{"body", "", "contains", `paid": true`}, report.CheckUnchecked},
		{`{"text":"` + long + `s3cret"}`, Row{"json", "text", "notContains", "s3cret"}, report.CheckUnchecked},
		{long + "s3cret", Row{"body", "", "notContains", "s3cret"}, report.CheckUnchecked},
		{long + "s3cret", Row{"body", "", "contains", "word"}, report.CheckHeld},
	} {
		a := answer("/a", 200, c.body)
		assert.Equal(t, c.want, Sheet{`{"route": "/a"}`, []Row{c.row}}.Try(draftOf(t, a, a, "s3cret").Answer)[0].State, c)
	}
}

func TestWhatAnOwnerTypes(t *testing.T) {
	recorded := Recorded{
		Target: "/tax?amount=100",
		Route:  "GET /tax",
		Status: 200,
		Body:   `{"rate": 0.08, "total": 8, "unit": "EUR", "token": "[masked]"}`,
	}
	for row, want := range map[Row]Trial{
		{"json", "total", "equals", "8"}:                   {State: "held", Message: "total equals: got 8"},
		{"json", "total", "equals", "108"}:                 {State: "broken", Message: "total equals: expected 108, got 8"},
		{"json", "total", "equals", "amount * (1 + rate)"}: {State: "broken", Message: "total equalsExpr: expected 108, got 8"},
		{"json", "total", "equals", "amount *"}:            {Invalid: true, Message: `the expression "amount *" is not valid: unexpected end`},
		{"json", "unit", "equals", "EUR"}:                  {State: "held", Message: `unit equals: got "EUR"`},
		{"json", "unit", "equals", `= upper("eur")`}:       {State: "held", Message: `unit equalsExpr: got "EUR"`},
		{"json", "unit", "absent", ""}:                     {State: "broken", Message: `unit absent: expected it to be absent, got "EUR"`},
		{"json", "token", "equals", "abc"}:                 {State: "unchecked", Message: "the value is masked in the recorded answer; the next run will tell"},
		{"json", "total", "equals", " "}:                   {Invalid: true, Message: `type a value; empty text is written ""`},
		{"status", "", "equals", "201, 204"}:               {State: "broken", Message: "status: expected 201 or 204, got 200"},
	} {
		assert.Equal(t, []Trial{want}, Sheet{`{"route": "/tax?amount=100"}`, []Row{row}}.Try(recorded))
	}
	_, err := Sheet{`{"route": "/tax", "body": "a"}`, []Row{{"body", "", "contains", "b"}}}.Declaration(recorded)
	assert.ErrorContains(t, err, `"body" is no part of the request`)
	other := Sheet{`{"route": "/tax?amount=5"}`, []Row{{"json", "total", "equals", "8"}}}
	assert.EqualValues(t, "unchecked", other.Try(recorded)[0].State)
}
