package probe

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"reprobe/engine/prose"
	"reprobe/engine/source/routes"
)

// filling is one set of values for a route's parameters.
type filling struct {
	values map[string]string
	lookup *lookup
}

// fillings gives the sets of path values that the owner, the OpenAPI document
// and the app's own lists supply. Nothing is guessed.
func (s *Survey) fillings(r *row) []filling {
	given := s.given(r)
	found := []filling{{values: given}}
	for _, p := range r.pathParams() {
		if given[p.Name] != "" {
			continue
		}
		var next []filling
		for _, f := range found {
			next = append(next, s.extend(r, f, p)...)
		}
		if p.Optional && !p.Wildcard {
			next = append(found, next...)
		}
		found = next[:min(len(next), maxItems)]
	}
	return found
}

// given holds the owner's values for a route, over the document's examples.
func (s *Survey) given(r *row) map[string]string {
	values := map[string]string{}
	examples := s.plan.Examples[Shape(r.Path)]
	maps.Copy(values, examples.Query)
	for i, p := range r.pathParams() {
		if i < len(examples.Path) && examples.Path[i] != "" {
			values[p.Name] = examples.Path[i]
		}
	}
	for pattern, params := range s.client.config.Params {
		if Shape(routes.Normalize("", strings.TrimPrefix(pattern, "GET "))) == Shape(r.Path) {
			maps.Copy(values, params)
		}
	}
	return values
}

func (s *Survey) extend(r *row, f filling, p routes.Param) []filling {
	if p.Wildcard {
		return nil
	}
	for _, list := range s.listsFor(r, f.values, p.Name) {
		var extended []filling
		for _, id := range idsIn(list.answer.Body, p.Name, list.own) {
			values := maps.Clone(f.values)
			values[p.Name] = id.value
			extended = append(extended, filling{values, &lookup{list: list.answer.Target, parameter: p.Name, ownList: list.own, id: id}})
		}
		if len(extended) > 0 {
			return extended
		}
	}
	return nil
}

type list struct {
	answer *Answer
	own    bool
}

// selfNaming are the parameters, besides those such as orderId, that mean the same in any list.
var selfNaming = []string{"username", "email", "sku", "isbn"}

// listsFor gives the answers that may hold a parameter's values, likeliest first.
func (s *Survey) listsFor(r *row, values map[string]string, name string) []list {
	before, _, _ := strings.Cut(r.Path+"/", "/:"+name+"/")
	before, _, _ = strings.Cut(before, ":"+name)
	parent := strings.TrimRight(parameter.ReplaceAllStringFunc(before, func(p string) string {
		return url.PathEscape(values[strings.Trim(p, ":?")])
	}), "/")
	above, noun := splitLast(parent)

	var lists []list
	add := func(own bool, fits func(path string) bool) {
		for _, a := range s.lists {
			if fits(strings.TrimRight(pathOf(a.Target), "/")) {
				lists = append(lists, list{a, own})
			}
		}
	}
	add(true, func(path string) bool { return path == parent })
	add(true, func(path string) bool { return path == parent+"/all" || path == parent+"/list" })
	add(true, func(path string) bool {
		_, last := splitLast(path)
		return noun != "" && isSameNoun(last, noun) && !strings.Contains(before, ":")
	})
	// /api/id/:id and /users/by-name/:name belong to the list above them.
	add(true, func(path string) bool {
		return path == above && (strings.HasSuffix(plainName(noun), plainName(name)) || slices.Contains([]string{"get", "show", "view", "detail", "details"}, noun))
	})
	if resource, isID := strings.CutSuffix(plainName(name), "id"); isID && len(resource) > 2 {
		add(true, func(path string) bool {
			_, last := splitLast(path)
			return isSameNoun(last, resource)
		})
		add(false, func(string) bool { return true })
	} else if slices.Contains(selfNaming, plainName(name)) {
		add(false, func(string) bool { return true })
	}
	return lists
}

func splitLast(path string) (above, last string) {
	i := strings.LastIndex(path, "/")
	return path[:max(i, 0)], path[i+1:]
}

func isSameNoun(a, b string) bool {
	a, b = plainName(a), plainName(b)
	return prose.Singular(a) == prose.Singular(b) || a == b+"es" || b == a+"es"
}

// Shape is equal for patterns that differ only in their parameters' names or a last slash.
func Shape(path string) string {
	return strings.TrimRight(parameter.ReplaceAllString(path, ":"), "/")
}

// target writes a request to the route. Values that its path does not take go in the query.
func (r *row) target(values map[string]string) string {
	path, _ := r.Fill(values)
	query := url.Values{}
	for name, value := range values {
		if !slices.ContainsFunc(r.pathParams(), func(p routes.Param) bool { return p.Name == name }) {
			query.Set(name, value)
		}
	}
	if len(query) > 0 {
		return path + "?" + query.Encode()
	}
	return path
}
