package openapi

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/value"
)

// basePath picks the base under which most paths are routes of the app: a
// document often names the server behind a gateway, not the app by itself.
func (s *spec) basePath(paths *node, known []string) string {
	var local, remote []string
	if base := s.root.Get("basePath"); base != nil {
		local = append(local, cleanBase(textOf(base)))
	}
	for _, server := range itemsOf(s.root.Get("servers")) {
		if base, isLocal := serverPath(server); isLocal {
			local = append(local, base)
		} else {
			remote = append(remote, base)
		}
	}
	best, hits := bestBase(slices.Concat(local, remote, []string{""}), paths, known)
	// A document may also leave out the prefix that the app mounts it under.
	if hits == 0 {
		if mounted, hits := bestBase(prefixesOf(known), paths, known); hits > 0 {
			return mounted
		}
	}
	return best
}

// bestBase gives the first of the bases under which most paths are known.
func bestBase(bases []string, paths *node, known []string) (best string, mostHits int) {
	shapes := shapesOf(known)
	var documented []string
	for _, entry := range itemsOf(paths) {
		// Any prefix of any app fits "/", which therefore says nothing.
		if shape := value.ParseTemplate(join("", entry.Key)).Shape(); shape != "" {
			documented = append(documented, shape)
		}
	}
	for i, base := range bases {
		hits := 0
		for _, shape := range documented {
			if shapes[base+shape] {
				hits++
			}
		}
		if i == 0 || hits > mostHits {
			best, mostHits = base, hits
		}
	}
	return best, mostHits
}

var mountPoint = regexp.MustCompile(`^(/(api|rest|v\d[\d.]*))+/`)

func prefixesOf(paths []string) []string {
	var prefixes []string
	for _, path := range paths {
		for prefix := strings.TrimSuffix(mountPoint.FindString(path), "/"); prefix != ""; prefix = prefix[:strings.LastIndex(prefix, "/")] {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

func shapesOf(paths []string) map[string]bool {
	shapes := map[string]bool{}
	for _, path := range paths {
		shapes[value.ParseTemplate(path).Shape()] = true
	}
	return shapes
}

func serverPath(server *node) (base string, local bool) {
	address := textOf(server.Get("url"))
	for _, variable := range itemsOf(server.Get("variables")) {
		address = strings.ReplaceAll(address, "{"+variable.Key+"}", textOf(variable.Get("default")))
	}
	if _, rest, hasHost := strings.Cut(address, "//"); hasHost || strings.HasPrefix(address, "localhost") {
		host, path, _ := strings.Cut(cmp.Or(rest, address), "/")
		name := (&url.URL{Host: host}).Hostname()
		return cleanBase(path), name == "localhost" || name == "127.0.0.1"
	}
	return cleanBase(address), true
}

func cleanBase(path string) string {
	return strings.TrimSuffix("/"+strings.Trim(path, "./"), "/")
}
