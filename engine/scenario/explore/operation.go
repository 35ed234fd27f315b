package explore

import (
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/inputs"
	"reprobe/engine/source/routes"
)

// operation is one method of a row, and what has been learnt of using it.
type operation struct {
	row    *row
	method string
	role   role
	// noun is what it lists or makes. It is empty when its path ends in the record that it is about.
	noun   string
	params []param
	draft  *generate.Draft
	// shownBy is the page with its form, and page the one from which it needs a CSRF token.
	shownBy, page *operation
	// linksFollowed counts those that each actor has followed to it.
	linksFollowed map[string]int

	// shownAt is the read that shows what it makes, where its own answer does not, and searches counts the vain looks for one.
	shownAt  *operation
	searches int

	// accepted is the latest request that showed how to use it, and actor who sent that.
	accepted *execute.Exchange
	actor    string
	// last is the answer to the latest try at a valid request.
	last *execute.Exchange
	// settled holds values that were accepted, where the draft has since gone wrong.
	settled *generate.Values
	// before lists what must be done to a new record first.
	before []*operation
	// uses holds the nouns of the records that its accepted request named.
	uses []string
	// hasLearnt says that its complaints have been heeded once, and retry that something has been learnt since.
	hasLearnt, retry bool
	// restarts counts the boots that it has cost, and failures its crashes.
	restarts, failures int
	// slowAnswers counts its latest answers that were slow.
	slowAnswers int
	// gate is what its sender must get through first.
	gate *gate
	// takesKey says that it is sent with the API key.
	takesKey bool

	// account is the one that it logs in to or recovers.
	account *account
	// loginName is the part of an account that its field for a name takes.
	loginName generate.Kind
	// aimsAtOthers says that its path must name an account other than the sender's.
	aimsAtOthers bool
	// basic says that it takes the account in an Authorization header.
	basic bool
	// mail is the text of a mail that it sent.
	mail string
}

// param is a parameter of a path, with the noun of the records that it names.
type param struct {
	inputs.Field
	optional, wildcard bool
	noun               string
	// given is the owner's value, and example a document's.
	given, example string
}

var paramShapes = map[string]inputs.Shape{
	"int": {Type: inputs.Integer}, "float": {Type: inputs.Number}, "bool": {Type: inputs.Boolean},
	"uuid": {Type: inputs.String, Format: "uuid"}, "date": {Type: inputs.String, Format: "date"}, "json": {Type: inputs.String, Format: "json"},
}

func (e *explorer) operationOf(r *row, method string) *operation {
	if i := slices.IndexFunc(r.operations, func(op *operation) bool { return op.method == method }); i >= 0 {
		return r.operations[i]
	}
	op := &operation{
		row:           r,
		method:        method,
		draft:         generate.NewDraft(),
		noun:          lastNoun(r.Path),
		loginName:     generate.Username,
		linksFollowed: map[string]int{},
	}
	documented := e.plan.Documented[routes.Shape(method+" "+r.Path)]
	fromSource := inputs.Merge(e.plan.FromSource(r.Route), readParams(r.Route))
	op.draft.Absorb(documented, true)
	op.draft.Absorb(fromSource, false)

	given := e.givenValues(r)
	for i, p := range r.pathParams() {
		next := param{Field: inputs.Field{Name: p.Name, Shape: paramShapes[p.Type]}, optional: p.Optional, wildcard: p.Wildcard, given: given[p.Name]}
		// By position, since a document may use other names than the code.
		if i < len(documented.Path) {
			if next.Shape = inputs.MergeShapes(documented.Path[i].Shape, next.Shape); len(next.Examples) > 0 {
				next.example = scenario.Text(next.Examples[0])
			}
		}
		if i := slices.IndexFunc(fromSource.Path, func(f inputs.Field) bool { return f.Name == p.Name }); i >= 0 {
			next.Shape = inputs.MergeShapes(next.Shape, fromSource.Path[i].Shape)
		}
		op.params = append(op.params, next)
	}
	r.operations, e.operations = append(r.operations, op), append(e.operations, op)
	if e.nouns != nil {
		e.assignRole(op)
	}
	return op
}

// readParams gives the query and the headers that the reader of routes saw a handler use.
func readParams(route routes.Route) (request inputs.Request) {
	for _, p := range route.Params {
		switch field := (inputs.Field{Name: p.Name, Shape: paramShapes[p.Type]}); p.In {
		case routes.InQuery:
			request.Query = append(request.Query, field)
		case routes.InHeader:
			request.Headers = append(request.Headers, field)
		}
	}
	return request
}

// givenValues holds the owner's values for a route. Those that its path does not take go in the query.
func (e *explorer) givenValues(r *row) map[string]string {
	values := map[string]string{}
	for pattern, params := range e.plan.Config.Params {
		if routes.Shape(routes.Normalize("", pattern)) == routes.Shape(r.Path) {
			for name, value := range params {
				values[name] = value
			}
		}
	}
	return values
}

// isUntried is also true where the record that it was to be tried with had gone.
func (op *operation) isUntried() bool { return op.last == nil || op.last.Unsent != "" }

func (op *operation) takesBody() bool {
	return op.draft.TakesBody() && op.method != "GET" && op.method != "HEAD"
}

// subject is the parameter that names the record which the operation is about, if it has one.
func (op *operation) subject() *param {
	for i, p := range slices.Backward(op.params) {
		if p.noun != "" && p.given == "" {
			return &op.params[i]
		}
	}
	return nil
}

func (op *operation) names(noun string) bool {
	return slices.ContainsFunc(op.params, func(p param) bool { return p.noun == noun })
}

// says reports whether a word of the path, parameters aside, is among these.
func (op *operation) says(words string) bool {
	return scenario.FindWord(parameter.ReplaceAllString(op.row.Path, ""), strings.Fields(words)...) != ""
}

// endsIn does the same for the last part of the path.
func (op *operation) endsIn(words string) bool {
	path := strings.TrimRight(parameter.ReplaceAllString(op.row.Path, ""), "/")
	return scenario.FindWord(path[strings.LastIndex(path, "/")+1:], strings.Fields(words)...) != ""
}

// where lists the operations for which something holds.
func (e *explorer) where(holds func(op *operation) bool) []*operation {
	var found []*operation
	for _, op := range e.operations {
		if holds(op) {
			found = append(found, op)
		}
	}
	return found
}

func (e *explorer) withRole(roles ...role) []*operation {
	return e.where(func(op *operation) bool { return slices.Contains(roles, op.role) })
}

// nearest puts first the operations whose paths begin most like this one's.
func nearest(to *operation, operations []*operation) []*operation {
	operations = slices.Clone(operations)
	slices.SortStableFunc(operations, func(a, b *operation) int { return closeness(to, b) - closeness(to, a) })
	return operations
}

func closeness(a, b *operation) int {
	ours, theirs := strings.Split(routes.Shape(a.row.Path), "/"), strings.Split(routes.Shape(b.row.Path), "/")
	shared := 0
	for shared < min(len(ours), len(theirs)) && ours[shared] == theirs[shared] {
		shared++
	}
	return shared
}

func firstOf[T any](list []T, most int) []T { return list[:min(len(list), most)] }
