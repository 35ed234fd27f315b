package repair

import (
	"slices"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
	"reprobe/engine/repair/internal/flow"
)

// unfitTest spells, for the place just before a statement, the test that a field fails a demand. It is empty if the body is out of sight there.
func unfitTest(c *crashContext, d demand, statement node, optional bool) string {
	var anchor node
	depth := -1
	for _, holder := range append([]node{d.use}, bodyUses(c)...) {
		path, _ := c.BodyPath(holder)
		repeatable := code.IsPlain(holder) || code.IsPython(holder) && !code.IsAwaited(holder) && len(path) == 0
		leads := len(path) <= len(d.path) && slices.Equal(path, d.path[:len(path)]) && !slices.Contains(path, flow.Item)
		// Python's data["name"] raises, and another holder of the field may have another default.
		exact := len(path) == 0 ||
			!code.Has(holder, "subscript") && (holder == d.use || code.IsVariable(holder) && !hasDefault(c, holder, jsonAbsent))
		better := len(path) > depth || len(path) == depth && anchor != d.use && code.IsVariable(holder) && !code.IsVariable(anchor)
		if leads && repeatable && exact && better && holder.File() == statement.File() && code.VisibleAt(holder, statement) &&
			statement.Function().Contains(holder) {
			anchor, depth = holder, len(path)
		}
	}
	if !anchor.Exists() {
		return ""
	}
	value := anchor.Text()
	if anchor.Is(code.Binaries...) {
		value = "(" + value + ")"
	}
	chained := code.AccessOn(d.use).ChildOf("optional_chain").Exists()
	lenient := optional || chained || anchor != d.use && hasDefault(c, d.use, jsonNull) ||
		d.need == needsScalar && !d.brokeOn(jsonAbsent, jsonNull) ||
		!d.brokeOn(jsonAbsent, jsonNull) && wasAccepted(c, d.path, jsonAbsent, jsonNull) && !isChecked(d.use) && !code.IsConditional(d.use, d.use.Function())
	if anchor == d.use && hasDefault(c, d.use, jsonAbsent) && !chained {
		lenient = false
	}
	return spellTest(edit.StyleOf(statement), value, d.path[depth:], d, lenient, depth > 0)
}

// spellTest follows the rest of a path from a value, of which nothing is known if unsure is set.
func spellTest(style edit.Style, value string, rest []string, d demand, lenient, unsure bool) string {
	switch {
	case len(rest) == 0 && lenient:
		return value + style.ByLanguage(" != null && ", " is not None and ") + typeTest(style, value, d, true)
	case len(rest) == 0:
		return typeTest(style, value, d, false)
	case rest[0] == flow.Item:
		inner := spellTest(style, "item", rest[1:], d, lenient, true)
		return style.ByLanguage(
			"Array.isArray("+value+") && "+value+".some((item) => "+inner+")",
			"isinstance("+value+", list) and any("+inner+" for item in "+value+")",
		)
	case style.Python && unsure:
		return "not isinstance(" + value + ", dict) or " + spellTest(style, value, rest, d, lenient, false)
	case style.Python && len(rest) == 1 && d.need == needsValue && !d.brokeOn(jsonNull) && d.use.Is("subscript") && d.class != "IntegrityError":
		return style.Quote(rest[0]) + " not in " + value
	case style.Python:
		value += ".get(" + style.Quote(rest[0]) + ")"
	case plainKey.MatchString(rest[0]):
		value += when(unsure, "?") + "." + rest[0]
	default:
		value += when(unsure, "?.") + "[" + style.Quote(rest[0]) + "]"
	}
	return spellTest(style, value, rest[1:], d, lenient, true)
}

func typeTest(style edit.Style, value string, d demand, present bool) string {
	isNot := func(javascript, python string) string {
		return style.ByLanguage("typeof "+value+" !== "+style.Quote(javascript), "not isinstance("+value+", "+python+")")
	}
	missing := value + style.ByLanguage(" == null", " is None")
	switch d.need {
	case needsText:
		return isNot("string", "str")
	case needsNumber:
		if !style.Python && !code.AccessOn(d.use).Exists() {
			// A database takes "3" for 3.
			return "Number.isNaN(Number(" + value + "))" + when(d.brokeOn(jsonNull), " || "+missing)
		}
		return isNot("number", "(int, float)")
	case needsList:
		return style.ByLanguage("!Array.isArray("+value+")", isNot("", "list"))
	case needsObject:
		return style.ByLanguage(missing, isNot("", "dict"))
	case needsDate:
		return "Number.isNaN(new Date(" + value + ").getTime())"
	case needsScalar:
		compound := style.ByLanguage("typeof "+value+" === "+style.Quote("object"), "isinstance("+value+", (dict, list))")
		if present {
			return compound
		}
		return missing + style.ByLanguage(" || ", " or ") + compound
	}
	return missing
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
