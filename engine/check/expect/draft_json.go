package expect

import (
	"slices"
	"strconv"

	"reprobe/engine/textfile"
	"reprobe/engine/value"
)

const (
	maxDraftChecks = 10
	maxDraftDepth  = 4
	maxPinnedText  = 100
)

// field is one place in a JSON answer, as each sample has it.
type field struct {
	path    string
	depth   int
	samples []*node
	// loose says that its value must not be pinned, by its own name or a parent's.
	loose bool
}

// jsonChecks goes breadth first, so that what is cut is the deepest.
func (d drafter) jsonChecks(documents []*node, exact bool) []*node {
	var checks []*node
	for queue := []field{{samples: documents, loose: !exact || d.generated(documents)}}; len(queue) > 0 && len(checks) < maxDraftChecks; queue = queue[1:] {
		f := queue[0]
		condition, children := d.describe(f)
		if _, err := value.ParsePath(f.path); condition != nil && err == nil {
			path := f.path
			if path == "" {
				path = "$"
			}
			checks = append(checks, objectNode("", textNode("path", path), condition))
		}
		queue = append(queue, children...)
	}
	return checks
}

// describe gives a condition for the field itself, which may be nil, and the fields inside it.
func (d drafter) describe(f field) (*node, []field) {
	first := f.samples[0]
	typeName, sameType := agreed(f.samples, func(n *node) string { return value.Type((&node{Kind: n.Kind}).Value()) })
	_, same := agreed(f.samples, (*node).JSON)
	switch {
	case !sameType, f.loose && first.Kind == textfile.Null:
		return trueNode("exists"), nil
	case same && !f.loose && d.pinnable(first):
		pinned := *first
		pinned.Key = "equals"
		return &pinned, nil
	case first.Kind == textfile.Object && f.depth < maxDraftDepth:
		if children := d.members(f); children != nil {
			return nil, children
		}
	case first.Kind == textfile.List && !f.loose && f.depth < maxDraftDepth:
		if _, sameLength := agreed(f.samples, func(n *node) string { return strconv.Itoa(len(n.Items)) }); sameLength {
			return numberNode("length", len(first.Items)), firstItem(f)
		}
	}
	return textNode("type", typeName), nil
}

// pinnable takes a lasting scalar, or a short list of them.
func (d drafter) pinnable(n *node) bool {
	if n.Kind == textfile.List {
		return len(n.JSON()) <= maxPinnedText && !slices.ContainsFunc(n.Items, func(item *node) bool { return !d.pinnable(item) })
	}
	return n.Kind != textfile.Object && d.lasts(n.Key, n)
}

// members gives the fields that each sample has.
func (d drafter) members(f field) []field {
	var children []field
	for _, member := range f.samples[0].Items {
		child := field{
			path:  value.Field(f.path, member.Key),
			depth: f.depth + 1,
			loose: f.loose || volatileName(member.Key) || secretName(member.Key),
		}
		for _, sample := range f.samples {
			child.samples = append(child.samples, sample.Get(member.Key))
		}
		if !slices.Contains(child.samples, nil) && d.lasts("", textNode("", member.Key)) {
			if children = append(children, child); len(children) == maxDraftChecks {
				break
			}
		}
	}
	return children
}

func firstItem(list field) []field {
	item := field{path: value.Item(list.path, 0), depth: list.depth + 1}
	for _, sample := range list.samples {
		if len(sample.Items) == 0 {
			return nil
		}
		item.samples = append(item.samples, sample.Items[0])
	}
	return []field{item}
}
