package expect

import (
	"slices"
	"strings"
)

// shapes finds the declared routes that a path could fit, without trying each of them.
// A shape is a path with ":" in place of each segment that holds a parameter.
type shapes struct {
	// layouts are few, however many routes there are. Each says which segments are parameters.
	layouts [][]bool
}

// add gives the shape of a route whose parameters are written :name.
func (s *shapes) add(route string) string {
	if layout := layoutOf(route); !slices.ContainsFunc(s.layouts, func(known []bool) bool { return slices.Equal(known, layout) }) {
		s.layouts = append(s.layouts, layout)
	}
	return shapeOf(route)
}

// fitting lists each shape that a request's path could have.
func (s *shapes) fitting(r Request) (found []string) {
	path, _ := r.split()
	segments := segmentsOf(path)
	for _, layout := range s.layouts {
		if len(layout) != len(segments) {
			continue
		}
		if shape := shapeWith(layout, segments); !slices.Contains(found, shape) {
			found = append(found, shape)
		}
	}
	return found
}

func shapeOf(route string) string { return shapeWith(layoutOf(route), segmentsOf(route)) }

func segmentsOf(path string) []string { return strings.Split(strings.TrimRight(path, "/"), "/") }

func layoutOf(route string) (layout []bool) {
	for _, segment := range segmentsOf(route) {
		layout = append(layout, strings.Contains(segment, ":"))
	}
	return layout
}

func shapeWith(layout []bool, segments []string) string {
	shape := slices.Clone(segments)
	for i, isParameter := range layout {
		if isParameter {
			shape[i] = ":"
		}
	}
	return strings.Join(shape, "/")
}
