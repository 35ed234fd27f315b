package repair

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/flow"
)

// record is one of the app's own, as its source or a data file has it: the text of each field's value.
type record map[string]string

// kindOf gives the first character of a value's kind of literal: [, {, " or 0. It is empty for any other value.
func kindOf(value string) string {
	switch {
	case value == "":
		return ""
	case strings.ContainsAny(value[:1], "[{"):
		return value[:1]
	case strings.ContainsAny(value[:1], "\"'`"):
		return `"`
	case strings.ContainsAny(value[:1], "-0123456789"):
		return "0"
	}
	return ""
}

func recordOf(literal node) record {
	fields := record{}
	for _, entry := range literal.Children() {
		if key := code.Key(entry); key != "" {
			fields[key] = code.Value(entry).Text()
		}
	}
	return fields
}

// siblings lists the records among which a field is read. Where the value cannot be traced
// to them, they are those of each list, in the source or a data file, in which some record has the field.
func siblings(c *crashContext, origin flow.Origin) []record {
	var records []record
	for _, literal := range c.Records(origin.Owner) {
		records = append(records, recordOf(literal))
	}
	if len(records) > 0 {
		return records
	}
	groups, stored := dataFileRecords(c), map[string][]record{}
	for literal := range c.All(code.Objects...) {
		if holder := code.First(literal.Parent().Parent(), literal.Parent()); !literal.Function().Exists() || literal.Parent().Is(code.Lists...) {
			if literal.Parent().Is(code.Lists...) {
				holder = literal.Parent()
			}
			place := holder.Location() + holder.Kind()
			stored[place] = append(stored[place], recordOf(literal))
		}
	}
	for _, place := range slices.Sorted(maps.Keys(stored)) {
		groups = append(groups, stored[place])
	}
	for _, group := range groups {
		if slices.ContainsFunc(group, func(r record) bool { return r[origin.Key] != "" }) {
			records = append(records, group...)
		}
	}
	return records
}

const maxDataFiles, maxDataBytes = 50, 1 << 20

// dataFileRecords groups the objects in the project's JSON files by the list or object that holds them.
func dataFileRecords(c *crashContext) [][]record {
	var groups [][]record
	var visit func(text json.RawMessage, depth int)
	visit = func(text json.RawMessage, depth int) {
		var members []json.RawMessage
		if object := map[string]json.RawMessage{}; json.Unmarshal(text, &members) != nil && json.Unmarshal(text, &object) == nil {
			for _, key := range slices.Sorted(maps.Keys(object)) {
				members = append(members, object[key])
			}
		}
		var group []record
		for _, member := range members {
			if fields := map[string]json.RawMessage{}; json.Unmarshal(member, &fields) == nil {
				group = append(group, record{})
				for key, value := range fields {
					group[len(group)-1][key] = string(value)
				}
			}
			if depth < maxCallDepth {
				visit(member, depth+1)
			}
		}
		groups = append(groups, group)
	}
	read := 0
	eachFile(c, func(name string) {
		if path.Ext(name) != ".json" || read >= maxDataFiles || code.HasWord(path.Base(name), "package lock tsconfig openapi swagger") {
			return
		}
		if text, err := c.Project.Read(name); err == nil && len(text) <= maxDataBytes {
			read++
			visit(text, 0)
		}
	})
	return groups
}

// eachFile visits the paths of the project's own files and folders.
func eachFile(c *crashContext, visit func(name string)) {
	_ = fs.WalkDir(os.DirFS(c.Project.Root()), ".", func(at string, entry fs.DirEntry, _ error) error {
		if visit(at); entry != nil && entry.IsDir() && slices.Contains([]string{"node_modules", ".git", "site-packages"}, entry.Name()) {
			return fs.SkipDir
		}
		return nil
	})
}

// otherName finds a field that only records without the wanted one have, and that could hold its value.
func otherName(records []record, key string) string {
	kind, known := "", map[string]bool{}
	for _, r := range records {
		if r[key] != "" && !isNothing(r[key]) {
			kind = kindOf(r[key])
			for name, value := range r {
				known[name] = known[name] || !isNothing(value)
			}
		}
	}
	for _, r := range records {
		for _, name := range slices.Sorted(maps.Keys(r)) {
			alike := slices.ContainsFunc(code.Words(name), func(word string) bool {
				return code.HasWord(key, word) || code.HasWord(word, strings.Join(code.Words(key), " "))
			})
			if (r[key] == "" || isNothing(r[key])) && name != key && !known[name] && !isNothing(r[name]) &&
				(len(known) > 0 && (kindOf(r[name]) == kind || kindOf(r[name]) == "{" || kindOf(r[name]) == "[" || alike) || sameName(name, key)) {
				return name
			}
		}
	}
	return ""
}

func isNothing(value string) bool { return value == "null" || value == "None" || value == "undefined" }

// declaredDefault is the default that a model, a table or a class gives a field, or "".
func declaredDefault(c *crashContext, key string) string {
	for n := range c.All("pair", "assignment") {
		if code.Key(n) != key && n.Field("left").Text() != key {
			continue
		}
		declaration := code.First(n.Field("value"), n.Field("right"))
		value := code.First(declaration.Keyword("default"), declaration.Property("default"), declaration.Property("defaultValue"))
		if code.IsCall(declaration, "default") {
			value = declaration.Argument(0)
		}
		if kindOf(value.Text()) != "" && len(code.Variables(value)) == 0 {
			return value.Text()
		}
	}
	column := regexp.MustCompile(
		`(?im)(?:^|[(,])\s*["\x60]?` + regexp.QuoteMeta(key) + `["\x60]?\s+\w+[^,\n]*?(?:\bDEFAULT |@default\()(-?\d+(?:\.\d+)?)`,
	)
	var texts [][]byte
	for _, file := range c.Project.Files() {
		texts = append(texts, file.Source)
	}
	for _, name := range c.Project.SchemaFiles() {
		if text, err := c.Project.Read(name); err == nil {
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		if match := column.FindSubmatch(text); match != nil {
			return string(match[1])
		}
	}
	return ""
}
