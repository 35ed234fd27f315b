package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

var (
	// A violation is the field, what was wrong with it and the value, as FastAPI and as pydantic word them.
	responseViolation = regexp.MustCompile(`'type': '(\w+)', 'loc': \('response',([^)]*)\), 'msg': .*?'input': (None|datetime\.date(?:time)?|.)`)
	modelViolation    = regexp.MustCompile(`(?m)(\S+)\s+(?:Input|Field)[^\n\[]*\[type=(\w+), input_value=(None|datetime\.date(?:time)?|.)`)
	validatedModel    = regexp.MustCompile(`validation errors? for (\w+)`)
	lastField         = regexp.MustCompile(`([A-Za-z_]\w*)'?[\d,. ]*$`)
	requiredProperty  = regexp.MustCompile(`"(\w+)" is required!`)
)

type violation struct{ field, kind, value string }

// responseSchema mends a declared answer that is stricter than the app's own data.
// The schema stays, since it also keeps private fields out of the answer.
func responseSchema(c *crashContext) []fix {
	if property := c.quoted(requiredProperty); property != "" {
		return notRequired(c, property)
	}
	var violations []violation
	for _, match := range responseViolation.FindAllStringSubmatch(c.crash.Error, -1) {
		violations = append(violations, violation{fieldAt(match[2]), match[1], match[3]})
	}
	for _, match := range modelViolation.FindAllStringSubmatch(c.crash.Error, -1) {
		violations = append(violations, violation{fieldAt(match[1]), match[2], match[3]})
	}
	// A model that checks the request is right to be strict.
	checksRequest := func(call node) bool {
		_, ok := validatedInput(c, call)
		return ok
	}
	if len(violations) == 0 || c.is("ValidationError") && slices.ContainsFunc(c.failedCalls(), checksRequest) {
		return nil
	}
	if declared := responseModel(c); violations[0].field == "" && violations[0].value == "[" {
		return attempt("Declare the answer as a list.", "The route is meant to answer with a list.", func(p *edit.Patch) bool {
			p.Wrap(declared, "list[", "]")
			return code.IsVariable(declared)
		})
	}
	return attempt(
		"Widen `"+violations[0].field+"` in the response model to what the data holds.",
		"The data is right, and the model was too strict.",
		func(p *edit.Patch) bool {
			return !slices.ContainsFunc(violations, func(v violation) bool { return !widen(c, p, v) })
		},
	)
}

func fieldAt(location string) string {
	if match := lastField.FindStringSubmatch(location); match != nil {
		return match[1]
	}
	return ""
}

func responseModel(c *crashContext) node {
	for _, decorator := range c.Handler.Decorators() {
		if model := decorator.Keyword("response_model"); model.Exists() {
			return model
		}
	}
	return c.Handler.Field("return_type").Child(0)
}

// modelField is the declaration of a field in the answer's model, or in one that it extends or holds.
func modelField(c *crashContext, name string) node {
	queue := code.Variables(responseModel(c))
	for class := range c.All("class_definition") {
		if class.Field("name").Text() == c.quoted(validatedModel) {
			queue = append([]node{class.Field("name")}, queue...)
		}
	}
	var seen []node
	for ; len(queue) > 0; queue = queue[1:] {
		class := c.Project.Resolve(queue[0])
		if !class.IsClass() || slices.Contains(seen, class) {
			continue
		}
		seen, queue = append(seen, class), append(queue, class.Bases()...)
		for field := range class.FindOwn("assignment") {
			if field.Field("left").Text() == name {
				return field
			}
			queue = append(queue, code.Variables(field.Field("type"))...)
		}
	}
	return node{}
}

func widen(c *crashContext, p *edit.Patch, v violation) bool {
	field := modelField(c, v.field)
	declared := field.Field("type")
	switch {
	case !declared.Exists():
		return false
	case v.kind == "missing" && len(c.Samples(v.field)) == 0 && len(c.Records(code.First(c.Handler.Returns()...))) > 0:
		// No record has the field: its name is wrong, and null would hide that.
		return false
	case v.kind == "missing" && code.HasWord(declared.Child(0).Text(), "list") && !field.Field("right").Exists():
		p.Wrap(declared, "", " = []")
	case v.kind == "missing" || v.value == "None":
		if !code.HasWord(declared.Text(), "none optional") {
			widenToUnion(p, declared, "None")
		}
		if !field.Field("right").Exists() {
			p.Wrap(declared, "", " = None")
		}
	case v.kind == "int_from_float" && declared.Text() == "int":
		p.Replace(declared, "float")
	case v.kind == "string_type" && strings.HasPrefix(v.value, "datetime."):
		widenToUnion(p, declared, p.Import(field, "datetime", strings.TrimPrefix(v.value, "datetime.")))
	case v.kind == "string_type" && v.value >= "0" && v.value <= "9":
		widenToUnion(p, declared, "int")
	default:
		return false
	}
	return true
}

// widenToUnion widens a type as the file spells unions.
func widenToUnion(p *edit.Patch, declared node, other string) {
	if declared.Lookup("Optional").Exists() && other == "None" {
		p.Wrap(declared, "Optional[", "]")
	} else {
		p.Wrap(declared, "", " | "+other)
	}
}

// notRequired takes a property off the required list of a JSON schema, as Fastify's serialiser reads it.
func notRequired(c *crashContext, property string) []fix {
	var entries []node
	for _, list := range c.Samples("required") {
		entries = append(entries, keep(list.Children(), func(entry node) bool {
			name, _ := entry.Literal()
			return name == property &&
				!slices.Contains([]string{"body", "querystring", "params", "headers"}, code.Key(list.Parent().Parent().Parent()))
		})...)
	}
	described := func(value node) bool { return value.Property("type").Exists() }
	if samples := c.Samples(property); all(samples, described) && len(c.Records(code.First(c.Handler.Returns()...))) > 0 {
		return nil
	}
	return each(entries, func(entry node) []fix {
		return always(
			"Make `"+property+"` optional in the response schema.",
			"The data is right, and the schema was too strict.",
			func(p *edit.Patch) { p.Remove(entry) },
		)
	})
}
