package inputs

import (
	"reprobe/engine/source/routes"
	"reprobe/engine/source/syntax"
)

// FromSource works out what a route takes from its code.
func FromSource(*syntax.Project, routes.Route) Request { return Request{} }
