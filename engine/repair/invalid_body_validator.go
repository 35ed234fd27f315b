package repair

import (
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/repair/internal/code"
	"reprobe/engine/repair/internal/edit"
)

var saysOptional = regexp.MustCompile(`\.(optional|nullish|nullable)\(|IsOptional|^\w+\?|Optional\[|\bNone\b|required=False`)

// bodySchemas lists what declares the fields of the route's body: the object given to
// z.object() or Joi.object(), the properties of a JSON schema, or the body of a class.
func bodySchemas(c *crashContext) []node {
	var schemas []node
	var visit func(n node, budget int)
	visit = func(n node, budget int) {
		switch n = c.Project.Resolve(n); {
		case budget == 0 || !n.Exists() || n.IsFunction():
		case n.IsClass():
			schemas = append(schemas, n.Field("body"))
		case code.IsCall(n, "object", "strictObject") && n.Argument(0).Is("object"):
			schemas = append(schemas, n.Argument(0))
		case n.Property("properties").Exists():
			schemas = append(schemas, c.Project.Resolve(n.Property("properties")))
		case n.Is("object", "array"):
			for _, entry := range n.Children() {
				if n.Is("array") || slices.Contains([]string{"schema", "body"}, code.Key(entry)) {
					visit(code.Value(entry), budget-1)
				}
			}
		case n.IsCall() && !code.Named(n, "partial"):
			for _, part := range append(n.Arguments(), code.Receiver(n)) {
				visit(part, budget-1)
			}
		}
	}
	for _, reference := range append([]node{c.Handler}, c.References(c.Handler)...) {
		for _, argument := range code.CallTaking(reference).Arguments() {
			visit(argument, maxCallDepth)
		}
	}
	for _, parameter := range c.Handler.Parameters() {
		if path, ok := c.BodyPath(parameter.Pattern); ok && len(path) == 0 {
			visit(code.First(parameter.Type.Child(0), parameter.Type), 1)
		}
	}
	for _, use := range bodyUses(c) {
		path, _ := c.BodyPath(use)
		if len(path) == 0 && code.Named(code.CallTaking(use), "parse", "safeParse", "parseAsync", "validate", "validateAsync") {
			visit(code.Receiver(code.CallTaking(use)), maxCallDepth)
		}
	}
	return schemas
}

// declarationIn is the entry of a schema for a field.
func declarationIn(schema node, name string) node {
	return code.First(keep(schema.Children(), func(entry node) bool {
		return code.Key(entry) == name || entry.Field("name").Text() == name || entry.Child(0).Field("left").Text() == name
	})...)
}

// isLeftOutByRight says whether a request failed for want of a field that the app lets callers leave out.
func isLeftOutByRight(c *crashContext, d demand) bool {
	if len(d.path) != 1 || !d.brokeOn(jsonAbsent, jsonNull) {
		return false
	}
	for _, schema := range bodySchemas(c) {
		entry := declarationIn(schema, d.path[0])
		required := c.Project.Resolve(schema.Parent().Parent().Property("required"))
		switch {
		case !entry.Exists():
		case code.Key(schema.Parent()) == "properties":
			return required.Exists() && !slices.ContainsFunc(required.Children(), func(name node) bool { return name.Key() == d.path[0] })
		default:
			isJoi := strings.EqualFold(code.Value(entry).ChainRoot().Text(), "joi")
			return saysOptional.MatchString(entry.Text()) || isJoi && !strings.Contains(entry.Text(), "required(")
		}
	}
	uses := keep(bodyUses(c), func(use node) bool { return use.Function() == d.use.Function() })
	// A check of the form "if it was sent, it must be..." shows the same, and so does a PATCH that skips other fields.
	return d.brokeOn(jsonAbsent) && !isChecked(d.use) && slices.ContainsFunc(uses, func(use node) bool {
		path, _ := c.BodyPath(use)
		test := code.Outer(use).Parent()
		present := isEquality(test) && code.IsNothing(test.Child(1)) && (test.HasToken("!==") || test.HasToken("!=") || test.HasToken("is not"))
		if slices.Equal(path, d.path) {
			return present && isTestedEarlier(use, d.use) && slices.Contains([]string{"&&", "and"}, code.Operator(test.Parent()))
		}
		return c.problem.Sent.Method == "PATCH" && len(path) == 1 && wasAccepted(c, path, jsonAbsent) && (present || code.IsTested(use))
	})
}

// allowAbsence leaves a stored value as it is in an update, and otherwise gives null or goes through an empty list.
func allowAbsence(c *crashContext, p *edit.Patch, d demand) bool {
	statement, style := code.Statement(d.use), edit.StyleOf(d.use)
	present := d.use.Text() + style.ByLanguage(" != null", " is not None")
	if d.use.Is("subscript") {
		present = code.Owner(d.use).Text() + ".get(" + code.Index(d.use).Text() + ") is not None"
	}
	updates := c.problem.Sent.Method == "PATCH" || c.problem.Sent.Method == "PUT"
	switch {
	case !code.IsPlain(d.use) || decidesSelection(c, d.use):
		return false
	case updates && statement.Child(0).Field("left").Is(code.Accesses...) && style.Python:
		p.Nest(statement, []string{"if " + present + ":"}, nil)
	case updates && statement.Child(0).Field("left").Is(code.Accesses...):
		p.Wrap(statement, "if ("+present+") ", "")
	case updates:
		return false
	case d.use.Is("subscript"):
		return c.nulling(p).when(present, d.use)
	case d.need == needsList:
		p.Loosen(d.use, "", style.ByLanguage(" ?? []", " or []"))
	default:
		return c.nulling(p).optional(d.use)
	}
	return true
}

var (
	schemaTypes = map[need]string{needsText: "string", needsNumber: "number", needsList: "array"}
	decorators  = map[need]string{needsText: "IsString", needsNumber: "IsNumber", needsList: "IsArray"}
)

// extendValidator declares a field in the route's schema, which knows the others and not that one.
func extendValidator(c *crashContext, p *edit.Patch, d demand) bool {
	schemas, kind := bodySchemas(c), schemaTypes[d.need]
	if len(schemas) != 1 || len(d.path) != 1 || kind == "" || code.IsPython(d.use) || len(schemas[0].Children()) == 0 ||
		!plainKey.MatchString(d.path[0]) || !d.brokeOn(jsonAbsent) || wasAccepted(c, d.path, jsonAbsent) {
		return false
	}
	schema, name := schemas[0], d.path[0]
	entry, style := declarationIn(schema, name), edit.StyleOf(schema)
	library := code.Value(schema.Child(0)).ChainRoot()
	pkg, _ := c.Project.Origin(library)
	required := schema.Parent().Parent().Property("required")
	switch {
	case schema.Is("class_body") && entry.Exists() && code.Imports(schema.File(), "class-validator"):
		p.Wrap(entry, "@"+p.Import(entry, "class-validator", decorators[d.need])+"()\n"+edit.Indentation(entry), "")
	case entry.Exists():
		return false
	case code.Key(schema.Parent()) == "properties" && len(required.Children()) > 0:
		p.Append(schema, name+": { type: "+style.Quote(kind)+" }")
		p.Append(required, style.Quote(name))
	case pkg == "zod" && d.need != needsList:
		p.Append(schema, name+": "+library.Text()+"."+kind+"()")
	case pkg == "joi" && d.need == needsText:
		p.Append(schema, name+": "+library.Text()+".string().allow("+style.Quote("")+").required()")
	case pkg == "joi" || pkg == "yup":
		p.Append(schema, name+": "+library.Text()+"."+kind+"()"+map[string]string{"joi": ".required()", "yup": ".strict().defined()"}[pkg])
	default:
		return false
	}
	return true
}
