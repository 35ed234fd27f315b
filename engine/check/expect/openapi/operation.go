package openapi

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

var methods = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace"}

// Operation is one method and path that a document describes.
type Operation struct {
	// Method is upper case.
	Method string
	// Path begins with the base path, and writes parameters as {name}.
	Path   string
	Params []Param
	// DeclaredAt is file:line, or the path at which the app serves the document.
	DeclaredAt string

	spec     *spec
	node     *node
	item     *node
	template value.Template
}

// Param is a parameter of an Operation.
type Param struct {
	// In is path, query, header or cookie. Type is the schema's, and may be empty.
	Name, In, Type string
	Required       bool
	// Examples are the values that the document gives, best first.
	Examples []string
}

// readOperations keeps what it can read, and names the rest in its error.
func (s *spec) readOperations(known []string) error {
	paths, err := s.resolve(s.root.Get("paths"))
	if err != nil {
		return err
	}
	if paths != nil && paths.Kind != textfile.Object && paths.Kind != textfile.Null {
		return paths.Errorf(`"paths" is not an object`)
	}
	base := s.basePath(paths, known)
	var faults []error
	for _, entry := range itemsOf(paths) {
		if strings.HasPrefix(entry.Key, "x-") {
			continue
		}
		item, err := s.resolve(entry)
		if err == nil && item.Kind != textfile.Object && item.Kind != textfile.Null {
			err = entry.Errorf("the path %s is not an object", entry.Key)
		}
		faults = append(faults, err)
		for _, member := range itemsOf(item) {
			if !slices.Contains(methods, strings.ToLower(member.Key)) {
				continue
			}
			operation, err := s.resolve(member)
			if faults = append(faults, err); err == nil {
				s.addOperation(base, entry.Key, strings.ToUpper(member.Key), item, operation)
			}
		}
	}
	return errors.Join(faults...)
}

func (s *spec) addOperation(base, path, method string, item, operation *node) {
	if servers := itemsOf(cmp.Or(operation.Get("servers"), item.Get("servers"))); len(servers) > 0 {
		base, _ = serverPath(servers[0])
	}
	path = join(base, path)
	s.operations = append(s.operations, &Operation{
		Method: method, Path: path, DeclaredAt: s.at(operation), Params: s.params(operation, item),
		spec: s, node: operation, item: item, template: value.ParseTemplate(path),
	})
}

func (s *spec) at(n *node) string {
	if s.served {
		return s.name
	}
	return position(n)
}

func join(base, path string) string {
	if path = strings.TrimPrefix(path, "/"); path == "" && base != "" {
		return base
	}
	return base + "/" + path
}

// params lets an operation's own parameter replace the path's of the same name.
func (s *spec) params(operation, item *node) []Param {
	var params []Param
	for _, entry := range slices.Concat(itemsOf(operation.Get("parameters")), itemsOf(item.Get("parameters"))) {
		n, _ := s.resolve(entry) // One that cannot be read only supplies no example.
		param := Param{Name: textOf(n.Get("name")), In: strings.ToLower(textOf(n.Get("in"))), Required: isTrue(n.Get("required"))}
		if !slices.Contains([]string{"path", "query", "header", "cookie"}, param.In) ||
			slices.ContainsFunc(params, func(p Param) bool { return p.Name == param.Name && p.In == param.In }) {
			continue
		}
		schema, _ := s.resolve(cmp.Or(n.Get("schema"), n))
		param.Type, param.Examples = typeOf(schema), s.examples(n, schema)
		params = append(params, param)
	}
	return params
}

func typeOf(schema *node) string {
	candidates := append([]*node{schema.Get("type")}, itemsOf(schema.Get("type"))...)
	for _, option := range itemsOf(cmp.Or(schema.Get("anyOf"), schema.Get("oneOf"))) {
		candidates = append(candidates, option.Get("type"))
	}
	for _, candidate := range candidates {
		if name := textOf(candidate); name != "" && name != "null" {
			return name
		}
	}
	return ""
}

func (s *spec) examples(param, schema *node) []string {
	candidates := []*node{param.Get("example"), param.Get("x-example")}
	for _, example := range slices.Concat(itemsOf(param.Get("examples")), itemsOf(schema.Get("examples"))) {
		if example, _ = s.resolve(example); example != nil {
			candidates = append(candidates, cmp.Or(example.Get("value"), example))
		}
	}
	candidates = append(candidates, schema.Get("example"), schema.Get("default"), schema.Get("const"))
	candidates = append(candidates, itemsOf(schema.Get("enum"))...)
	// The least allowed value is a valid one in a query. In a path it would be a guess at an id.
	if strings.EqualFold(textOf(param.Get("in")), "query") && !isTrue(schema.Get("exclusiveMinimum")) {
		candidates = append(candidates, schema.Get("minimum"))
	}
	var texts []string
	for _, candidate := range candidates {
		text := textOf(candidate)
		if number, ok := value.ParseNumber(text); ok && typeOf(schema) == "integer" && strings.Contains(text, ".") {
			text = value.Digits(number)
		}
		if text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}
