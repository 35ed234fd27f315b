package formula

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/value"
)

func compare(t *testing.T, source, got string) (bool, error) {
	t.Helper()
	body, err := value.Decode([]byte(`{"amount": 1, "rate": 0.08, "query": "tea", "price": "2.50", "big": 123456789012345678901234567890,
		"lines": [{"n": 2, "paid": true}, {"n": 3, "paid": false}], "many": [` + strings.Repeat("1,", 199) + `1]}`))
	require.NoError(t, err)
	answer, err := value.Decode([]byte(got))
	require.NoError(t, err)
	f, err := Parse(source)
	if err != nil {
		return false, err
	}
	scope := Scope{
		Body:   body,
		Params: map[string]string{"id": "007"},
		Query:  map[string][]string{"amount": {"100"}, "name": {"Al"}, "gift": {"true"}},
	}
	_, same, err := f.Compare(scope, value.Found{Path: "result", Value: answer})
	return same, err
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		source, got string
		same        bool
	}{
		{"amount * (1 + rate)", "108.00000000000001", true},
		{"amount * (1 + rate)", "108.000001", false},
		{"amount * (1 + rate)", `"108"`, false},
		{"query.amount - body.amount", "99", true},
		{"1000000.1 - 1000000", "0.09999999997671694", true},
		{"123456789.12", "123456789.13", false},
		{"big + 1", "123456789012345678901234567891", true},
		{"big + 1", "123456789012345678901234567890", false},
		{"id", `"007"`, true},
		{"params.id", "7", true},
		{"query", `"tea"`, true},
		{`"Hi " + upper(name) + string(amount)`, `"Hi AL100"`, true},
		{"gift && amount >= 100 ? 0 : 5", "0", true},
		{"not gift or name != 'Al'", "false", true},
		{"(discount ?? 0) + (query.page ?? 1)", "1", true},
		{"number(price) * 2", "5", true},
		{"round(2.675, 2) + floor(-1.5) + ceil(0.2) + abs(-1)", "2.68", true},
		{"7 / 2 + -7 % 2 + 2 ** 3 + 4 ^ 0.5", "12.5", true},
		{"max(map(lines, .n)) + min(1, 2) + count(lines, .paid) + lines.length + lines[-1].n", "10", true},
		{"max('2024-03-01', '2024-02-29T23:00:00.5Z')", `"2024-03-01"`, true},
		{"'2024-03-01T01:00:00+02:00' < '2024-02-29 23:30:00' && 2 >= 2 && !(2 > 2) && 3 > 2", "true", true},
		{"min(amount, 200)", `"100"`, false},
		{"sum(filter(lines, !.paid), #.n) + len(name)", "5", true},
	} {
		same, err := compare(t, c.source, c.got)
		require.NoError(t, err, c.source)
		assert.Equal(t, c.same, same, c)
	}
}

func TestBoundsAndFaults(t *testing.T) {
	for source, want := range map[string]string{
		"now()":                              "unknown function now",
		"rund(1)":                            "the nearest known one is round",
		"name.toUpperCase()":                 "unknown function",
		"abs(1, 2)":                          "cannot take 2 arguments",
		"1..1000000000":                      "operator .. is not supported",
		"let a = 1; a":                       "not supported",
		"$env":                               "neither the query nor the answer",
		"lines[2].n":                         "there is no lines[2]",
		"1 / (amount - 100)":                 "divides by zero",
		"9 ** 9 ** 9":                        "too large",
		"'2024-03-01' < 5":                   "5 is not a date",
		"max(name)":                          `"Al" is not a number`,
		"name * 2":                           `"Al" is not a number`,
		"sum(many, sum(many, sum(many, #)))": "too many steps",
		strings.Repeat("1+", 600) + "1":      "longer than",
	} {
		_, err := compare(t, source, "1")
		assert.ErrorContains(t, err, want, source)
	}
}

func FuzzFormula(f *testing.F) {
	f.Add("round(sum(map(body, # * a), # ** 2), 2) ?? (a > 1 ? 'x' + query.a : body[0])")
	f.Fuzz(func(t *testing.T, source string) {
		if parsed, err := Parse(source); err == nil {
			scope := Scope{Query: map[string][]string{"a": {"2"}}, Body: []any{json.Number("1.5"), json.Number("3")}}
			if want, _, err := parsed.Compare(scope, value.Found{}); err == nil {
				require.NotEmpty(t, value.Show(want))
			}
		}
	})
}
