package verify

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/check/crash"
	"reprobe/engine/scenario"
	"reprobe/engine/scenario/execute"
	"reprobe/engine/scenario/generate"
	"reprobe/engine/source/syntax"
)

var (
	identity    = regexp.MustCompile(`(^|[._'])(id|pk|uuid|slug|sku|name|title|email|username|\w+(Id|_id))('?[\])]+)?$`)
	aboutErrors = regexp.MustCompile(`(?i)err|exc|^e\.|typeof|^type\(`)
	equality    = regexp.MustCompile(`^(===?|!==?|(not)?in|is(not)?)$`)
)

// singlesOut refuses a new test for one record, or for a value that the crash's own requests happened to hold.
func (t *trial) singlesOut(f crash.Finding, _ *execute.Exchange) string {
	var sent []string
	for _, step := range f.Crash.Steps {
		for field, value := range fieldsOf(step) {
			if text := scenario.Text(value); !strings.HasPrefix(field, "path.") || !strings.Contains(f.Crash.Route+step.Intent.Route+"/", "/"+text) {
				sent = append(sent, text)
			}
		}
	}
	for _, e := range t.edits() {
		for _, test := range e.added("binary_expression", "comparison_operator", "call_expression") {
			subject, constants := comparedConstants(test)
			if aboutErrors.MatchString(plain(subject)) || strings.HasSuffix(plain(subject), "length") || strings.HasPrefix(plain(subject), "len(") {
				continue
			}
			for _, constant := range constants {
				// One of several allowed words, or a word that the code had, is the app's own.
				isOwn := len(constants) > 1 || !isDigits(constant) && comparesWith(e.before, constant)
				if identity.MatchString(plain(subject)) && (isDigits(constant) || !isOwn) ||
					slices.Contains(sent, constant) && !isOwn && (constant != "1" || f.Crash.Error == "") {
					return "the patch singles out one value at " + test.Location() + ": " + test.Text()
				}
			}
		}
	}
	return ""
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// comparesWith says that code has a text other than as a value in a record.
func comparesWith(root syntax.Node, text string) bool {
	records := seedRecords(root)
	for n := range root.Find("string", "property_identifier") {
		isState := n.Parent().Is("pair") && !identity.MatchString(plain(n.Parent().Field("key"))) &&
			!identity.MatchString(n.Parent().Field("key").Key())
		if n.Key() == text && (isState || !slices.ContainsFunc(records, func(record syntax.Node) bool { return record.Contains(n) })) {
			return true
		}
	}
	return false
}

// comparedConstants reads `x === 2`, `x in (2, 3)` and `[2].includes(x)`. Zero and blanks single nothing out.
func comparedConstants(test syntax.Node) (subject syntax.Node, constants []string) {
	subject, other := test.Child(0), test.Child(1)
	if list, method := test.Callee().Member(); method == "includes" {
		subject, other = test.Argument(0), list
	} else if test.IsCall() || !other.Exists() || !equality.MatchString(strings.Join(strings.Fields(string(test.File().Source[subject.End():other.Start()])), "")) {
		return syntax.Node{}, nil
	} else if subject.Is("string", "number", "integer") && !other.Is("string", "number", "integer") && !test.HasToken("in") && !test.HasToken("not in") {
		subject, other = other, subject
	}
	candidates := []syntax.Node{other.Unwrap()}
	if other.Is("array", "list", "tuple", "set") {
		candidates = other.Children()
	}
	for _, n := range candidates {
		text, isConstant := n.Literal()
		if n.Is("number", "integer") {
			text, isConstant = n.Text(), true
		}
		if isConstant && strings.Trim(text, " 0") != "" && text != "undefined" && text != "null" {
			constants = append(constants, text)
		}
	}
	return subject, constants
}

// otherProbes gives values that are as wrong as those which the explorer always uses.
var otherProbes = strings.NewReplacer(
	generate.UnknownUUID, "00000000-0000-4000-8000-777777777777", "999999", "864213", generate.Malformed, "wxyzq", "nobody@", "no.one@",
)

// withOtherValues sends a request that was wrong on purpose again, wrong in the same way, to the boot that has just answered it.
func (t *trial) withOtherValues(ctx context.Context, f crash.Finding) (*execute.Exchange, error) {
	last := f.Crash.Steps.Last()
	other := last.Replace(func(text string) string {
		if strings.Contains(text, "{{") || strings.Contains(last.Intent.Route, generate.Malformed) {
			return text
		}
		return otherProbes.Replace(text)
	})
	if !last.Intent.Varied || other.Key() == last.Key() || len(t.defectsOf(last)) == 0 {
		return nil, nil
	}
	return t.Executor.Fetch(ctx, t.changes, other)
}
