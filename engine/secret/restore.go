package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/report"
)

// Restore gives an earlier crash as it must be sent: with the masked parts of its
// path put back from the app's routes and the config's params. What cannot be known stays masked.
func (m *Masker) Restore(earlier report.Recheck, routes []report.Route) report.Recheck {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, masked, _ := strings.Cut(earlier.Route, " ")
	fitting := slices.DeleteFunc(slices.Clone(routes), func(r report.Route) bool { return !fits(earlier.Route, r.Name()) })
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(fitting, func(r report.Route) bool { return m.maskAll(r.Path) != masked && m.text(r.Path, inName) != masked })
	}
	if len(fitting) != 1 {
		return earlier
	}
	route := fitting[0]
	earlier.Route, earlier.Request = route.Name(), m.restoreTarget(earlier.Request, route.Path)
	if last := len(earlier.Steps) - 1; last >= 0 {
		earlier.Steps = slices.Clone(earlier.Steps)
		earlier.Steps[last].Route = m.restoreTarget(earlier.Steps[last].Route, route.Path)
	}
	return earlier
}

// MaskedRoute gives the place of the one route that a masked name can stand for, or -1.
func MaskedRoute(name string, routes []report.Route) int {
	fitting := func(r report.Route) bool { return fits(name, r.Name()) }
	if i := slices.IndexFunc(routes, fitting); !slices.ContainsFunc(routes[i+1:], fitting) {
		return i
	}
	return -1
}

// maskAll masks every value that the owner gave, as the reports of old incidents did.
func (m *Masker) maskAll(text string) string {
	for _, value := range m.given {
		if len(value) >= shortest {
			text = strings.ReplaceAll(text, value, Mask)
		}
	}
	return text
}

func (m *Masker) restoreTarget(target, route string) string {
	path, query, hasQuery := strings.Cut(target, "?")
	segments, declared := strings.Split(path, "/"), strings.Split(route, "/")
	for i, segment := range segments[:min(len(segments), len(declared))] {
		whole := declared[i]
		if name, isParameter := strings.CutPrefix(whole, ":"); isParameter {
			whole = url.PathEscape(m.params[route][name])
		}
		if fits(segment, whole) {
			segments[i] = whole
		}
	}
	if path = strings.Join(segments, "/"); hasQuery {
		return path + "?" + query
	}
	return path
}

// fits says whether masking could have made masked of whole.
func fits(masked, whole string) bool {
	if !strings.Contains(masked, Mask) {
		return masked == whole
	}
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(masked), regexp.QuoteMeta(Mask), "[^/]+")+"$", whole)
	return matched
}
