package expect

import (
	"maps"
	"slices"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// otherNames are what other tools call a key. By spelling alone, "url" is nearest to "query".
var otherNames = map[string][]string{
	"route":       {"url", "uri", "path", "endpoint", "request", "get"},
	"method":      {"verb"},
	"as":          {"actor", "user", "role", "who"},
	"send":        {"data", "payload", "requestbody", "sendjson"},
	"sendForm":    {"form", "formdata"},
	"capture":     {"save", "extract", "store", "set"},
	"steps":       {"requests"},
	"flow":        {"scenario"},
	"query":       {"qs", "args", "search", "queryparams"},
	"status":      {"code"},
	"json":        {"expect", "expected", "response", "checks", "assert", "assertions"},
	"note":        {"name", "title", "description", "comment"},
	"path":        {"field", "key", "property", "name"},
	"equals":      {"value", "expect", "expected", "eq", "is", "tobe", "const"},
	"notEquals":   {"ne", "neq", "not"},
	"equalsExpr":  {"expr", "expression", "formula"},
	"oneOf":       {"in", "enum"},
	"contains":    {"includes", "has"},
	"matches":     {"regex", "regexp", "pattern"},
	"length":      {"count", "size"},
	"min":         {"gte", "ge", "atleast"},
	"max":         {"lte", "le", "atmost"},
	"greaterThan": {"gt"},
	"lessThan":    {"lt"},
	"exists":      {"required", "present"},
	"every":       {"each", "all", "items"},
}

// meant gives the known key that key is another name for, or "".
func meant(key string, fields textfile.Fields) string {
	key = strings.ToLower(strings.ReplaceAll(key, "_", ""))
	if fields["flow"] != nil && (key == "name" || key == "title") {
		return "flow"
	}
	// Backwards, so that in a check "name" is the path and not the note.
	for _, known := range slices.Backward(slices.Sorted(maps.Keys(fields))) {
		if slices.Contains(otherNames[known], key) {
			return known
		}
	}
	return ""
}

const unknownKey = "unknown key %q; the nearest known key is %q"

// refuseBareFields knows a piece of the answer that was pasted in place of a check.
func (p *parser) refuseBareFields(n *node, fields textfile.Fields) (refused bool) {
	known := func(member *node) bool { return fields[member.Key] != nil || meant(member.Key, fields) != "" }
	if n.Kind == textfile.Object && len(n.Items) > 0 && !slices.ContainsFunc(n.Items, known) {
		first := n.Items[0]
		p.Failf(first, unknownKey+`. A field of the answer is checked like "json": [{ "path": "total", "equals": 108 }]`,
			first.Key, textfile.Nearest(first.Key, slices.Collect(maps.Keys(fields))))
		return true
	}
	return false
}

var schemaKeywords = slices.Concat(value.NestedKeywords, value.ByNameKeywords, value.PlainKeywords, strings.Fields(`format id
	definitions dependencies title description default example examples deprecated readOnly writeOnly nullable
	discriminator xml externalDocs contentEncoding contentMediaType contentSchema`))

// refuseUnknownKeywords is stricter than JSON Schema, which passes over a misspelt "required" or format and so lets anything hold.
func (p *parser) refuseUnknownKeywords(schema *node) {
	if schema.Kind != textfile.Object {
		return
	}
	for _, member := range schema.Items {
		var inner []*node
		switch key := member.Key; {
		case slices.Contains(value.NestedKeywords, key):
			inner = textfile.Each(member)
		case slices.Contains(value.ByNameKeywords, key), key == "$defs", key == "definitions":
			inner = member.Items
		case key == "format" && !slices.Contains(value.Formats, member.Text):
			p.Failf(
				member,
				"the format %q would not be checked; the nearest one that is checked is %q",
				member.Text,
				textfile.Nearest(member.Text, value.Formats),
			)
		case !slices.Contains(schemaKeywords, key) && !strings.HasPrefix(key, "$") && !strings.HasPrefix(key, "x-"):
			p.Failf(member, unknownKey, key, textfile.Nearest(key, schemaKeywords))
		}
		for _, n := range inner {
			p.refuseUnknownKeywords(n)
		}
	}
}
