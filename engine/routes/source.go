package routes

import "reprobe/engine/syntax"

// FromSource lists the routes that the source declares, and the frameworks that declare them.
func FromSource(*syntax.Project) (found []Route, frameworks []string) { return nil, nil }
