package inputs

import (
	"cmp"
	"slices"
	"strings"

	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// readStage runs a middleware or a handler. One that a call made is made again, for what it closes over.
func (r *reader) readStage(stage routes.Stage, framework string) {
	r.steps = 0
	if stage.MadeBy.IsCall() {
		r.readPlacedSchemas(r.global(stage.MadeBy.Argument(0)))
		switch made := r.global(stage.MadeBy).(type) {
		case *closure:
			if made.node == stage.Function {
				r.readFunction(made, framework)
				return
			}
		case *outside:
			r.readLibraryMiddleware(made)
		}
	}
	if stage.Function.IsFunction() {
		r.readFunction(&closure{node: stage.Function, scope: newScope(nil, nil)}, framework)
	}
}

// readDecorators runs the wrappers that the app's own decorators put around a Python view.
func (r *reader) readDecorators(view syntax.Node, framework string) {
	for _, written := range view.Decorators() {
		r.steps = 0
		if decorator, ok := r.global(written).(*closure); ok && view.File().IsPython() {
			if wrapper, ok := r.invoke(decorator, &call{}).(*closure); ok {
				r.readFunction(wrapper, framework)
			}
		}
	}
}

// readPlacedSchemas reads what validate({body: schema, query: schema}) is given.
func (r *reader) readPlacedSchemas(schemas value) {
	for _, part := range []string{"body", "query", "params"} {
		if o, ok := schemas.(*object); ok && isSchema(o.get(part)) {
			r.holdAgainst(r.partNamed(part), r.describe(o.get(part), 0).Shape)
		}
	}
}

func (r *reader) readFunction(function *closure, framework string) {
	c := &call{}
	for i, parameter := range ownParameters(function.node) {
		if parameter.Rest && function.node.File().IsPython() {
			break
		}
		var v value
		switch {
		case framework == "nest":
			v = r.nestArgument(parameter)
		case parameter.Name == "request" || i == 0 && !function.node.File().IsPython():
			v = request{}
		case framework == "fastapi":
			v = r.fastAPIArgument(parameter)
		case function.node.File().IsPython():
			v = r.path.field(parameter.Name)
		case framework == "node:http" && (parameter.Name == "body" || parameter.Name == "payload"):
			v = r.body
		}
		c.args = append(c.args, v)
	}
	for _, decorator := range function.node.Decorators() {
		for call := range decorator.Find("call_expression") {
			if name := call.Callee().Text(); name == "FileInterceptor" || name == "FilesInterceptor" {
				r.upload(textOf(r.global(call.Argument(0))), name == "FilesInterceptor")
			}
		}
	}
	r.invoke(function, c)
}

func (r *reader) nestArgument(parameter syntax.Parameter) value {
	for _, decorator := range parameter.Node.Decorators() {
		name := decorator.Callee().Text()
		if name == "Req" || name == "Request" {
			return request{}
		}
		if p, ok := r.partNamed(strings.ToLower(name)).(*place); ok {
			if key, named := decorator.Argument(0).Literal(); named {
				p = p.field(key)
			}
			r.declare(p, r.typed(parameter.Type, 0).Shape)
			return p
		}
	}
	return nil
}

// fastAPIArgument stands in for a model or a form field. FastAPI's own account of them comes from the witness.
func (r *reader) fastAPIArgument(parameter syntax.Parameter) value {
	written := parameter.Node.Text()
	if alias := r.project.Resolve(parameter.Type); !alias.IsClass() {
		written += alias.Text()
	}
	elsewhere := []string{"Depends(", "Security(", "Query(", "Header("}
	if slices.ContainsFunc(elsewhere, func(marker string) bool { return strings.Contains(written, marker) }) {
		return nil
	}
	field := r.typed(parameter.Type, 0)
	switch {
	case field.HasFile() || strings.Contains(written, "File("):
		return r.upload(parameter.Name, field.Type == Array)
	case len(field.Fields) > 0 || field.Type == Object || field.Items != nil && len(field.Items.Fields) > 0:
		if r.body.declared || strings.Contains(written, "embed=True") {
			r.embedded = true
			return nil
		}
		if strings.Contains(written, "Form(") {
			r.bodyAs(Form)
		}
		r.declare(r.body, field.Shape)
		return r.body
	case strings.Contains(written, "Form("):
		p := r.bodyAs(Form).field(parameter.Name)
		r.declare(p, field.Shape)
		return p
	}
	return nil
}

// readLibraryMiddleware reads what a library's middleware says by its name and arguments.
func (r *reader) readLibraryMiddleware(made *outside) {
	c := made.call
	switch {
	case made.name == "json" || made.name == "urlencoded":
		r.parsers = append(r.parsers, made.name)
	case strings.HasSuffix(made.pkg, "multer") && (made.name == "single" || made.name == "array"):
		r.upload(c.text(0), made.name == "array")
	case strings.HasSuffix(made.pkg, "multer") && made.name == "fields":
		for _, field := range itemsOf(c.arg(0)) {
			r.upload(textOf(r.member(field, "name")), false)
		}
	case strings.HasSuffix(made.pkg, "multer") && made.name == "any":
		r.upload("file", false)
	case strings.HasSuffix(made.pkg, "multer") && made.name == "none":
		r.encoding = Multipart
	case strings.HasSuffix(made.pkg, "passport") && made.name == "authenticate" && strings.Contains(c.text(0), "local"):
		r.readLocalStrategy()
	case isSchema(c.arg(1)): // zValidator("json", schema)
		if p, ok := r.partNamed(c.text(0)).(*place); ok {
			r.declare(p, r.describe(c.arg(1), 0).Shape)
		}
	}
}

// readLocalStrategy adds the two fields of Passport's login, under the names that the app gave them.
func (r *reader) readLocalStrategy() {
	for _, name := range []string{"username", "password"} {
		chosen := ""
		for _, file := range r.project.Files() {
			if strings.Contains(string(file.Source), name+"Field") {
				for options := range file.Root().Find("object") {
					chosen = cmp.Or(chosen, options.Property(name+"Field").Key())
				}
			}
		}
		p := r.body
		for key := range strings.SplitSeq(strings.ReplaceAll(cmp.Or(chosen, name), "]", ""), "[") {
			p = p.field(key)
		}
		r.insist(holds(p, MergeShapes(kinds[name], kinds["string"])).ifTrue)
	}
}
