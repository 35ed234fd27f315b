package verify

import (
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/scenario/generate"
)

// flaw is how one value of a request differs from a valid one.
type flaw int

const (
	absent flaw = iota + 1
	// malformed is wrong for nearly any app: another type, a blank, a negative or huge number, an id of nothing.
	malformed
	// borderline is right for some: zero, a fraction, an empty list.
	borderline
	// unusualText has punctuation or letters outside ASCII.
	unusualText
)

type defect struct {
	field, value string
	flaw         flaw
}

const wholeBody = "body"

// fieldsOf gives each value of a request by its place, such as "query.page" or "body.lines.0.sku".
func fieldsOf(step scenario.Step) map[string]any {
	fields := map[string]any{}
	var add func(place string, value any)
	add = func(place string, value any) {
		switch fields[place] = value; value := value.(type) {
		case map[string]any:
			for name, member := range value {
				add(place+"."+name, member)
			}
		case []any:
			if len(value) > 0 {
				add(place+".0", value[0])
			}
		}
	}
	path, query, _ := strings.Cut(step.Route, "?")
	for i, segment := range strings.Split(path, "/")[1:] {
		text, _ := url.PathUnescape(segment) // One that is broken counts as blank.
		add(fmt.Sprint("path.", i), text)
	}
	values, _ := url.ParseQuery(query) // The pairs that parse are enough.
	for name, texts := range values {
		if add("query."+name, texts[0]); len(texts) > 1 {
			add("query."+name, []any{texts[0], texts[1]})
		}
	}
	for name, text := range step.Headers {
		add("header."+name, text)
	}
	switch {
	case step.SendText != "":
		add(wholeBody, step.SendText)
	case step.Send != nil:
		body, _ := scenario.ParseJSON([]byte(scenario.Text([]any{step.Send})))
		add(wholeBody, body.([]any)[0])
	case len(step.SendForm)+len(step.SendFiles) > 0:
		add(wholeBody, step.SendForm)
		for name, file := range step.SendFiles {
			add(wholeBody+"."+name, strings.ToValidUTF8(string(file.Content), ""))
		}
	}
	return fields
}

// defectsOf lists what is wrong with a step, beside a valid request to its route. Another valid value is no defect.
func defectsOf(step, valid scenario.Step) []defect {
	var defects []defect
	sent, wanted := fieldsOf(step), fieldsOf(valid)
	members, _ := wanted[wholeBody].(map[string]any)
	for field := range wanted {
		holder, inObject := sent[field[:max(strings.LastIndex(field, "."), 0)]].(map[string]any)
		// A body with nothing in it is one defect, and says nothing of which fields are optional.
		isTopmost := !strings.HasPrefix(field, wholeBody+".") || inObject && (len(holder) > 0 || len(members) == 1)
		if _, has := sent[field]; !has && isTopmost && !strings.HasPrefix(field, "path.") {
			defects = append(defects, defect{field: field, flaw: absent})
		}
	}
	for field, value := range sent {
		if kind := flawOf(field, value, wanted[field]); kind != 0 && step.Intent.Varied {
			defects = append(defects, defect{field, scenario.Text(value), kind})
		}
	}
	return defects
}

var (
	namesNothing = regexp.MustCompile(`^(9{6,}|0{24}|` + generate.UnknownUUID + `|nobody@example\.com|\d{4}-13-45)$`)
	plainText    = regexp.MustCompile(`^[ -~]*$`)
)

func flawOf(field string, value, valid any) flaw {
	text := scenario.Text(value)
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil
	_, isText := value.(string)
	_, isList := value.([]any)
	switch {
	case valid != nil && reflect.DeepEqual(value, valid), isText && strings.Contains(text, "{{"):
		return 0
	case value == nil, valid != nil && reflect.TypeOf(value) != reflect.TypeOf(valid), isList && strings.HasPrefix(field, "query."):
		return malformed
	case isText && (strings.TrimSpace(text) == "" || len(text) > 1000 || text == generate.Malformed || strings.HasSuffix(text, " "+generate.Malformed) || strings.HasSuffix(text, "="+generate.Malformed)):
		return malformed
	case namesNothing.MatchString(text), isNumber && (number < 0 || number >= 3e9), text == "{}" && field == wholeBody:
		return malformed
	case isNumber && (number == 0 || text == "1.5"), text == "[]", text == "{}":
		return borderline
	case isText && (text == generate.Punctuated || !plainText.MatchString(text)):
		return unusualText
	}
	return 0
}
