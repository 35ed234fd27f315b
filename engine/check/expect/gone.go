package expect

import (
	"regexp"
	"slices"
	"strings"
)

const noSuchRoute = "the app has no such route"

// KnowRoutes gives the paths of all the app's routes, so that a declaration which names none of them is broken.
func (s *Set) KnowRoutes(paths []string) {
	if s != nil {
		s.served = paths
	}
}

var variablePart = regexp.MustCompile(`[:*{(]`)

// lacksRoute says that no route of the app could take a declared path, whatever its parameters.
func (s *Set) lacksRoute(declared string) bool {
	return len(s.served) > 0 && !slices.ContainsFunc(s.served, func(path string) bool { return mayTake(path, declared) })
}

func mayTake(route, declared string) bool {
	ours, theirs := strings.Split(strings.Trim(route, "/"), "/"), strings.Split(strings.Trim(declared, "/"), "/")
	for i, part := range ours {
		switch {
		case strings.ContainsAny(part, "*?"):
			return true
		case i == len(theirs), !strings.EqualFold(part, theirs[i]) && !variablePart.MatchString(part):
			return false
		}
	}
	return len(ours) == len(theirs)
}
