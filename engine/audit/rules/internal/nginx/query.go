package nginx

// Own lists the block's own directives of that name.
func (d *Directive) Own(name string) []*Directive {
	var found []*Directive
	for _, child := range d.Block {
		if child.Name == name {
			found = append(found, child)
		}
	}
	return found
}

// All lists the directives of that name in the block, at any depth.
func (d *Directive) All(name string) []*Directive {
	var found []*Directive
	for _, child := range d.Block {
		if child.Name == name {
			found = append(found, child)
		}
		found = append(found, child.All(name)...)
	}
	return found
}

// InForce lists the directives of that name which apply in the block. A block
// inherits them from the one around it only if it has none of its own.
func (d *Directive) InForce(name string) []*Directive {
	for at := d; at != nil; at = at.Parent {
		if own := at.Own(name); len(own) > 0 {
			return own
		}
	}
	return nil
}

// Arg is one argument, or "". A negative index counts from the end.
func (d *Directive) Arg(i int) string {
	if i < 0 {
		i += len(d.Args)
	}
	if i < 0 || i >= len(d.Args) {
		return ""
	}
	return d.Args[i]
}

// Expand puts in place of each include the directives that load gives for it.
// An include for which load gives none stays.
func (d *Directive) Expand(load func(pattern string) []*Directive) {
	var block []*Directive
	for _, child := range d.Block {
		var included []*Directive
		if child.Name == "include" {
			included = load(child.Arg(0))
		}
		if included == nil {
			child.Expand(load)
			included = []*Directive{child}
		}
		for _, directive := range included {
			directive.Parent = d
		}
		block = append(block, included...)
	}
	d.Block = block
}
