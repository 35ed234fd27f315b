package inputs

import (
	"cmp"
	"regexp"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// The bounds keep the work small, whatever the source holds.
const (
	maxSteps     = 30_000
	maxCallDepth = 12
	maxNesting   = 400
	maxItems     = 300
	maxText      = 4_000
)

// reader steps through a route's code with stand-ins for the request, and takes down what the code asks of them.
type reader struct {
	project *syntax.Project
	catalog *catalog
	method  method

	body, files, query, path, headers *place
	// attached holds what middleware has put on the request.
	attached *object
	encoding Encoding
	// parsers names the body parsers that are mounted.
	parsers []string
	// embedded says that FastAPI nests each model under its parameter's name.
	embedded bool

	// recording is off in the parts of a hand-written router that serve other routes.
	recording, reachedBranch bool
	branch                   routes.Branch
	// guards has an entry for each condition that the running code stands behind.
	guards              []*place
	frame               *frame
	running, describing []syntax.Node
	globals             map[syntax.Node]value
	steps, nesting      int
}

func newReader(project *syntax.Project, models *catalog) *reader {
	return &reader{
		project: project, catalog: models, recording: true, frame: &frame{}, globals: map[syntax.Node]value{}, attached: &object{},
		body: &place{}, files: &place{}, query: &place{}, path: &place{}, headers: &place{},
	}
}

func (r *reader) spent() bool {
	r.steps++
	return r.steps > maxSteps
}

// FromSource works out what a route takes from its handler, its middleware, the
// functions that they call and the models that they write to. It runs nothing.
func FromSource(project *syntax.Project, route routes.Route) Request {
	if project == nil {
		return fromParams(route.Params)
	}
	r := newReader(project, nil)
	if route.Method != report.AnyMethod {
		r.method = method(route.Method)
	}
	code := route.Code
	for _, stage := range code.Shared {
		r.readStage(stage, code.Framework)
	}
	// Middleware that logs or cleans every body does not show that this route takes one.
	r.body.seen = false
	if code.Branch.Listener.Exists() {
		r.readBranch(code.Branch)
	}
	for _, stage := range code.Own {
		r.readStage(stage, code.Framework)
	}
	if !r.reachedBranch && !slices.ContainsFunc(code.Own, func(stage routes.Stage) bool { return stage.Function == route.Handler }) {
		r.readStage(routes.Stage{Function: route.Handler}, code.Framework)
	}
	r.readDecorators(route.Handler, code.Framework)
	found := Request{Query: r.query.shape().Fields, Headers: r.headers.shape().Fields}
	known := fromParams(route.Params)
	for _, field := range r.path.shape().Fields {
		if field.Presence = 0; slices.ContainsFunc(known.Path, func(f Field) bool { return f.Name == field.Name }) {
			found.Path = append(found.Path, field)
		}
	}
	if route.Method != "GET" && route.Method != "HEAD" && !r.embedded {
		found.Body, found.Encoding = r.bodyShape(route)
	}
	return Merge(known, found)
}

func (r *reader) readBranch(branch routes.Branch) {
	const listenerShare = 5
	r.branch, r.recording, r.steps = branch, false, -listenerShare*maxSteps
	r.invoke(&closure{node: branch.Listener, scope: newScope(nil, nil)}, &call{args: []value{request{}}})
	r.branch, r.recording = routes.Branch{}, true
}

var answersWithPage = regexp.MustCompile(`\.(redirect|render|view)\(|Redirect:`)

func (r *reader) bodyShape(route routes.Route) (Shape, Encoding) {
	body := r.body.shape()
	body.Fields = slices.DeleteFunc(slices.Concat(body.Fields, r.files.shape().Fields), func(f Field) bool { return f.Name == "_method" })
	if !r.body.seen && len(body.Fields) == 0 {
		return Shape{}, ""
	}
	if body.Type != Array || len(body.Fields) > 0 {
		body = Shape{Type: Object, Fields: body.Fields}
	}
	takesJSON, takesForm := slices.Contains(r.parsers, "json"), slices.Contains(r.parsers, "urlencoded")
	switch isPage := answersWithPage.MatchString(cmp.Or(route.Handler, lastMaker(route.Code)).Text()); {
	case body.HasFile():
		return body, Multipart
	case r.encoding != "":
		return body, r.encoding
	case takesForm && (!takesJSON || isPage), isPage && !takesJSON:
		return body, Form
	case takesJSON, route.Code.Framework == "nest", route.Code.Framework == "fastapi":
		return body, JSON
	}
	return body, ""
}

func lastMaker(code routes.Code) syntax.Node {
	if len(code.Own) == 0 {
		return syntax.Node{}
	}
	return code.Own[len(code.Own)-1].MadeBy
}

// fromParams gives what was learnt of the parameters when the route was found.
func fromParams(params []routes.Param) Request {
	var request Request
	for _, param := range params {
		field := Field{Name: param.Name}
		if param.Type != "json" {
			field.Shape = kinds[param.Type]
		}
		switch param.In {
		case routes.InPath:
			if field.Presence = Required; param.Optional {
				field.Presence = Optional
			}
			request.Path = append(request.Path, field)
		case routes.InQuery:
			request.Query = append(request.Query, field)
		case routes.InHeader:
			request.Headers = append(request.Headers, field)
		}
	}
	return request
}
