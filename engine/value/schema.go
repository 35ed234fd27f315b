package value

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var errSlowPattern = errors.New("the pattern took too long to match")

// Schema is a compiled JSON Schema.
type Schema struct {
	compiled *jsonschema.Schema
	budget   *budget
}

// CompileSchema takes draft 2020-12, or the draft that $schema names. A $ref
// reaches nothing outside the schema.
func CompileSchema(document any) (schema *Schema, err error) {
	defer recoverInto(&err)
	const location = "reprobe:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	for name, look := range lenientFormats {
		compiler.RegisterFormat(formatByLook(name, look))
	}
	steps := limitSteps(compiler)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		pattern, err := CompilePattern(source)
		return schemaPattern{pattern}, err
	})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	var invalid *jsonschema.SchemaValidationError
	var outside *jsonschema.LoadURLError
	switch {
	case errors.As(err, &invalid):
		return nil, fmt.Errorf("it is not a valid JSON Schema: %s", describe(invalid.Err, document))
	case errors.As(err, &outside):
		return nil, fmt.Errorf("it refers to %s, and Reprobe follows no $ref out of a schema", strings.TrimPrefix(outside.URL, "reprobe:///"))
	case err != nil:
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	return &Schema{compiled, steps}, nil
}

// Mismatch says how v departs from the schema, and is empty when it fits. An
// error means that this could not be told.
func (s *Schema) Mismatch(v any) (mismatch string, err error) {
	defer recoverInto(&err)
	switch failure := s.budget.validate(s.compiled, v); {
	case failure == nil:
		return "", nil
	case runsInACircle(failure):
		return "", errors.New("the schema could not be applied: its $refs run in a circle")
	default:
		return describe(failure, v), nil
	}
}

func runsInACircle(err error) bool {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	return ok && slices.ContainsFunc(leaves(failure), func(leaf *jsonschema.ValidationError) bool {
		_, circle := leaf.ErrorKind.(*kind.RefCycle)
		return circle
	})
}

// recoverInto is the way out of the validator for a pattern that timed out,
// a budget that is spent, and numbers too large for it.
func recoverInto(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("the schema could not be applied: %v", fault)
	}
}

type schemaPattern struct{ *Pattern }

func (p schemaPattern) MatchString(text string) bool {
	matched, err := p.Match(text)
	if err != nil {
		panic(err)
	}
	return matched
}

func describe(err error, root any) string {
	var failure *jsonschema.ValidationError
	if !errors.As(err, &failure) {
		return err.Error()
	}
	// The validator walks maps, so its order differs from run to run.
	all := slices.SortedFunc(slices.Values(leaves(failure)), byPlace)
	// A fault that each item of a list has is told once, so that it hides no other.
	var rules, faults []string
	places := map[string]map[string]bool{}
	for _, leaf := range all {
		rule := fmt.Sprint(leaf.SchemaURL, leaf.ErrorKind.KeywordPath())
		if missing, ok := leaf.ErrorKind.(*kind.Required); ok {
			rule += fmt.Sprint(missing.Missing)
		}
		if places[rule] == nil {
			rules, faults, places[rule] = append(rules, rule), append(faults, describeLeaf(leaf, root)), map[string]bool{}
		}
		places[rule][fmt.Sprint(leaf.InstanceLocation)] = true
	}
	for i, rule := range rules {
		if more := len(places[rule]) - 1; more > 0 {
			faults[i] += fmt.Sprintf(" (and %d more like it)", more)
		}
	}
	const shown = 3
	if faults = slices.Compact(faults); len(faults) > shown {
		faults = append(faults[:shown:shown], fmt.Sprintf("and %d more", len(faults)-shown))
	}
	return strings.Join(faults, "; ")
}

// byPlace takes shorter steps first, so that [9] comes before [10].
func byPlace(a, b *jsonschema.ValidationError) int {
	order := slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, func(a, b string) int {
		return cmp.Or(len(a)-len(b), strings.Compare(a, b))
	})
	return cmp.Or(order, strings.Compare(a.SchemaURL, b.SchemaURL), slices.Compare(a.ErrorKind.KeywordPath(), b.ErrorKind.KeywordPath()))
}

func leaves(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(failure.Causes) == 0 {
		return []*jsonschema.ValidationError{failure}
	}
	var found []*jsonschema.ValidationError
	for _, cause := range failure.Causes {
		found = append(found, leaves(cause)...)
	}
	// That a value is not the null which it may also be explains nothing.
	telling := slices.DeleteFunc(slices.Clone(found), func(leaf *jsonschema.ValidationError) bool {
		wrongType, ok := leaf.ErrorKind.(*kind.Type)
		return ok && slices.Equal(wrongType.Want, []string{"null"})
	})
	if len(telling) > 0 {
		return telling
	}
	return found
}

func describeLeaf(leaf *jsonschema.ValidationError, v any) string {
	path := ""
	for _, step := range leaf.InstanceLocation {
		switch parent := v.(type) {
		case []any:
			index, _ := strconv.Atoi(step)
			path, v = Item(path, index), parent[index]
		case map[string]any:
			path, v = Field(path, step), parent[step]
		}
	}
	var fault string
	switch k := leaf.ErrorKind.(type) {
	case *kind.Type:
		fault = fmt.Sprintf("expected %s, got %s", strings.Join(k.Want, " or "), Show(v))
	case *kind.Enum:
		fault = fmt.Sprintf("expected one of %s, got %s", Show(k.Want), Show(v))
	case *kind.Const:
		fault = fmt.Sprintf("expected %s, got %s", Show(k.Want), Show(v))
	case *kind.Minimum:
		fault = fmt.Sprintf("expected at least %s, got %s", Show(k.Want), Show(v))
	case *kind.Maximum:
		fault = fmt.Sprintf("expected at most %s, got %s", Show(k.Want), Show(v))
	case *kind.Format:
		fault = fmt.Sprintf("expected the format %s, got %s", k.Want, Show(v))
	default:
		fault = cutBetweenWords(k.LocalizedString(message.NewPrinter(language.English)), 200)
	}
	if path == "" {
		return fault
	}
	return path + ": " + fault
}
