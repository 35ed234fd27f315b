package rules

import (
	"slices"
	"strings"

	"reprobe/engine/audit/rules/internal/express"
	"reprobe/engine/audit/rules/internal/flow"
)

// Routes names the routes that the source declares, as "POST /orders/:id". Those
// that take whatever is left, and those with an unknown path, are left out.
func (p *Project) Routes() []string {
	names, _ := p.declared()
	return names
}

// Missing picks the routes that the source no longer declares, under any version.
// Unlike a boot, it sees other methods than GET. It picks none if some of the
// present routes are unknown, since any could be among them.
func (p *Project) Missing(routes []string) []string {
	names, complete := p.declared()
	if !complete {
		return nil
	}
	present := map[string]bool{}
	for _, name := range names {
		present[routeKey(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(routes), func(name string) bool {
		_, path, _ := strings.Cut(name, " ")
		return present[routeKey(name)] || present[routeKey("ALL "+path)]
	})
}

func (p *Project) declared() (names []string, complete bool) {
	complete = true
	for _, a := range p.apps {
		if a.stack != Express {
			continue
		}
		complete = complete && a.unparsed() == nil && a.serversUnknown() == nil
		for _, s := range a.servers() {
			for _, route := range s.Routes {
				for _, path := range route.Paths {
					if route.Unread || strings.Contains(path, flow.Unknown) {
						complete = false
					} else if route.Method != "options" && !strings.Contains(path, "*") {
						names = append(names, strings.ToUpper(route.Method)+" "+path)
					}
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), complete
}

// routeKey leaves out what a fix may change: the API's prefix and version, and the names of parameters.
func routeKey(name string) string {
	key, path, _ := strings.Cut(name, " ")
	for _, segment := range express.Segments(path) {
		switch {
		case segment == "api" || isVersion(segment):
		case segment[0] == ':':
			key += "/:"
		default:
			key += "/" + segment
		}
	}
	return key
}
