package generate

import (
	"maps"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/page"
)

// Complaint is one thing that an app found wrong with a request.
type Complaint struct {
	// Path names the field, where the answer says which in so many words: "body", "user", "email".
	Path []string
	Text string
}

func (c Complaint) String() string {
	if len(c.Path) == 0 {
		return c.Text
	}
	return strings.Join(c.Path, ".") + ": " + c.Text
}

const maxComplaints = 40

// Complaints reads a refusal, in any of the usual forms of JSON, as a page or as plain text.
func Complaints(body []byte, isHTML bool) []Complaint {
	var found []Complaint
	if document, isJSON := scenario.ParseJSON(body); isJSON {
		found = complaintsIn(document, nil, 0)
	} else if isHTML {
		for _, e := range page.Parse(body).Errors {
			found = append(found, Complaint{Path: strings.Fields(e.Field), Text: e.Text})
		}
		if text := page.Text(body); len(found) == 0 && len(text) < 400 {
			found = []Complaint{{Text: text}}
		}
	} else {
		found = []Complaint{{Text: prose.Line(string(body), 1000)}}
	}
	found = slices.DeleteFunc(found, func(c Complaint) bool { return strings.TrimSpace(c.Text) == "" })
	return found[:min(len(found), maxComplaints)]
}

var (
	textKeys = []string{"message", "msg", "detail", "reason", "description", "error"}
	pathKeys = []string{"loc", "path", "param", "field", "property", "instancePath", "dataPath", "pointer", "attribute"}
	// wrapperKeys hold complaints, and name no field.
	wrapperKeys = strings.Fields(`error errors err message messages msg detail details issues data validation fieldErrors formErrors _errors
		non_field_errors __all__ _schema constraints children result reason json`)
	noiseKeys = strings.Fields(`stack trace traceback timestamp statusCode status_code success ok`)
	// metaKeys may be fields of the request, but beside a message they are the error's own.
	metaKeys = strings.Fields(`status code type name title path url method requestId input value instance`)
)

func complaintsIn(value any, path []string, depth int) []Complaint {
	if depth > 8 {
		return nil
	}
	var found []Complaint
	switch value := value.(type) {
	case string:
		// Some apps put a validator's JSON into a string.
		if inner, isJSON := scenario.ParseJSON([]byte(value)); isJSON && strings.ContainsAny(value, "{[") {
			return complaintsIn(inner, path, depth+1)
		}
		found = []Complaint{{Path: path, Text: prose.Line(value, 1000)}}
	case []any:
		for _, item := range value {
			found = append(found, complaintsIn(item, path, depth+1)...)
		}
	case map[string]any:
		if one, isOne := complaintOf(value, path, depth); isOne {
			return []Complaint{one}
		}
		hasText := slices.ContainsFunc(slices.Concat(textKeys, wrapperKeys), func(key string) bool { return value[key] != nil })
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case slices.Contains(noiseKeys, key), hasText && slices.Contains(metaKeys, key):
			case slices.Contains(wrapperKeys, key):
				found = append(found, complaintsIn(value[key], path, depth+1)...)
			default:
				found = append(found, complaintsIn(value[key], append(slices.Clip(path), key), depth+1)...)
			}
		}
	}
	return found
}

// complaintOf reads an object that has both a message and the path of a field.
func complaintOf(object map[string]any, outer []string, depth int) (Complaint, bool) {
	var c Complaint
	for _, key := range pathKeys {
		switch path := object[key].(type) {
		case []any:
			for _, part := range path {
				c.Path = append(c.Path, scenario.Text(part))
			}
		case string:
			// At the top, a path is the request's own.
			if depth > 0 || key != "path" {
				c.Path = strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("./[]#", r) })
			}
		}
		if len(c.Path) > 0 {
			break
		}
	}
	for _, key := range textKeys {
		if text, isText := object[key].(string); isText && c.Text == "" {
			c.Text = prose.Line(text, 1000)
		}
	}
	if constraints, nested := object["constraints"].(map[string]any); nested {
		for _, key := range slices.Sorted(maps.Keys(constraints)) {
			c.Text += " " + scenario.Text(constraints[key])
		}
	}
	if expected, says := object["expected"].(string); says {
		c.Text += " (expected " + expected + ")"
	}
	if len(outer) > 0 && len(c.Path) > 0 && outer[len(outer)-1] != c.Path[len(c.Path)-1] {
		c.Path = slices.Concat(outer, c.Path)
	}
	return c, len(c.Path) > 0 && c.Text != ""
}
