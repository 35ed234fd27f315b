package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprobe/engine/scenario"
	"reprobe/engine/value"
)

// record is something that the app holds, and how a step can name it.
type record struct {
	// name begins the names of its captures: "order3".
	name, noun string
	// source is the answer that shows it.
	source *source
	// fields is the record as JSON, at that path of the answer.
	fields map[string]any
	at     string
	// id is its key where there is nothing else of it, and where is how to capture that. Without where, it is the same on every boot.
	id    any
	where string
	// sent holds what it was made with, and made says that Reprobe made it.
	sent map[string]any
	made bool
	// parents holds the records that its path or its body named, by their nouns.
	parents map[string]*record
	// from is the operation that listed or made it.
	from *operation
	// account is set when the record is an actor's own.
	account *account
}

// making names the step that made the record, which need not be the one that shows its id.
func (r *record) making() string { return "made " + r.name }

// stock is what is known of the app's records.
type stock struct {
	// nouns holds what the operations list or make, and named those that some path names.
	nouns, named map[string]bool
	// listed holds the records that the app came with, by noun.
	listed map[string][]*record
	// shared holds one record of each kind and owner, for the requests that leave it as it is.
	shared map[sharedKey]*record
	// making holds the operations whose records are being made, so that none waits for itself.
	making map[*operation]bool
	// seen holds values that the first answers had, by the plain name of their field.
	seen   map[string][]any
	counts map[string]int
}

type sharedKey struct {
	maker *operation
	owner string
}

func newStock() stock {
	return stock{
		named: map[string]bool{}, listed: map[string][]*record{}, shared: map[sharedKey]*record{},
		making: map[*operation]bool{}, seen: map[string][]any{}, counts: map[string]int{},
	}
}

func (e *explorer) newName(stem string) string {
	e.counts[stem]++
	return fmt.Sprint(stem, e.counts[stem])
}

// recordFor gives the call's record of a kind, which it finds or makes if the call has none.
func (e *explorer) recordFor(op *operation, noun string, c *call, fresh bool) *record {
	r := c.records[noun]
	switch {
	case r != nil || noun == "":
		return r
	case e.isAccountNoun(noun) && !c.onlyListed && op.aimsAtOthers:
		r = e.accountRecord(e.accountNamed(scenario.Other), noun)
	case e.isAccountNoun(noun) && !c.onlyListed:
		r = e.accountRecord(e.accountOf(c), noun)
	case fresh:
		r = e.create(op, noun, c)
	default:
		r = e.sharedRecord(op, noun, c)
	}
	if candidates := e.listedFor(op, noun); r == nil && len(candidates) > 0 {
		r = candidates[0]
	}
	if r != nil {
		c.records[noun] = r
		for parent, record := range r.parents {
			if c.records[parent] == nil && op.names(parent) {
				c.records[parent] = record
			}
		}
	}
	return r
}

func (e *explorer) sharedRecord(op *operation, noun string, c *call) *record {
	makers := e.makersOf(op, noun)
	if len(makers) == 0 || c.onlyListed {
		return nil
	}
	key := sharedKey{makers[0], c.as}
	holdsTheSame := func(r *record) bool {
		return !slices.ContainsFunc(
			makers[0].params,
			func(p param) bool { return c.records[p.noun] != nil && c.records[p.noun] != r.parents[p.noun] },
		)
	}
	if r := e.shared[key]; r != nil && holdsTheSame(r) {
		return r
	}
	r := e.create(op, noun, &call{as: c.as, records: c.records})
	if e.shared[key] == nil {
		e.shared[key] = r
	}
	return r
}

func (e *explorer) makersOf(op *operation, noun string) []*operation {
	return nearest(op, e.where(func(other *operation) bool { return other.role == creates && other.noun == noun && !e.making[other] }))
}

// create makes a new record, under the parents that the call has. It gives nil if it cannot.
func (e *explorer) create(op *operation, noun string, c *call) *record {
	if c.onlyListed {
		return nil
	}
	for _, maker := range firstOf(e.makersOf(op, noun), 2) {
		if maker.last == nil || maker.accepted == nil && maker.retry {
			e.reach(maker)
		}
		if maker.accepted == nil {
			continue
		}
		own := &call{as: e.actorFor(maker, c.as), records: maps.Clone(c.records), fresh: c.fresh}
		e.making[maker] = true
		x := e.do(maker, own)
		e.making[maker] = false
		if x != nil && x.Accepted() {
			return e.locate(maker, own, x)
		}
	}
	return nil
}

// listedFor gives the records that the app came with, from the list whose path is nearest.
func (e *explorer) listedFor(op *operation, noun string) []*record {
	best := 0
	for _, r := range e.listed[noun] {
		best = max(best, closeness(op, r.from))
	}
	return slices.DeleteFunc(slices.Clone(e.listed[noun]), func(r *record) bool { return closeness(op, r.from) < best })
}

// keyOf gives the value by which a parameter or a field names a record. As a rule that is a placeholder.
func (e *explorer) keyOf(r *record, name string, c *call) (key any, known bool) {
	if r == nil {
		return nil, false
	}
	if r.made {
		c.after = append(c.after, r.making())
	}
	if r.account != nil {
		if key, known := r.account.key(name); known {
			return key, true
		}
	}
	field := keyField(r.fields, name, r.noun)
	sent, wasSent := lookUp(r.sent, name, strings.TrimPrefix(scenario.PlainName(name), r.noun))
	switch isExact := scenario.PlainName(field) == scenario.PlainName(name); {
	case wasSent && !isExact && !strings.HasSuffix(scenario.PlainName(name), "id"):
		return sent, true
	case field != "" && e.isLiteral(c):
		return r.fields[field], true
	case field != "" && field == keyField(r.fields, "id", r.noun):
		return e.capture(r.source, r.name, value.Field(r.at, field)), true
	case field != "":
		return e.capture(r.source, r.name+"-"+scenario.PlainName(field), value.Field(r.at, field)), true
	case r.where != "" && !e.isLiteral(c):
		return e.capture(r.source, r.name, r.where), true
	case r.id != nil:
		return r.id, true
	}
	return sent, wasSent
}

// isLiteral says that a call is one of an actor's own steps, which can use no other step's captures.
func (e *explorer) isLiteral(c *call) bool { return c.as == "" }

// keyField picks the field of a record that a parameter of that name means.
func keyField(fields map[string]any, name, noun string) string {
	wanted := []string{scenario.PlainName(name)}
	// orderId, or mid, is the id of an order.
	if i := slices.IndexFunc(keyWord, func(suffix string) bool { return strings.HasSuffix(strings.TrimSuffix(wanted[0], "s"), suffix) }); i >= 0 {
		wanted = append(wanted, keyWord[i], noun+keyWord[i])
	}
	wanted = append(wanted, "id", noun+"id", "uuid", "pk", "slug", "code", "key", "insertid", "insertedid", "lastid", "lastinsertrowid")
	keys := slices.Sorted(maps.Keys(fields))
	for _, plain := range wanted {
		if i := slices.IndexFunc(keys, func(key string) bool { return scenario.PlainName(key) == plain && isKey(fields[key]) }); i >= 0 {
			return keys[i]
		}
	}
	// book_id is the id in a list of books, and bookingid, which reads like paid, only where there is nothing else.
	ids := slices.DeleteFunc(keys, func(key string) bool {
		return !strings.HasSuffix(key, "_id") && !strings.HasSuffix(key, "Id") && !strings.HasSuffix(key, "ID") &&
			(len(fields) > 1 || !strings.HasSuffix(key, "id"))
	})
	if len(ids) == 1 && isKey(fields[ids[0]]) {
		return ids[0]
	}
	return ""
}

// isKey says that a value could name a record in a path.
func isKey(v any) bool {
	switch v := v.(type) {
	case string:
		return v != "" && len(v) <= 200 && v != "." && v != ".."
	case nil, bool, []any, map[string]any:
		return false
	}
	return true
}

// lookUp finds a value by any of these names, however it is spelt.
func lookUp(values map[string]any, names ...string) (any, bool) {
	for _, name := range names {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if scenario.PlainName(key) == scenario.PlainName(name) && isKey(values[key]) {
				return values[key], true
			}
		}
	}
	return nil, false
}

// leaves gives the plain values of a body by their own names, the outermost of a name first.
func leaves(body any) map[string]any {
	found := map[string]any{}
	object, _ := body.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		maps.Copy(found, leaves(object[key]))
	}
	for key, member := range object {
		if isKey(member) {
			found[key] = member
		}
	}
	return found
}
