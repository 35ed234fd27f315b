package repair

import (
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// conversion makes a value of some type fit for JSON. The $ in its form stands for the value.
type conversion struct {
	form string
	// makers are the calls and the kinds of literal that give such a value.
	makers string
}

var conversions = map[string]conversion{
	"BigInt":      {"$.toString()", "BigInt bigint"},
	"set":         {"sorted($)", "set set_comprehension union intersection difference"},
	"frozenset":   {"sorted($)", "frozenset"},
	"datetime":    {"$.isoformat()", "datetime now utcnow fromisoformat strptime fromtimestamp combine"},
	"date":        {"$.isoformat()", "date today fromisoformat"},
	"time":        {"$.isoformat()", "time"},
	"timedelta":   {"$.total_seconds()", "timedelta"},
	"Decimal":     {"str($)", "Decimal"},
	"UUID":        {"str($)", "UUID uuid4 uuid5"},
	"PosixPath":   {"str($)", "Path"},
	"ObjectId":    {"str($)", "ObjectId"},
	"bytes":       {"$.decode()", "b64encode urlsafe_b64encode encode hexlify"},
	"dict_keys":   {"list($)", "keys"},
	"dict_values": {"list($)", "values"},
	"dict_items":  {"list($)", "items"},
	"generator":   {"list($)", "generator_expression"},
	"map":         {"list($)", "map"},
	"filter":      {"list($)", "filter"},
	"zip":         {"list($)", "zip"},
	"range":       {"list($)", "range"},
	"deque":       {"list($)", "deque"},
	"QuerySet":    {"list($)", "values values_list"},
	"Row":         {"dict($)", "fetchone"},

	"list_reverseiterator": {"list($)", "reversed"},
}

func (conv conversion) apply(p *edit.Patch, value node) {
	before, after, _ := strings.Cut(conv.form, "$")
	switch {
	case value.Is("shorthand_property_identifier"):
		p.Wrap(value, "", ": "+before+value.Text()+after)
	case before == "" && code.Grouped(value) != value.Text():
		p.Wrap(value, "(", ")"+after)
	case value.Is("generator_expression") && after == ")":
		p.Wrap(value, strings.TrimSuffix(before, "("), "")
	default:
		p.Wrap(value, before, after)
	}
}

// conversionFor knows the standard types, and reads the app's own classes.
func conversionFor(c *crashContext, kind string) conversion {
	for class := range c.All("class_definition") {
		if class.Field("name").Text() != kind {
			continue
		}
		for _, method := range []string{"to_dict", "as_dict", "to_json", "serialize", "asdict"} {
			if slices.ContainsFunc(c.Methods(method), class.Contains) {
				return conversion{"$." + method + "()", kind}
			}
		}
		switch bases := class.Field("superclasses").Text(); {
		case code.HasWord(bases, "enum"):
			return conversion{"$.value", kind}
		case code.HasWord(class.Text(), secretWords+" private internal") || strings.Contains(class.Text(), "self._"):
			// Which of its fields may be shown is not for us to guess.
			return conversion{}
		case strings.Contains(bases, "BaseModel"):
			return conversion{"$.model_dump()", kind}
		case bases == "":
			return conversion{"vars($)", kind}
		}
	}
	return conversions[kind]
}

// partsOfKind finds the values of a type in an expression that is built for the answer.
func partsOfKind(c *crashContext, n node, kind string, conv conversion, budget int) []node {
	if isOfKind(c, n, kind, conv, maxCallDepth) {
		return []node{n}
	}
	var parts []node
	switch source := c.Trace(n).Node; {
	case budget == 0 || !source.Function().Exists():
	case source.Is("object", "dictionary", "array", "list", "tuple"):
		for _, entry := range source.Children() {
			parts = append(parts, code.Value(entry))
		}
	case source.Is(code.Comprehensions...):
		parts = []node{code.Value(source.Field("body"))}
	case code.IsCall(source, "map"):
		parts = c.Function(source.Argument(0)).Returns()
	}
	var found []node
	for _, part := range parts {
		found = append(found, partsOfKind(c, part, kind, conv, budget-1)...)
	}
	return found
}

func isOfKind(c *crashContext, n node, kind string, conv conversion, budget int) bool {
	origin, makers := c.Trace(n), strings.Fields(conv.makers)
	is := func(part node) bool { return budget > 0 && isOfKind(c, part, kind, conv, budget-1) }
	switch source := origin.Node; {
	case !source.Exists():
		return false
	case source.Is(makers...) || code.IsCall(source, makers...) || source.Is("attribute") && code.Name(code.Owner(source)) == kind:
		return true
	case kind == "BigInt" && source.Is("number"):
		return strings.HasSuffix(source.Text(), "n")
	case kind == "bytes" && source.Is("string"):
		return strings.HasPrefix(source.Text(), "b")
	case origin.Kind == flow.Field:
		samples := keep(c.Samples(origin.Key), func(sample node) bool { return !sample.Contains(source) && sample != n })
		return slices.ContainsFunc(samples, is) && !slices.ContainsFunc(samples, code.IsNothing)
	case origin.Kind == flow.Element || origin.Kind == flow.Lookup:
		return slices.ContainsFunc(c.Project.Resolve(origin.Owner).Children(), func(member node) bool { return is(code.Value(member)) })
	case kind == "timedelta" && code.Operator(source) == "-":
		return isOfKind(c, source.Field("left"), "datetime", conversions["datetime"], budget) ||
			isOfKind(c, source.Field("left"), "date", conversions["date"], budget)
	case source.Is("binary_expression", "binary_operator") && slices.Contains([]string{"+", "-", "*", "/", "|", "&"}, code.Operator(source)):
		return slices.ContainsFunc(source.Children(), is)
	case code.IsCall(source, "reduce"):
		return is(source.Argument(1))
	case code.IsCall(source, "sum", "max", "min", "round"):
		return is(code.First(source.Argument(0).Field("body"), source.Argument(0)))
	}
	return false
}
