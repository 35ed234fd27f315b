package openapi

import (
	"net/url"
	"path"
	"strconv"
	"strings"

	"reprobe/engine/textfile"
)

// names knows what a $ref may call a schema: a file, an $id or an $anchor.
type names struct {
	byURI map[string]*node
	// bases has the URI against which each $ref is read.
	bases map[*node]*url.URL
	// members spares each $ref a search through thousands of schemas.
	members map[member]*node
}

type member struct {
	of  *node
	key string
}

const fewMembers = 16

func newNames() names {
	return names{map[string]*node{}, map[*node]*url.URL{}, map[member]*node{}}
}

func (x names) addFile(name string, root *node) {
	base := &url.URL{Scheme: "file", Path: path.Join("/", name)}
	x.byURI[base.String()] = root
	x.add(root, base)
}

func (x names) add(n *node, base *url.URL) {
	if id := n.Get("$id"); id != nil && id.Kind == textfile.String {
		if uri, err := base.Parse(id.Text); err == nil {
			x.name(uri, n)
			base = withFragment(uri, "")
		}
	}
	for _, item := range n.Items {
		if n.Kind == textfile.Object && len(n.Items) > fewMembers {
			x.members[member{n, item.Key}] = item
		}
		switch {
		case item.Kind != textfile.String:
			x.add(item, base)
		case item.Key == "$ref":
			x.bases[item] = base
		case item.Key == "$anchor", item.Key == "$dynamicAnchor":
			x.name(withFragment(base, item.Text), n)
		}
	}
}

func (x names) name(uri *url.URL, n *node) {
	if x.byURI[uri.String()] == nil {
		x.byURI[uri.String()] = n
	}
}

func withFragment(uri *url.URL, fragment string) *url.URL {
	changed := *uri
	changed.Fragment, changed.RawFragment = fragment, ""
	return &changed
}

// lookUp follows a $ref as JSON Schema does, or gives nil.
func (x names) lookUp(ref *node) *node {
	base := x.bases[ref]
	if base == nil {
		return nil
	}
	switch uri, err := base.Parse(ref.Text); {
	case err != nil:
		return nil
	case strings.HasPrefix(uri.Fragment, "/"):
		return x.descend(x.byURI[withFragment(uri, "").String()], uri.Fragment)
	default:
		return x.byURI[uri.String()]
	}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// descend follows a JSON pointer, or gives nil.
func (x names) descend(n *node, pointer string) *node {
	if pointer == "" {
		return n
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		switch index, err := strconv.Atoi(step); {
		case n == nil:
			return nil
		case err == nil && n.Kind == textfile.List && index >= 0 && index < len(n.Items):
			n = n.Items[index]
		case len(n.Items) > fewMembers:
			n = x.members[member{n, pointerEscapes.Replace(step)}]
		default:
			n = n.Get(pointerEscapes.Replace(step))
		}
	}
	return n
}
