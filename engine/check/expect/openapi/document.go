package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

// Document is all of an app's documents taken together. Where two describe the
// same operation, the repo's comes before one that the app generates. Its
// methods may be called on nil.
type Document struct {
	specs []*spec
	known []string
}

func (d *Document) operations() []*Operation {
	if d == nil {
		return nil
	}
	var all []*Operation
	for _, s := range d.specs {
		all = append(all, s.operations...)
	}
	return all
}

// Routes lists each operation once.
func (d *Document) Routes() []Operation {
	var routes []Operation
	seen := map[string]bool{}
	for _, operation := range d.operations() {
		if key := operation.Method + " " + operation.template.Shape(); !seen[key] {
			seen[key] = true
			routes = append(routes, *operation)
		}
	}
	return routes
}

// Generated says whether the app serves one of the documents at this path.
func (d *Document) Generated(path string) bool {
	return d != nil && slices.ContainsFunc(d.specs, func(s *spec) bool { return s.served && s.name == path })
}

// Match gives the GET operation for an escaped path, or nil. route is the path
// of the app's route that took the request, and may be empty.
func (d *Document) Match(path, route string) *Operation {
	names := value.ParseTemplate(route).Names
	var best *Operation
	for _, operation := range d.operations() {
		params := len(operation.template.Names)
		// An undocumented /orders/summary is not the document's /orders/{id}.
		if operation.Method != "GET" || route != "" && params > len(names) {
			continue
		}
		if _, fits := operation.template.Match(path); !fits {
			continue
		}
		// Only their names tell /users/{id} from /users/{username} in one document.
		namedAlike := best != nil && best.spec == operation.spec && params == len(best.template.Names) &&
			slices.Equal(operation.template.Names, names)
		if best == nil || params < len(best.template.Names) || namedAlike {
			best = operation
		}
	}
	return best
}

// Promise is what an operation says of one kind of answer.
type Promise struct {
	// Documented says that the operation knows the status.
	Documented bool
	// Schema is nil when nothing is said of the body, or when Err says why it cannot be used.
	Schema *value.Schema
	Err    error
	// Text says that the schema is that of a string.
	Text bool
	// Headers are those that the answer must have.
	Headers []string
	// At is where it is written.
	At string

	spec   *spec
	schema *node
}

// WithNulls is the Schema with null allowed for every field and item. It is nil unless the app
// generates the document: generators leave out `nullable`, and nobody meant that as a promise.
func (p Promise) WithNulls() *value.Schema {
	if p.Schema == nil || !p.spec.served {
		return nil
	}
	lenient, _ := p.spec.compile(p.schema, true) // Without it, the strict one decides.
	return lenient
}

// Promise looks up an answer by its status and media type.
func (o *Operation) Promise(status int, mediaType string) Promise {
	promise := Promise{Documented: true, At: o.DeclaredAt}
	response, err := o.response(status)
	if err != nil || response == nil {
		promise.Documented, promise.Err = err != nil, err
		return promise
	}
	promise.Headers = o.spec.requiredHeaders(response)
	schema := o.schemaFor(response, mediaType)
	if schema == nil || status == 204 || status == 304 {
		return promise
	}
	promise.At = o.spec.at(schema)
	if resolved, err := o.spec.resolve(schema); err == nil {
		promise.Text = typeOf(resolved) == "string"
		if typeOf(resolved) == "file" || textOf(resolved.Get("format")) == "binary" {
			return promise
		}
	}
	promise.spec, promise.schema = o.spec, schema
	promise.Schema, promise.Err = o.spec.compile(schema, false)
	return promise
}

// transportHeaders may be taken off an answer on its way, or are described elsewhere.
var transportHeaders = []string{"content-type", "content-length", "content-encoding", "transfer-encoding", "connection"}

func (s *spec) requiredHeaders(response *node) []string {
	var names []string
	for _, entry := range itemsOf(response.Get("headers")) {
		header, _ := s.resolve(entry) // One that cannot be read is not known to be required.
		if isTrue(header.Get("required")) && !slices.Contains(transportHeaders, strings.ToLower(entry.Key)) {
			names = append(names, entry.Key)
		}
	}
	return names
}

func (o *Operation) response(status int) (*node, error) {
	responses, err := o.spec.resolve(o.node.Get("responses"))
	if err != nil {
		return nil, err
	}
	if responses != nil && responses.Kind != textfile.Object && responses.Kind != textfile.Null {
		return nil, responses.Errorf(`"responses" is not an object`)
	}
	code := strconv.Itoa(status)
	response := cmp.Or(responses.Get(code), responses.Get(code[:1]+"XX"), responses.Get(code[:1]+"xx"))
	// Beside a documented success, "default" describes the errors.
	hasSuccess := slices.ContainsFunc(itemsOf(responses), func(n *node) bool { return strings.HasPrefix(n.Key, "2") })
	if response == nil && (status >= 400 || !hasSuccess) {
		response = responses.Get("default")
	}
	return o.spec.resolve(response)
}

// schemaFor gives nil for an answer of a documented media type that is not JSON.
// One of an undocumented type is held against the JSON that was promised.
func (o *Operation) schemaFor(response *node, mediaType string) *node {
	family, _, _ := strings.Cut(mediaType, "/")
	named := func(written string) bool { return bare(written) == mediaType || bare(written) == family+"/*" }
	if o.spec.version == "2.0" {
		produces := itemsOf(cmp.Or(o.node.Get("produces"), o.spec.root.Get("produces")))
		if !IsJSON(mediaType) && slices.ContainsFunc(produces, func(n *node) bool { return named(n.Text) }) {
			return nil
		}
		return response.Get("schema")
	}
	contents := itemsOf(response.Get("content"))
	// The most specific key counts, wherever it stands.
	for _, key := range []string{mediaType, family + "/*"} {
		if i := slices.IndexFunc(contents, func(n *node) bool { return bare(n.Key) == key }); i >= 0 && IsJSON(mediaType) {
			return contents[i].Get("schema")
		} else if i >= 0 {
			return nil
		}
	}
	if anyType := response.Get("content").Get("*/*"); anyType.Get("schema") != nil && IsJSON(mediaType) {
		return anyType.Get("schema")
	}
	for _, content := range contents {
		if IsJSON(bare(content.Key)) && content.Get("schema") != nil {
			return content.Get("schema")
		}
	}
	return nil
}

func bare(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// IsJSON says whether a media type without parameters is JSON.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}
