package expect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

const orderFlow = `{ "flow": "an order takes stock", "steps": [
  { "method": "POST", "route": "/products", "send": { "stock": 5 }, "status": 201, "capture": { "product": "id", "stock": "stock" } },
  { "method": "POST", "route": "/orders", "send": { "productId": "{{product}}", "quantity": 2 },
    "json": [{ "path": "productId", "equals": "{{product}}" }, { "path": "quantity", "equalsExpr": "sent.quantity" }] },
  { "route": "/products/:id", "params": { "id": "{{product}}" }, "json": { "path": "stock", "equalsExpr": "stock - 2" } },
  { "as": "other", "route": "/orders?of={{product}}" }
] }`

// play answers a script's steps in turn, as an executor would.
func play(script Script, answers ...Answer) []Answer {
	values := map[string]any{}
	for i, step := range script.Steps[:len(answers)] {
		a := &answers[i]
		a.Script, a.Sent, a.Values = script.Key, step.Fill(values), map[string]any{}
		for name, where := range step.Capture {
			if picked, found := scenario.Pick(scenario.Answer{Body: a.Body}, where); found {
				values[name] = picked
			}
		}
		for name, v := range values {
			a.Values[name] = v
		}
	}
	return answers
}

func playOrder(set *Set, created, stock string) []Answer {
	return play(set.Scripts()[0], answer("/products", 201, created), answer("/orders", 201, `{"productId": 7, "quantity": 2}`),
		answer("/products/7", 200, stock), answer("/orders", 200, `[]`))
}

func TestAFlowIsJudgedUpToItsFirstBrokenStep(t *testing.T) {
	set := declare(t, orderFlow, "")
	assert.Empty(t, set.Requests())
	assert.Equal(t, "/products/{{product}}", set.Scripts()[0].Steps[2].Route)

	held, _ := set.Judge(playOrder(set, `{"id": 7, "stock": 5}`, `{"stock": 3}`), nil)
	assert.Equal(t, [3]int{5, 0, 0}, counts(t, held))
	made, untried := parse(t, orderFlow).Declarations[0].Results(held.Checks)
	assert.Len(t, made, 5)
	assert.Zero(t, untried)

	result, _ := set.Judge(playOrder(set, `{"id": 7, "stock": 5}`, `{"stock": 5}`), nil)
	assert.Equal(t, [3]int{3, 1, 1}, counts(t, result))
	assert.Equal(t, "an order takes stock, step 3, GET /products/{{product}}: stock equalsExpr: expected 3, got 5", result.Checks[3].Message)
	assert.Equal(t, report.CheckBroken, result.Flows[0].State)
	assert.Equal(
		t,
		report.FlowStep{Method: "GET", Request: "/products/7", Status: 200, Got: `{"stock": 5}`, State: "broken"},
		result.Flows[0].Steps[2],
	)

	result, _ = set.Judge(playOrder(set, `{"key": 7, "stock": 5}`, `{"stock": 3}`), nil)
	assert.Equal(t, [3]int{1, 1, 4}, counts(t, result))
	assert.Contains(t, result.Checks[1].Message, "capture product: expected a value at id, but there is none; the answer has key, stock")

	result, _ = set.Judge(nil, nil)
	assert.Equal(t, [3]int{0, 0, 5}, counts(t, result))
	assert.Equal(t, report.CheckUnchecked, result.Flows[0].State)
}

func TestAStepCannotCompareAValueWithItsOwnCapture(t *testing.T) {
	set := declare(t, `{"flow": "f", "steps": [{"route": "/a", "capture": {"n": "total"}, "json": {"path": "total", "equalsExpr": "n"}}]}`, "")
	result, _ := set.Judge(play(set.Scripts()[0], answer("/a", 200, `{"total": 1}`)), nil)
	assert.Equal(t, [3]int{0, 0, 1}, counts(t, result))
}

func TestASingleWriteAndAnAccessRule(t *testing.T) {
	set := declare(t, list(
		`{"method": "POST", "route": "/a", "sendForm": {"n": 2}, "json": {"path": "n", "equalsExpr": "sent.n * 2"}}`,
		`{"route": "DELETE /a/:key", "access": {"user": "allowed", "other": "refused", "anonymous": 401}}`), "")
	access := func(actor string, status int) Answer {
		return Answer{
			Request:  Request{Method: "DELETE", As: actor, Target: "/a/1"},
			Route:    "DELETE /a/:id",
			Status:   status,
			Accepted: status < 400,
			Access:   &Access{},
		}
	}
	result, _ := set.Judge(append(play(set.Scripts()[0], answer("/a", 200, `{"n": 4}`)), access("user", 204), access("other", 204)), nil)
	assert.Equal(t, [3]int{2, 1, 1}, counts(t, result))
	assert.Equal(t, "DELETE /a/:key as other: access: expected it to be refused, got 204", result.Checks[2].Message)
	assert.NoError(t, set.CheckActors(nil))
	assert.ErrorContains(
		t,
		declare(t, `{"as": "admn", "route": "/a", "status": 200}`, "").CheckActors([]string{"admin"}),
		`:1: there is no actor "admn"`,
	)
}

func TestFaultsOfFlows(t *testing.T) {
	steps := func(text string) string { return `{"flow": "f", "steps": [` + text + `]}` }
	for text, want := range map[string]string{
		steps(`{"route": "/a/{{id}}", "capture": {"id": "id"}}`):                    `no earlier step captures "id"`,
		steps(`{"route": "/a", "capture": {"id": "id"}}, {"route": "/{{ id }}"}`):   `write {{id}} without spaces`,
		steps(`{"route": "/a", "json": {"path": "a", "equals": "{{b}}"}}`):          `no earlier step captures "b"`,
		steps(`{"route": "/a/:id"}`):                                                `:id has no value`,
		steps(`{"route": "/a", "send": {}}`):                                        `"send" needs a "method"`,
		steps(`{"route": "POST /a", "send": {}, "sendForm": {}}`):                   `one body`,
		steps(`{"route": "/a", "capture": {"id": "location:/a/.*"}}`):               `put brackets around the part to keep`,
		steps(`{"route": "/a", "query": {"n": [1, 2]}}`):                            `a step is one request`,
		steps(`{"route": "POST /a", "payload": {}}`):                                `the nearest known key is "send"`,
		`{"name": "f", "steps": [{"route": "/a"}]}`:                                 `the nearest known key is "flow"`,
		`{"flow": "f", "as": "other", "steps": [{"route": "/a"}]}`:                  `"as" belongs in one of the flow's "steps"`,
		`{"route": "DELETE /a/{{id}}", "status": 204}`:                              `no earlier step captures "id"`,
		`{"route": "/a", "access": {"other": "no"}}`:                                `must be "allowed", "refused" or a status`,
		"[" + steps(`{"route": "/a"}`) + ",\n" + steps(`{"route": "/other"}`) + "]": `:2: the flow on line 1 is also named "f"`,
	} {
		_, err := Parse("f", []byte(text))
		assert.ErrorContains(t, err, want, text)
		assert.Len(t, Faults(err), 1, text)
	}
}

func TestEveryFaultIsNamed(t *testing.T) {
	_, err := Parse(
		"f",
		[]byte("[{\"route\": \"/a\", \"stats\": 200,\n\"json\": [{\"equal\": 1},\n{\"type\": \"int\"}]},\n{\"route\": \"b\", \"status\": 200}]"),
	)
	var lines []int
	for _, fault := range Faults(err) {
		lines = append(lines, fault.Line)
	}
	assert.Equal(t, []int{1, 2, 3, 4}, lines)
}

func TestContradictions(t *testing.T) {
	for checks, contradict := range map[string]bool{
		`"equals": 1|"equals": 2`: true, `"equals": 1|"equals": 1.0`: false, `"equals": 1|"min": 2`: true, `"oneOf": [1, 3]|"min": 2`: false,
		`"min": 5|"max": 4`: true, `"min": 5|"max": 5`: false, `"absent": true|"type": "string"`: true,
		`"type": "string"|"type": "number"`: true, `"type": "integer"|"type": "number"`: false, `"equals": 1|"equalsExpr": "n"`: false,
	} {
		first, second, _ := strings.Cut(checks, "|")
		file := parse(t, list(`{"route": "/a", "json": {"path": "n", `+first+`}}`, `{"route": "/a", "json": {"path": "n", `+second+`}}`))
		assert.Equal(t, contradict, len(file.Contradictions()) == 1, checks)
	}
	assert.Len(t, parse(t, list(status("/a", 200), status("/a", 404), status("/a?b=1", 201))).Contradictions(), 1)
}

func TestAFlowSheetIsTriedOnTheAnswersThatStillFit(t *testing.T) {
	set, flow := declare(t, orderFlow, ""), parse(t, orderFlow).Declarations[0]
	recorded := set.Record(playOrder(set, `{"id": 7, "stock": 5}`, `{"stock": 5}`), nil)[0].Answers
	sheet := flow.FlowSheet()
	again, err := sheet.Declaration(recorded)
	require.NoError(t, err)
	assert.Equal(t, flow.Scenario(), again.Scenario())
	assert.Equal(t, flow.fixedIDs(), again.fixedIDs())
	assert.Equal(t, []Trial{{State: "broken", Message: "stock equalsExpr: expected 3, got 5"}}, sheet.Try(recorded)[2].Trials)

	sheet.Steps[1].Body = `{"quantity": 1}`
	trials := sheet.Try(recorded)
	assert.NotNil(t, trials[0].Answer)
	assert.Nil(t, trials[2].Answer, "it was an answer to other steps")
}

func TestACrashesStepsAsAFlow(t *testing.T) {
	steps := scenario.Scenario{
		{As: "user", Method: "POST", Route: "/a", Send: map[string]any{"n": json.Number("1")}, Capture: map[string]string{"a": "id"}},
		{Method: "DELETE", Route: "/a/{{a}}?x=%zz"},
	}
	flow, err := FlowOf("no crash", "why", steps)
	require.NoError(t, err)
	assert.Equal(t, steps.Key(), flow.Scenario().Key())
	assert.Equal(t, "2xx, 3xx, 4xx", flow.FlowSheet().Steps[1].Rows[0].Operand)
}

func TestADraftedFlowRelatesANumberToWhatWasSent(t *testing.T) {
	l := Lifecycle{Route: "POST /stops", Noun: "stop", Stages: []Stage{Creates}, Steps: scenario.Scenario{
		{Method: "POST", Route: "/stops", Send: map[string]any{"nights": 2, "place": "Oslo"}},
	}}
	answers := play(Script{Steps: l.Steps}, answer("/stops", 201, `{"data": {"id": 9, "nights": 2, "place": "OSLO"}}`))
	draft, ok := DraftFlow(l, [][]Answer{answers}, nil)
	require.True(t, ok)
	assert.Equal(t, []Row{{"status", "", "equals", "201"}, {"json", "data.nights", "equalsExpr", "sent.nights"}},
		parse(t, draft.Declaration).Declarations[0].FlowSheet().Steps[0].Rows)
}
