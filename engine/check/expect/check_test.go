package expect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const basket = `{"id": 9007199254740993, "total": 13.5, "owner": "Zoë", "coupon": null, "none": [], "a.b": 1, "x-y": {"0": true},
	"items": [{"sku": "A-1", "price": 3, "qty": 2, "sum": 6}, {"sku": "B-2", "price": 7.5, "qty": 1, "sum": 8}]}`

func assertOutcome(t *testing.T, members string, a Answer, want string) {
	t.Helper()
	result, _ := declare(t, `{"route": "/basket", `+members+`}`, "").Judge([]Answer{a}, nil)
	require.Len(t, result.Checks, 1, members)
	check := result.Checks[0]
	assert.Contains(t, string(check.State)+": "+strings.TrimPrefix(check.Message, "/basket: "), want, members)
}

func TestJSONChecks(t *testing.T) {
	for check, want := range map[string]string{
		`"path": "total", "equals": 13.50`:                                 "held",
		`"path": "total", "equals": "13.5"`:                                `broken: total equals: expected "13.5", got 13.5`,
		`"path": "id", "equals": 9007199254740993`:                         "held",
		`"path": "id", "equals": 9007199254740992`:                         "broken",
		`"path": "id", "equalsExpr": "9007199254740992"`:                   "broken",
		`"path": "coupon", "equals": null`:                                 "held",
		`"path": "gift", "equals": null`:                                   "broken: gift equals: expected null, but it is absent; the answer has a.b, coupon, id,",
		`"path": "items.sku", "exists": true`:                              "but it is absent; items is a list of 2",
		`"path": "coupon.code", "exists": true`:                            "but it is absent; coupon is null",
		`"path": "owner", "schema": {"type": "string", "format": "email"}`: `broken: owner schema: expected the format email, got "Zoë"`,
		`"path": "owner", "schema": {"format": "date"}`:                    "broken",
		`"path": "gift", "notEquals": 1`:                                   "broken",
		`"path": "total", "notEquals": 0`:                                  "held",
		`"path": "total", "notEquals": 13.5`:                               "broken: total notEquals: expected anything but 13.5",
		`"path": "coupon", "exists": true`:                                 "held",
		`"path": "gift", "exists": false`:                                  "held",
		`"path": "items[*].cost", "absent": true`:                          "held",
		`"path": "none[*]", "absent": true`:                                "held",
		`"path": "none[*].cost", "absent": true`:                           "unchecked",
		`"path": "lines[*].cost", "absent": true`:                          "unchecked: lines[*].cost absent: there is no item, so there was nothing to check; the answer has a.b,",
		`"path": "total", "max": 10, "note": "small baskets only"`:         "broken: total max: expected at most 10, got 13.5 (small baskets only)",
		`"path": "coupon", "absent": true`:                                 "broken: coupon absent: expected it to be absent, got null",
		`"path": "total", "type": "integer"`:                               "broken: total type: expected integer, got 13.5",
		`"path": "coupon", "type": ["string", null]`:                       "held",
		`"path": "owner", "oneOf": ["Al", "Zoë"]`:                          "held",
		`"path": "owner", "oneOf": ["Al"]`:                                 "broken",
		`"path": "owner", "contains": "oë"`:                                "held",
		`"path": "items", "contains": {"sku": "B-2"}`:                      "held",
		`"path": "items", "contains": {"sku": "B-2", "qty": 2}`:            "broken",
		`"path": "total", "notContains": "x"`:                              "broken",
		`"path": "owner", "notContains": "x"`:                              "held",
		`"path": "owner", "length": 3`:                                     "held",
		`"path": "items", "length": {"min": 1, "max": 1}`:                  "broken: items length: expected at most 1, got 2",
		`"path": "total", "length": 4`:                                     "broken",
		`"path": "items[*].sku", "matches": "^[A-Z]-\\d$"`:                 "held",
		`"path": "items[*].sku", "matches": "^(?!B)"`:                      "broken: items[1].sku matches",
		`"path": "total", "matches": ".*"`:                                 "broken",
		`"path": "total", "min": "13.5", "max": 13.5`:                      "held",
		`"path": "total", "min": 0, "lessThan": 13.5`:                      "broken: total lessThan: expected less than 13.5",
		`"path": "owner", "greaterThan": 0`:                                `broken: owner greaterThan: expected more than 0, got the text "Zoë"`,
		`"path": "items.1.sku", "equals": "B-2"`:                           "held",
		`"path": "items[-1].sku", "equals": "B-2"`:                         "held",
		`"path": "['a.b']", "equals": 1`:                                   "held",
		`"path": "$.x-y.0", "equals": true`:                                "held",
		`"path": "$.items[?(@.price > 5)].qty", "equals": 1`:               "held",
		`"path": "$.items[?(@.price > 50)].qty", "equals": 1`:              "broken",
		`"path": "items", "every": {"path": "qty", "min": 1}`:              "held",
		`"path": "items", "every": {"path": "tax", "min": 0}`:              "broken: items[0].tax min",
		`"path": "none", "every": {"type": "string"}`:                      "unchecked: none every: the list is empty",
		`"path": "owner", "every": {"type": "string"}`:                     "broken",
		`"path": "total", "equalsExpr": "subtotal"`:                        "unchecked: total equalsExpr: subtotal is in neither",
		`"schema": {"required": ["id"]}`:                                   "held",
		`"schema": {"properties": {"total": {"type": "string"}}}`:          "broken: the answer schema: total: expected string, got 13.5",

		`"path": "total", "equalsExpr": "sum(items, .price * .qty)"`:             "held",
		`"path": "items", "every": {"path": "sum", "equalsExpr": "price * qty"}`: "broken: items[1].sum equalsExpr: expected 7.5, got 8",
	} {
		assertOutcome(t, `"json": [{`+check+`}]`, answer("/basket", 200, basket), want)
	}
}

func TestStatusHeaderAndBodyChecks(t *testing.T) {
	page := answer("/basket", 200, "Your basket\n").as("Text/Plain; charset=utf-8")
	for members, want := range map[string]string{
		`"status": "200"`:        "held",
		`"status": "2XX"`:        "held",
		`"status": [201, "4xx"]`: "broken: status: expected 201 or 4xx, got 200",
		`"body": "Your basket"`:  "held",

		`"body": {"contains": "cart"}`:                      `broken: body contains: expected it to contain "cart", got "Your basket"`,
		`"responseHeaders": {"Content-Type": "text/plain"}`: "held",
		`"responseHeaders": {"content-type": "text/html"}`:  "broken: header content-type equals",
		`"responseHeaders": {"ETag": {"exists": true}}`:     "broken",
		`"responseHeaders": {"Server": {"absent": true}}`:   "held",
		`"json": {"path": "error", "absent": true}`:         "broken: error absent: expected JSON",
	} {
		assertOutcome(t, members, page, want)
	}
}

func TestAnAnswerCutShortProvesOnlyWhatItHolds(t *testing.T) {
	cut := answer("/basket", 200, `{"items": [1, 2`)
	cut.Truncated = true
	assertOutcome(t, `"body": {"contains": "items"}`, cut, "held")
	assertOutcome(t, `"body": {"contains": "total"}`, cut, "unchecked")
	assertOutcome(t, `"body": {"notContains": "total"}`, cut, "unchecked")
	assertOutcome(t, `"json": {"path": "total", "absent": true}`, cut, "unchecked")
}

func TestAnExpressionNeverComparesAValueWithItself(t *testing.T) {
	const body = `{"id": 8, "total": 1.5, "user": {"id": 2}, "lines": [{"shop": 1, "total": 1}]}`
	const itself = "it compares the value with itself"
	for check, want := range map[string]string{
		`"path": "id", "equalsExpr": "id"`:                                   "expected 7, got 8",
		`"path": "id", "equalsExpr": "id + 0"`:                               "expected 7, got 8",
		`"path": "lines", "every": {"path": "shop", "equalsExpr": "shop"}`:   "expected 3, got 1",
		`"path": "total", "equalsExpr": "total"`:                             itself,
		`"path": "total", "equalsExpr": "number(body.total) ?? 1"`:           itself,
		`"path": "user.id", "equalsExpr": "user.id"`:                         itself,
		`"path": "lines[0].total", "equalsExpr": "lines[0].total"`:           itself,
		`"path": "lines", "every": {"path": "total", "equalsExpr": "total"}`: itself,
		`"path": "total", "equalsExpr": "round(total, 2)"`:                   "equalsExpr: got 1.5",
		`"path": "user.id", "equalsExpr": "id / 4"`:                          "equalsExpr: got 2",
	} {
		set := declare(t, `{"route": "/orders/:id", "params": {"id": 7}, "query": {"shop": 3}, "json": [{`+check+`}]}`, "")
		result, _ := set.Judge([]Answer{answer("/orders/7?shop=3", 200, body)}, nil)
		assert.Contains(t, result.Checks[0].Message, want, check)
		assert.Equal(t, want == itself, result.Unchecked == 1, check)
	}
}

func TestARedirectSaysWhereItLeads(t *testing.T) {
	moved := answer("/basket", 307, "")
	moved.Header.Set("Location", "http://127.0.0.1:4000/basket/?key=1")
	assertOutcome(t, `"status": 200`, moved, "broken: status: expected 200, got 307, with a redirect to /basket/")
	assertOutcome(t, `"body": "x"`, moved.unreached("no route took it"), "unchecked: body equals: no route took it, with a redirect to /basket/")
}
