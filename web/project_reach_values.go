package web

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v4"

	"reprobe/store"
)

// newQueryFields is how many query parameters one saving of the form can add.
const newQueryFields = 2

var pathParameter = regexp.MustCompile(`:\w+|\*`)

// givenValues are the values that a project's config has for one route, as they are written there.
type givenValues struct {
	// key is how the config spells the route.
	key    string
	byName map[string]string
}

type valuesByRoute map[string]map[string]string

func valuesGiven(overlay string) valuesByRoute {
	var config struct{ Params valuesByRoute }
	// What cannot be read back counts as not given.
	_ = yaml.Unmarshal([]byte(overlay), &config)
	return config.Params
}

func (v valuesByRoute) of(route string) givenValues {
	if values, found := v["GET "+route]; found {
		return givenValues{"GET " + route, values}
	}
	return givenValues{route, v[route]}
}

// pathNames are the route's own parameters, with * for a wildcard that has no name.
func (d reachData) pathNames() (names []string) {
	for _, match := range pathParameter.FindAllString(d.route, -1) {
		if name := strings.TrimPrefix(match, ":"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// queryNames are the other values that the route has been given.
func (d reachData) queryNames() []string {
	inPath := d.pathNames()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.values.byName)), func(name string) bool { return slices.Contains(inPath, name) })
}

// valuesChange keeps each value that the form left out or left alone, and takes away one that was emptied.
func (d reachData) valuesChange(c echo.Context) (overlayChange, error) {
	form, err := c.FormParams()
	if err := cmp.Or(err, required(c, "route")); err != nil {
		return overlayChange{}, err
	}
	values := map[string]string{}
	maps.Copy(values, d.values.byName)
	for _, name := range slices.Concat(d.pathNames(), d.queryNames()) {
		switch typed := form.Get("value-" + name); {
		case !form.Has("value-"+name) || typed == values[name]:
		case strings.TrimSpace(typed) == "":
			delete(values, name)
		default:
			values[name] = literal(typed)
		}
	}
	for i := range newQueryFields {
		nameField, valueField := fmt.Sprint("query-name-", i), fmt.Sprint("query-value-", i)
		name := strings.Trim(form.Get(nameField), " ?&=")
		if name == "" && strings.TrimSpace(form.Get(valueField)) == "" {
			continue
		}
		if name == "" || strings.ContainsAny(name, "=&") {
			return overlayChange{}, &store.Invalid{Field: nameField, Message: "Give the parameter's name alone, such as q."}
		}
		if err := required(c, valueField); err != nil {
			return overlayChange{}, err
		}
		values[name] = literal(form.Get(valueField))
	}
	if len(values)+len(d.values.byName) == 0 {
		return overlayChange{}, &store.Invalid{Message: "Give at least one value."}
	}
	return overlayChange{keys: []string{"params", d.values.key}, value: values}, nil
}
