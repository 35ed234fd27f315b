package openapi

import "slices"

// required leaves out what is only ever sent to the app, such as a password.
func required(names *node, writeOnly []string) []any {
	kept, seen := []any{}, map[string]bool{}
	for _, name := range names.Items {
		if _, left := slices.BinarySearch(writeOnly, name.Text); !left && !seen[name.Text] {
			kept, seen[name.Text] = append(kept, name.Text), true
		}
	}
	return kept
}

// writeOnlyOf adds a schema's write-only properties to those that are known, and sorts them.
func (b *bundle) writeOnlyOf(schema *node, known []string) []string {
	names := slices.Clone(known)
	for _, part := range b.partsOf(schema) {
		for _, property := range itemsOf(part.Get("properties")) {
			if slices.ContainsFunc(b.partsOf(property), func(n *node) bool { return isTrue(n.Get("writeOnly")) }) {
				names = append(names, property.Key)
			}
		}
	}
	b.steps += len(names)
	slices.Sort(names)
	return slices.Compact(names)
}

// partsOf lists a schema, and each that it takes in through $ref and allOf.
func (b *bundle) partsOf(schema *node) []*node {
	parts, seen := []*node{schema}, map[*node]bool{schema: true}
	for i := 0; i < len(parts) && b.steps <= maxSteps; i++ {
		taken := slices.Clone(itemsOf(parts[i].Get("allOf")))
		if ref := parts[i].Get("$ref"); ref != nil {
			referred, _ := b.spec.follow(ref) // Converting the schema reports a bad $ref.
			taken = append(taken, referred)
		}
		b.steps += 1 + len(taken)
		for _, part := range taken {
			if part != nil && !seen[part] {
				parts, seen[part] = append(parts, part), true
			}
		}
	}
	return parts
}
