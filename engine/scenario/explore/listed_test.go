package explore

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"reprobe/engine/scenario"
)

func TestIDsComeFromLists(t *testing.T) {
	for _, c := range []struct {
		body, parameter string
		want            []string
	}{
		{`[{"id": 9007199254740993}]`, "id", []string{"9007199254740993"}},
		{`{"meta": {"page": 1}, "data": {"items": [{"_id": "a"}]}}`, "orderId", []string{"a"}},
		{`{"posts": [{"id": 1, "slug": "first"}]}`, "slug", []string{"first"}},
		{`[{"book_id": 4, "title": "x"}]`, "id", []string{"4"}},
		{`[{"bookingid": 4}]`, "id", []string{"4"}},
		{`[{"paid": 40, "title": "x"}]`, "id", nil},
		{`["kettle", ".."]`, "name", []string{"kettle"}},
		{`{"bun": {"cents": 1}, "rye": {"cents": 2}}`, "key", []string{"bun", "rye"}},
		{`{"id": 1, "title": "not a list"}`, "id", nil},
		{`[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5},{"id":6},{"id":7,"odd":null}]`, "id", []string{"1", "2", "3", "4", "5", "7"}},
		{`[{"id":1,"a":{"b":"x"}},{"id":2,"a":{"b":"x"}},{"id":3,"a":{"b":"x"}},{"id":4,"a":{"b":"x"}},{"id":5,"a":{"b":"x"}},` +
			`{"id":6,"a":{"b":"x"}},{"id":7,"a":{"b":null}},{"id":8,"a":{"b":"y"}}]`, "id", []string{"1", "2", "3", "4", "5", "7", "8"}},
	} {
		var got []string
		document, _ := scenario.ParseJSON([]byte(c.body))
		items, _ := listIn(document, "", "", 0)
		for _, chosen := range distinct(items) {
			id := chosen.value
			if fields, isRecord := id.(map[string]any); isRecord {
				id = fields[keyField(fields, c.parameter, "")]
			}
			if isKey(id) {
				got = append(got, scenario.Text(id))
			}
		}
		assert.Equal(t, c.want, got, c.body)
	}
}
