package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/reply"
	"reprobe/engine/source/syntax"
)

var complaints = map[need]string{
	needsValue: "is required", needsScalar: "must be a single value", needsObject: "must be an object", needsList: "must be a list",
	needsNumber: "must be a number", needsText: "must be a string", needsDate: "must be a date",
}

// guardField refuses the request, before anything is written, when a field does not meet a demand.
// With optional it lets the field's absence pass.
func guardField(c *crashContext, p *edit.Patch, d demand, optional bool) bool {
	site := outsideIterators(d.use)
	if !reply.CanAnswer(c.Tracer, site) {
		site = code.First(answeringSite(c, site), site)
	}
	for _, statement := range placesBefore(c, site) {
		conditions, known := conditionsOf(site, statement)
		test := unfitTest(c, d, statement, optional)
		if !known || test == "" {
			continue
		}
		style := edit.StyleOf(statement)
		if or := style.ByLanguage(" || ", " or "); len(conditions) > 0 && strings.Contains(test, or) {
			test = "(" + test + ")"
		}
		w := c.writer(p)
		lines := w.Refuse(statement, reply.Refusal{Status: w.InvalidStatus(statement), Message: d.name() + " " + complaints[d.need]})
		if !reply.CanAnswer(c.Tracer, statement) {
			honourStatus(c, p)
		}
		p.Before(statement, style.If(strings.Join(append(conditions, test), style.ByLanguage(" && ", " and ")), lines...)...)
		return len(lines) > 0
	}
	return false
}

// guardParser refuses the request when int(), UUID() or their like fails on a field.
func guardParser(c *crashContext, p *edit.Patch, d demand, alone bool) bool {
	at := outsideIterators(d.parser)
	class, style := "(KeyError, TypeError, ValueError)", edit.StyleOf(at)
	switch {
	case !d.use.Is("subscript") && !code.Named(d.parser, "Decimal", "UUID"):
		class = "(TypeError, ValueError)"
	case code.Named(d.parser, "UUID"):
		class = "(AttributeError, " + class[1:]
	case code.Named(d.parser, "Decimal"):
		class = "(ArithmeticError, " + class[1:]
	}
	// Around the whole statement, the catch would take the errors of other fields too.
	alone = alone && all(slices.Collect(code.Statement(at).Find("subscript")), d.parser.Contains)
	refusal := reply.Refusal{Status: c.writer(p).InvalidStatus(at), Message: d.name() + " " + expectations[code.Name(d.parser)]}
	for _, statement := range placesBefore(c, at) {
		conditions, known := conditionsOf(at, statement)
		if alone && statement == code.Statement(at) || !known || !code.VisibleAt(d.parser, statement) {
			continue
		}
		refuse := c.writer(p).Refuse(statement, refusal)
		lines := slices.Concat([]string{"try {", "\t" + d.parser.Text() + style.Semicolon, "} catch {"}, edit.Nested(refuse), []string{"}"})
		if style.Python {
			lines = append([]string{"try:", "\t" + d.parser.Text(), "except " + class + ":"}, edit.Nested(refuse)...)
		}
		if len(conditions) > 0 {
			lines = style.If(strings.Join(conditions, style.ByLanguage(" && ", " and ")), lines...)
		}
		p.Before(statement, lines...)
		return len(refuse) > 0
	}
	return catchAround(c, p, d.parser, class, refusal, d.path[len(d.path)-1])
}

// placesBefore lists the statements ahead of which a check for a place can stand, from
// the first that changes data to the place's own. All are in the place's function.
func placesBefore(c *crashContext, site node) []node {
	own := code.Statement(site)
	places, best := []node{own}, 0
	for n := own; n.Exists() && n.Function() == own.Function(); n = code.Statement(n.Parent()) {
		if n != own && !n.IsFunction() {
			if places = append(places, n); n.Is(code.Loops...) {
				best = len(places) - 1
			}
		}
		for before := code.Previous(n); before.Exists() && n.Parent().Is(syntax.Blocks...); before = code.Previous(before) {
			if places = append(places, before); changesData(c, before, 2) {
				best = len(places) - 1
			}
		}
		if n.Parent().Parent() == own.Function() || n.Parent() == own.Function() {
			break
		}
	}
	places = places[:best+1]
	slices.Reverse(places)
	return places
}

var (
	writingCalls = strings.Fields(
		"push unshift splice set add append extend insert insertOne insertMany insert_one create createMany bulkCreate save " +
			"update updateOne updateMany update_one upsert findByIdAndUpdate findOneAndUpdate findByIdAndDelete findOneAndDelete increment decrement " +
			"delete del deleteOne deleteMany delete_one destroy remove pop commit flush run writeFile writeFileSync get_or_create update_or_create bulk_create",
	)
	writingSQL = regexp.MustCompile(`(?i)\b(insert\s+into|update\s+\S+\s+set|delete\s+from)\b`)
)

// changesData says whether some code may write to a record, a store or a counter.
func changesData(c *crashContext, n node, budget int) bool {
	for part := range n.Find(slices.Concat(code.Calls, code.Assignments, []string{"augmented_assignment", "augmented_assignment_expression", "update_expression"})...) {
		switch target := code.First(part.Field("left"), part.Field("argument")); {
		case part.IsCall():
			if isWrite(part) && part.ChainRoot().Text() != reply.Response(part).Text() || budget > 0 && changesData(c, c.Callee(part), budget-1) {
				return true
			}
		case target.Is(code.Accesses...) && !code.Named(target.ChainRoot(), "req", "request", "res", "ctx", "g"),
			code.IsVariable(target) && target.Declaration().Name.Function() != part.Function():
			return true
		}
	}
	return false
}

func isWrite(call node) bool {
	return code.Named(call, writingCalls...) && code.Receiver(call).Exists() || writingSQL.MatchString(call.Argument(0).Text())
}

// conditionsOf spells what must hold for a place to be reached from just before a statement, if that can be asked there.
func conditionsOf(site, statement node) (conditions []string, known bool) {
	style := edit.StyleOf(site)
	for n := site; n.Exists() && !n.IsFunction() && (!n.Contains(statement) || n == statement); n = n.Parent() {
		parent, holds := n.Parent(), true
		var test node
		switch operator := code.Operator(parent); {
		case n == statement || parent.Contains(statement) && parent != statement:
		case parent.Is("if_statement") || parent.Is(code.Choices...):
			test, holds = code.Condition(parent), n.FieldName() == "consequence" || parent.Is("conditional_expression") && n == parent.Child(0)
		case parent.Is("elif_clause", "switch_case", "switch_default", "catch_clause", "except_clause"):
			return nil, false
		case n.FieldName() == "right" && slices.Contains([]string{"&&", "and", "||", "or"}, operator):
			test, holds = parent.Field("left"), operator == "&&" || operator == "and"
		}
		if !test.Exists() || test == n {
			continue
		}
		if test = test.Unwrap(); !code.IsPlain(test) && !isPureTest(test) || !code.VisibleAt(test, statement) {
			return nil, false
		}
		text := test.Text()
		switch negated := test.Is("not_operator") || code.Operator(test) == "!"; {
		case !holds && negated:
			text = code.Grouped(test.Child(0))
		case !holds:
			text = style.Not(code.Grouped(test))
		case test.IsFallback():
			text = code.Grouped(test)
		}
		conditions = append([]string{text}, conditions...)
	}
	return conditions, true
}

func isPureTest(test node) bool {
	return !strings.Contains(test.Text(), "\n") && all(slices.Collect(test.Find(code.Calls...)), func(call node) bool {
		return code.IsPlain(call) || code.Named(call, "isinstance", "isArray", "isInteger", "includes", "has", "hasOwn")
	})
}
