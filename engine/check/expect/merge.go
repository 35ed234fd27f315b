package expect

import (
	"cmp"
	"fmt"
	"slices"

	"reprobe/engine/prose"
	"reprobe/engine/textfile"
)

// Merge gives f's text with all that changed from base to theirs, comments
// included. Where both changed one value, f's stays, and a clash names the two.
// Two sound changes may together make a text that is not valid.
func (f *File) Merge(base, theirs *File) (text string, clashes []string, err error) {
	m := &merger{declarations: map[*node]*Declaration{}}
	var layouts []layout
	for _, file := range []*File{base, f, theirs} {
		if file, _, err = file.asList(); err != nil {
			return "", nil, err
		}
		for _, d := range file.Declarations {
			m.declarations[d.node] = d
		}
		layouts = append(layouts, file.layout())
	}
	return m.container(place{}, layouts[0], layouts[1], layouts[2]), m.clashes, nil
}

// merger joins two changes of one text.
type merger struct {
	declarations map[*node]*Declaration
	clashes      []string
}

// place says where in the file a value stands.
type place struct {
	name string
	// whole marks what is only ever taken from one side, such as an expected value.
	whole bool
}

var wholeKeys = []string{"equals", "notEquals", "contains", "notContains", "oneOf", "status", "type", "params", "query"}

func (m *merger) enter(outer place, p *piece) place {
	inner := place{outer.name, outer.whole || slices.Contains(wholeKeys, p.node.Key)}
	switch label := cmp.Or(p.node.Get("path"), p.node.Get("route")); {
	case m.declarations[p.node] != nil:
		inner.name = m.declarations[p.node].Label()
	case outer.name == "" || p.node.Key == "json" || p.node.Key == "steps":
	case p.node.Key != "":
		inner.name += " › " + p.node.Key
	case label != nil:
		inner.name += " › " + label.Text
	}
	return inner
}

func (m *merger) clash(at place, mine, theirs *piece) {
	show := func(p *piece) string {
		if p == nil {
			return "removed it"
		}
		return "wrote " + prose.Cut(p.node.JSON(), 160)
	}
	m.clashes = append(m.clashes, fmt.Sprintf("%s: you %s, and they %s", cmp.Or(at.name, "The file's outline"), show(mine), show(theirs)))
}

// value merges one value, whose base is nil if both added it. It also gives the comments that lost their place.
func (m *merger) value(at place, base, mine, theirs *piece) (text string, comments []string) {
	unchanged := func(p *piece) bool { return base != nil && p.value() == base.value() }
	switch {
	case theirs.text == mine.text || base != nil && theirs.text == base.text:
		return mine.text, nil
	case base != nil && mine.text == base.text:
		return theirs.text, nil
	}
	agree := unchanged(mine) || unchanged(theirs) || mine.value() == theirs.value()
	kind := mine.node.Kind
	if kind >= textfile.List && theirs.node.Kind == kind && (base == nil || base.node.Kind == kind) &&
		(agree || m.divisible(at, base, mine, theirs)) {
		var before layout
		if base != nil {
			before = layOut(base.source, base.node)
		}
		return m.container(at, before, layOut(mine.source, mine.node), layOut(theirs.source, theirs.node)), nil
	}
	if unchanged(mine) {
		return theirs.text, without(mine.comments(), base, theirs)
	}
	if !agree {
		m.clash(at, mine, theirs)
	}
	return mine.text, without(theirs.comments(), base, mine)
}

// divisible says that what two people changed within a value can stand together.
// It cannot where one changed the request, and the other what it should answer.
func (m *merger) divisible(at place, base, mine, theirs *piece) bool {
	if base == nil {
		return !at.whole && mine.node.Key != "steps"
	}
	return !at.whole && (mine.node.Get("flow") != nil || m.subject(*mine) == m.subject(*theirs))
}

func (m *merger) subject(p piece) string {
	switch {
	case p.isComment() || p.key != "":
		return ""
	case m.declarations[p.node] != nil:
		return m.declarations[p.node].subject()
	default:
		return subjectOf(p.node)
	}
}

func (m *merger) container(at place, base, mine, theirs layout) string {
	slots, inOrder := m.align(base, mine, theirs)
	if !inOrder && at.name != "" {
		m.clashes = append(m.clashes, at.name+": you both changed the order")
	}
	merged := mine
	if len(mine.pieces) == 0 {
		merged.end = theirs.end
	}
	merged.pieces = nil
	for _, s := range slots {
		kept, comments := m.resolve(at, s)
		merged.pieces = append(merged.pieces, mine.fit(commentPieces(comments))...)
		if kept == nil {
			continue
		}
		if i := lastValue(mine.pieces); s.mine == nil && !kept.isComment() && i >= 0 {
			kept.space = mine.pieces[i].space
		}
		merged.pieces = append(merged.pieces, *kept)
	}
	return merged.String()
}

// resolve gives what stays of a slot, which may be nothing.
func (m *merger) resolve(outer place, s *slot) (kept *piece, comments []string) {
	one := new(*cmp.Or(s.mine, s.theirs))
	both := s.mine != nil && s.theirs != nil
	switch {
	case !both && s.base == nil, both && one.isComment():
		return one, nil
	case one.isComment():
		return nil, nil
	case both:
		one.text, comments = m.value(m.enter(outer, one), s.base, s.mine, s.theirs)
		return one, comments
	case one.value() != s.base.value():
		if m.clash(m.enter(outer, one), s.mine, s.theirs); s.mine != nil {
			return one, nil
		}
	}
	return nil, without(one.comments(), s.base)
}
