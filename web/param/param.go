// Package param reads the values in a request's address, for the pages and the API alike.
package param

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"reprobe/store"
)

// ID gives 0, which no row has, for a path parameter that is no number.
func ID(c echo.Context, name string) int64 {
	id, err := strconv.ParseInt(c.Param(name), 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// Number reads a whole number from the query, and gives 0 when it is absent.
func Number(c echo.Context, name string) (int64, error) {
	text := c.QueryParam(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		return 0, Invalid(name, text, "a whole number")
	}
	return int64(n), nil
}

// OneOf reads one of some values from the query. The first is the default.
func OneOf(c echo.Context, name string, values ...string) (string, error) {
	given := c.QueryParam(name)
	switch {
	case given == "":
		return values[0], nil
	case slices.Contains(values, given):
		return given, nil
	}
	named := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	return "", Invalid(name, given, fmt.Sprintf("one of %q", named))
}

// Invalid refuses a value of the query, and says what is wanted in its place.
func Invalid(name, given, wanted string) error {
	return &store.Invalid{Field: name, Message: fmt.Sprintf("The address has %s=%q, which must be %s.", name, given, wanted)}
}
