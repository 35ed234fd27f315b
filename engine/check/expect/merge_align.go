package expect

import "slices"

// slot is one comment or value through three versions. It is nil in those that lack it.
type slot struct{ base, mine, theirs *piece }

// align finds each piece in the other versions, and puts them all in one order.
// That is mine, unless only they moved something. inOrder is false if both did.
func (m *merger) align(base, mine, theirs layout) (slots []*slot, inOrder bool) {
	same := func(p piece) string {
		switch {
		case p.isComment():
			return p.text
		case p.key != "" || mine.open == "":
			return "key " + p.node.Key
		default:
			return "value " + p.value()
		}
	}
	akin := func(p piece) string {
		if p.isComment() || p.key != "" {
			return ""
		}
		return kinship(p.node)
	}
	ofMine, ofTheirs := make([]*slot, len(mine.pieces)), make([]*slot, len(theirs.pieces))
	toMine, toTheirs := pair(base.pieces, mine.pieces, same, m.subject, akin), pair(base.pieces, theirs.pieces, same, m.subject, akin)
	var shared []*slot
	for i := range base.pieces {
		s := &slot{base: &base.pieces[i]}
		if j := toMine[i]; j >= 0 {
			s.mine, ofMine[j] = &mine.pieces[j], s
		}
		if j := toTheirs[i]; j >= 0 {
			s.theirs, ofTheirs[j] = &theirs.pieces[j], s
		}
		if s.mine != nil && s.theirs != nil && !s.base.isComment() {
			shared = append(shared, s)
		}
	}
	addedByMe, addedByThem := unpaired(ofMine), unpaired(ofTheirs)
	twins := pair(pick(mine.pieces, addedByMe), pick(theirs.pieces, addedByThem), same, m.subject)
	for n, i := range addedByMe {
		if ofMine[i] = (&slot{mine: &mine.pieces[i]}); twins[n] >= 0 {
			j := addedByThem[twins[n]]
			ofMine[i].theirs, ofTheirs[j] = &theirs.pieces[j], ofMine[i]
		}
	}
	for _, j := range unpaired(ofTheirs) {
		ofTheirs[j] = &slot{theirs: &theirs.pieces[j]}
	}

	order := func(side []*slot) []*slot {
		return slices.DeleteFunc(slices.Clone(side), func(s *slot) bool { return !slices.Contains(shared, s) })
	}
	// The order of an object's members means nothing.
	theyMoved := mine.open == "[" && !slices.Equal(order(ofTheirs), shared) && !slices.Equal(order(ofTheirs), order(ofMine))
	if theyMoved && slices.Equal(order(ofMine), shared) {
		return weave(ofTheirs, ofMine), true
	}
	return weave(ofMine, ofTheirs), !theyMoved
}

func unpaired(slots []*slot) []int {
	var indexes []int
	for i, s := range slots {
		if s == nil {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func pick(pieces []piece, indexes []int) []piece {
	picked := make([]piece, len(indexes))
	for n, i := range indexes {
		picked[n] = pieces[i]
	}
	return picked
}

func (s *slot) piece() piece {
	if s.mine != nil {
		return *s.mine
	}
	return *s.theirs
}

// weave puts what only second has among first. A value, or a comment on its
// line, stays after what it followed. Any other comment stays before what it led up to.
func weave(first, second []*slot) []*slot {
	woven := slices.Clone(first)
	leads := func(s *slot) bool { return s.piece().isComment() && !s.piece().trails() }
	at := 0
	for _, s := range second {
		if i := slices.Index(woven, s); i >= 0 {
			at = i + 1
		} else if !leads(s) {
			// What the other added in the same place comes first.
			for next := at; !s.piece().isComment() && next < len(woven) && !slices.Contains(second, woven[next]); next++ {
				if !leads(woven[next]) {
					at = next + 1
				}
			}
			woven, at = slices.Insert(woven, at, s), at+1
		}
	}
	at = len(woven)
	for _, s := range slices.Backward(second) {
		if i := slices.Index(woven, s); i >= 0 {
			at = i
		} else {
			woven = slices.Insert(woven, at, s)
		}
	}
	return woven
}
