package verify

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/source/syntax"
)

var (
	dataFile = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson|csv|tsv|db|sqlite3?)$|(^|/)(data|seeds?|fixtures)([/.].*)?\.(sql|ya?ml|txt|xml)$`)
	settings = regexp.MustCompile(`(?i)(^|/)\.|config|settings|package|lock|locale|i18n|openapi|swagger|schema|manifest|nest-cli|nodemon`)
	seeding  = regexp.MustCompile(`(?i)seed|fixture|populate|init`)
	// rule is what a validator's table holds, and no record does.
	rule = regexp.MustCompile(
		`\b(required|properties|nullable|optional|pattern|(min|max)(imum|_?[lL]ength|Items)?)'?:|type'?:'(string|number|integer|boolean|array|object)'`,
	)
	insertRows = regexp.MustCompile(`(?is)\binsert\s+(or\s+\w+\s+)?into\b[^;]*?\bvalues\s*\(\s*['\d][^;]*`)
	className  = regexp.MustCompile(`^([A-Z]\w*|dict|date|datetime)$`)
)

// changedSeeds names the data that the patch edits, in a file of their own or written out in the code.
func (t *trial) changedSeeds() []string {
	var changed []string
	for _, path := range slices.Sorted(maps.Keys(t.changes)) {
		_, err := t.Project.Read(path)
		content, isJSON := scenario.ParseJSON(t.changes[path])
		isEmptyStore := err != nil && (len(t.changes[path]) == 0 || isJSON && isHollow(content))
		if dataFile.MatchString(path) && !settings.MatchString(path) && !testFile.MatchString(path) && !isEmptyStore {
			changed = append(changed, "it changes the data in "+path+", and records like those would still crash the code")
		}
	}
	var before, after []syntax.Node
	for _, e := range t.edits() {
		if !settings.MatchString(e.path) {
			before, after = append(before, seedRecords(e.before)...), append(after, seedRecords(e.after)...)
		}
	}
	// A table that is looked up by key may gain an entry, and the patch may bring a list of its own.
	gained := slices.DeleteFunc(surplus(after, before), func(n syntax.Node) bool { return !n.Parent().Is("array", "list") || !t.extendsOldList(n) })
	if edited := append(surplus(before, after), gained...); len(edited) > 0 {
		changed = append(changed, "it changes the seed data at "+edited[0].Location()+", and records like those would still crash the code")
	}
	if t.newlyNames("CASCADE") || t.newlyNames("cascade") {
		changed = append(changed, "it adds a cascade, and deleting more is no fix")
	}
	return append(changed, t.changedInserts()...)
}

// isHollow says that a document holds nothing but empty lists and objects.
func isHollow(document any) bool {
	switch document := document.(type) {
	case []any:
		return len(document) == 0
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(document)), func(member any) bool { return !isHollow(member) })
	}
	return false
}

func (t *trial) changedInserts() []string {
	rows := func(root syntax.Node) (all []string) {
		for n := range root.Find("string", "template_string") {
			all = append(all, insertRows.FindAllString(strings.Join(strings.Fields(n.Text()), " "), -1)...)
		}
		return all
	}
	for _, e := range t.edits() {
		now := rows(e.after)
		if slices.ContainsFunc(rows(e.before), func(old string) bool { return !strings.ContainsAny(old, "?$%{") && !slices.Contains(now, old) }) {
			return []string{"it changes the rows that " + e.path + " inserts, and records like those would still crash the code"}
		}
	}
	return nil
}

func (t *trial) extendsOldList(record syntax.Node) bool {
	holder := record.Ancestor("variable_declarator", "assignment")
	original := t.Project.File(record.File().Path)
	return holder.Exists() && original != nil && hasWord(string(original.Source), holder.Child(0).Text())
}

// seedRecords lists the records that a file writes out for the app to start with.
func seedRecords(root syntax.Node) []syntax.Node {
	var records []syntax.Node
	for n := range root.Find("object", "dictionary", "tuple", "call", "new_expression") {
		holder := n.Parent()
		isListed := holder.Is("array", "list")
		isKeyed := holder.Is("pair") && holder.Parent().Parent().Is("variable_declarator", "assignment") && n.Is("object", "dictionary", "call")
		atStart := !n.Function().Exists() || seeding.MatchString(n.Function().FunctionName())
		isInner := len(records) > 0 && records[len(records)-1].Contains(n)
		if (isListed || isKeyed) && atStart && !isInner && isConstant(n) && !rule.MatchString(plain(n)) && !n.Ancestor("decorator").Exists() {
			records = append(records, n)
		}
	}
	return records
}

func isConstant(n syntax.Node) bool {
	for part := range n.Find(append([]string{"identifier", "shorthand_property_identifier"}, functionKinds...)...) {
		isMaker := part.Parent().IsCall() && className.MatchString(part.Text())
		if !isMaker && (part.FieldName() != "name" || !part.Parent().Is("keyword_argument")) {
			return false
		}
	}
	return true
}
