package inputs

import (
	"slices"
	"strings"
)

var conversions = map[string]string{
	"parseInt": "int", "BigInt": "int", "int": "int", "parseFloat": "float", "Number": "float", "float": "float", "Decimal": "float",
	"round": "float", "floor": "float", "abs": "float", "UUID": "uuid", "ObjectId": "objectid", "URL": "url", "urlparse": "url",
	"Date": "datetime", "isoparse": "datetime", "parseISO": "datetime", "dayjs": "datetime", "moment": "datetime", "fromisoformat": "datetime",
	"parse_date": "date", "parse_datetime": "datetime", "validate_email": "email", "Boolean": "bool", "bool": "bool",
	"hashSync": "password", "compareSync": "password", "generate_password_hash": "password", "hashpw": "password", "checkpw": "password",
	"String": "", "str": "", "escape": "", "decodeURIComponent": "", "structuredClone": "", "freeze": "", "fromEntries": "", "omit": "",
	"dict": "", "list": "", "set": "", "Set": "", "frozenset": "", "tuple": "", "sorted": "", "resolve": "", "jsonable_encoder": "",
}

// callLibrary answers for the functions of the language and of common libraries.
func (r *reader) callLibrary(callee *outside, c *call) (v value, answered bool) {
	name, first := callee.name, c.arg(0)
	if name == "" || name == "default" {
		name = callee.pkg
	}
	if v, answered = r.callParser(callee, name, c); answered {
		return v, true
	}
	if v, answered = r.callBuiltIn(callee, name, c); answered {
		return v, true
	}
	p, isPlace := first.(*place)
	if kind, converts := conversions[name]; converts && (isPlace || kind == "" && (callee.pkg == "" || fromRequest(first, 0))) {
		if name == "fromisoformat" && callee.owner() != "datetime" {
			kind = callee.owner()
		}
		if isPlace {
			r.hint(p, kinds[kind])
		}
		return first, true
	}
	if !isPlace {
		return nil, false
	}
	switch {
	case name == "isNaN":
		if p.hinted.Format != "" {
			return nil, true
		}
		return holds(r.hint(p, Shape{Type: Number}), Shape{}).not(), true
	case name == "isFinite", name == "isfinite":
		return holds(p, Shape{Type: Number}), true
	case name == "isSafeInteger":
		return holds(p, Shape{Type: Integer}), true
	case name == "isValidObjectId", name == "isValid" && strings.HasPrefix(strings.ToLower(callee.owner()), "objectid"):
		return holds(p, kinds["objectid"]), true
	case name == "isEmpty", name == "isNil":
		return isPresent(p).not(), true
	case name == "parse" && callee.owner() == "Date":
		return r.hint(p, kinds["datetime"]), true
	case name == "strptime":
		return r.hint(p, shapeOfLayout(c.text(1))), true
	case strings.HasPrefix(callee.pkg, "bcrypt") || callee.pkg == "argon2":
		r.hint(p, kinds["password"])
	case name == "pick":
		picked := &object{}
		for _, key := range flatten(listOf(r.plain(&list{c.args[1:]}, 0))) {
			picked.set(textOf(key), r.placeMember(p, textOf(key)))
		}
		return picked, true
	case ruleAffixes.MatchString(name) && strings.HasPrefix(name, "is"):
		var field Field
		field.applyRule(name, listOf(r.plain(&list{c.args[1:]}, 0))...)
		return holds(p, field.Shape), true
	}
	return nil, false
}

var layoutExample = strings.NewReplacer("%Y", "2030", "%y", "30", "%m", "01", "%d", "15", "%H", "10", "%I", "10", "%M", "30", "%S", "00",
	"%f", "000", "%z", "+0000", "%p", "AM", "%b", "Jan", "%B", "January")

// shapeOfLayout gives a date that strptime takes.
func shapeOfLayout(layout string) Shape {
	if layout == "%Y-%m-%d" || layout == "" {
		return kinds["date"]
	}
	return Shape{Type: String, Examples: []any{layoutExample.Replace(layout)}}
}

// callParser follows the body and the query through the code that parses them by hand.
func (r *reader) callParser(callee *outside, name string, c *call) (v value, answered bool) {
	first := c.arg(0)
	isRaw := first == rawBody{} || first == r.body || slices.Contains(itemsOf(first), value(rawBody{}))
	url, _ := first.(*outside)
	switch {
	case (name == "URL" || name == "parse") && url != nil && url.name == requestURL:
		return request{}, true
	case first == request{} && slices.Contains([]string{"json", "text", "buffer", "getRawBody", "raw-body"}, name):
		if name == "json" {
			return r.bodyAs(JSON), true
		}
		return rawBody{}, true
	case first == request{} && name == "matchedData":
		return r.body, true
	case !isRaw:
	case name == "parse" && callee.owner() == "JSON", name == "loads":
		return r.bodyAs(JSON), true
	case name == "URLSearchParams", name == "parse_qs", callee.pkg == "querystring", callee.pkg == "qs":
		return r.bodyAs(Form), true
	case callee.owner() == "Buffer" && first != r.body:
		return rawBody{}, true
	}
	return nil, false
}

func (r *reader) callBuiltIn(callee *outside, name string, c *call) (v value, answered bool) {
	first := c.arg(0)
	p, isPlace := first.(*place)
	o, isObject := first.(*object)
	switch {
	case callee.pkg == "re" && name == "compile", name == "RegExp":
		return pattern(c.text(0)), true
	case callee.pkg == "re":
		return matches(c.arg(1), anchored(c.text(0), name, c)), true
	case callee.pkg != "" && name != "assert":
		return nil, false
	}
	switch name {
	case "Promise":
		promise := &resolver{}
		r.call(first, &call{args: []value{promise}})
		return promise.result, true
	case "len":
		if isPlace && p.parent != nil {
			return lengthOf{p}, true
		}
		return r.member(first, "size"), true
	case "type":
		return r.unary("typeof", first), true
	case "isinstance":
		return r.isInstance(first, c.arg(1)), true
	case "all":
		if callee.owner() == "Promise" {
			return first, true
		}
		return everyOf(itemsOf(first)), true
	case "any":
		return anyOf(itemsOf(first)), true
	case "assert":
		r.insist(testOf(first).ifTrue)
		return nil, true
	case "hasOwn":
		return r.contains(first, c.arg(1)), true
	case "keys", "values", "entries":
		if isObject {
			return entriesOf(o, name), true
		}
	case "getattr":
		return r.member(first, c.text(1)), true
	case "setattr":
		if keys, ok := c.arg(1).(everyKey); ok {
			r.store(r.modelOf(c.node.Argument(0), first), keys.place, false)
		}
		r.assignMember(c.node.Argument(0), first, c.text(1), c.arg(2))
		return nil, true
	case "assign":
		merged := &object{}
		for _, arg := range c.args {
			merged.include(arg)
		}
		r.store(r.modelOf(c.node.Argument(0), first), merged, false)
		return merged, true
	}
	return nil, false
}
