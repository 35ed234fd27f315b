package inputs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

var (
	creates = regexp.MustCompile(`^(create|build|insert|insertOne|save|values|bulkCreate|get_or_create|findOrCreate|model_validate|from_orm)$`)
	updates = regexp.MustCompile(`(?i)update|^(set|merge|upsert|preload|replaceOne)$`)
	finds   = regexp.MustCompile(`^(find|get|filter|exists|count|first|where)`)
)

// modelOf gives the model that an expression is, holds a record of, or is named after.
func (r *reader) modelOf(n syntax.Node, v value) *model {
	switch v := v.(type) {
	case *model:
		return v
	case class:
		return r.models().declaredBy[v.node]
	case *place, request, *list:
		return nil
	case *object:
		if !v.class.Exists() {
			return nil
		}
	}
	for range maxDepth {
		owner, name := n.Member()
		switch {
		case n.IsCall(): // db.insert(users), knex("users"), session.query(User)
			if m := r.models().named(cmp.Or(n.Argument(0).Key(), lastWord(n.Argument(0).Dotted()))); m != nil {
				return m
			}
			n, _ = n.Callee().Member()
		case name == "objects" || name == "query":
			n = owner
		default:
			return r.models().named(cmp.Or(name, n.Dotted()))
		}
	}
	return nil
}

// callStorage reads a call that hands some of the request to an ORM or to SQL.
func (r *reader) callStorage(ownerNode syntax.Node, owner value, name string, c *call) (v value, answered bool) {
	if !fromRequest(&list{c.all()}, 0) && !finds.MatchString(name) {
		return nil, false
	}
	if statement, args := statementOf(owner, c); statement != "" {
		r.runSQL(statement, args)
		return nil, false
	}
	m := r.modelOf(ownerNode, owner)
	if first, ok := c.arg(0).(class); ok && m == nil { // session.get(User, id)
		m = r.models().declaredBy[first.node]
	}
	if m == nil {
		return nil, false
	}
	for _, arg := range c.all() {
		options, _ := arg.(*object)
		p, isPlace := arg.(*place)
		isKey := isPlace && p.parent != nil && strings.HasSuffix(strings.ToLower(p.name), "id")
		switch {
		case isKey:
			r.hint(p, Shape{Refers: m.name})
		case creates.MatchString(name), updates.MatchString(name):
			r.store(m, prefer(prefer(options.get("data"), options.get("$set")), arg), creates.MatchString(name))
		case finds.MatchString(name):
			r.lookUpBy(m, prefer(options.get("where"), arg))
		}
		if callback, ok := arg.(*closure); ok {
			r.invoke(callback, &call{args: []value{nil, m}})
		}
	}
	return m, true
}

func (r *reader) lookUpBy(m *model, filter value) {
	for _, key := range []string{"id", "_id", "pk"} {
		if o, ok := filter.(*object); ok {
			if p, ok := o.get(key).(*place); ok {
				r.hint(p, Shape{Refers: m.name})
			}
		}
	}
}

// store takes in that a record, or the whole of a place, is written to a model.
func (r *reader) store(m *model, record value, isNew bool) {
	if m == nil || !r.recording {
		return
	}
	o, _ := record.(*object)
	if p, ok := record.(*place); ok && (p == r.body || p.parent != nil && cmp.Or(p.checked.Type, p.hinted.Type, Object) == Object) {
		o = &object{spread: []*place{p}}
	} else if o == nil {
		return
	}
	for _, key := range o.keys {
		if p, ok := o.values[key].(*place); ok && p.parent != nil && m.column(key) != nil {
			r.storeColumn(p, *m.column(key), isNew)
		}
	}
	for _, p := range o.spread {
		for _, column := range m.columns {
			setByCode := slices.ContainsFunc(o.keys, func(key string) bool { return m.column(key) != nil && m.column(key).Name == column.Name })
			if !setByCode && (!p.declared || p.known(column.Name) != nil) {
				r.storeColumn(r.see(p.field(column.Name)), column, isNew)
			}
		}
	}
}

func (r *reader) storeColumn(p *place, column Field, isNew bool) {
	p.stored = MergeShapes(p.stored, column.Shape)
	if isNew && column.Presence == Required {
		r.require(p)
	}
}

var (
	sqlVerb        = regexp.MustCompile(`(?is)^\s*(?:insert\s+(?:or\s+\w+\s+)?into|update|(?:select\s.*?|delete)\s+from)\s+` + sqlName)
	sqlInsert      = regexp.MustCompile(`(?is)^[^(]*?(?:\(([^)]*)\))?\s*values\s*\((.*)`)
	sqlPlaceholder = regexp.MustCompile(`\?|%s|\$\d+|[:@$]\w+|%\(\w+\)s`)
	sqlFrom        = regexp.MustCompile(`(?i)\bfrom\s+` + sqlName)
	sqlCompared    = regexp.MustCompile(sqlName + `\s*=\s*(?i:coalesce\s*\(\s*)?$`)
)

// statementOf finds the SQL of a call, which may have been prepared earlier, and the values that go with it.
func statementOf(owner value, c *call) (statement string, args []value) {
	if text, ok := c.arg(0).(string); ok && sqlVerb.MatchString(text) {
		statement, args = text, c.args[1:]
	} else if prepared, ok := owner.(*outside); ok && sqlVerb.MatchString(prepared.call.text(0)) {
		statement, args = prepared.call.text(0), c.args
	}
	if len(args) > 0 {
		if items, ok := args[0].(*list); ok {
			args = items.items
		}
	}
	return statement, args
}

// runSQL pairs each placeholder with its column and its value.
func (r *reader) runSQL(statement string, args []value) {
	m := r.models().named(sqlVerb.FindStringSubmatch(statement)[1])
	if m == nil || len(args) == 0 {
		return
	}
	verb := strings.ToLower(strings.Fields(statement)[0])
	inserted := insertedColumns(statement, m)
	written := &object{}
	for i, at := range sqlPlaceholder.FindAllStringIndex(statement, maxItems) {
		v := (&call{args: args}).arg(i)
		if name := strings.Trim(strings.TrimSuffix(statement[at[0]:at[1]], ")s"), "?%$:@("); isIndex(name) {
			position, _ := strconv.Atoi(name)
			v = (&call{args: args}).arg(position - 1)
		} else if name != "" && name != "s" {
			v = r.member(args[0], name)
		}
		before := statement[:at[0]]
		switch compared := sqlCompared.FindStringSubmatch(before); {
		case i < len(inserted):
			written.set(inserted[i], v)
		case compared == nil && strings.HasSuffix(strings.ToLower(strings.TrimSpace(before)), " set"):
			written.include(v)
		case compared != nil && strings.Contains(strings.ToLower(before), "where"):
			if p, ok := v.(*place); ok && strings.EqualFold(compared[1], "id") {
				r.hint(p, Shape{Refers: r.tableBefore(before, m)})
			}
		case compared != nil:
			written.set(compared[1], v)
		}
	}
	r.store(m, written, verb == "insert")
}

// tableBefore names the table that a WHERE is about, unless there are several.
func (r *reader) tableBefore(statement string, written *model) string {
	if strings.Contains(strings.ToLower(statement), " join ") {
		return ""
	}
	if from := sqlFrom.FindAllStringSubmatch(statement, -1); len(from) > 0 {
		return from[len(from)-1][1]
	}
	return written.name
}

// insertedColumns names the columns of an INSERT that are filled by a placeholder.
func insertedColumns(statement string, m *model) []string {
	match := sqlInsert.FindStringSubmatch(statement)
	if match == nil {
		return nil
	}
	names := m.order
	if match[1] != "" {
		names = strings.Split(match[1], ",")
	}
	var filled []string
	for i, item := range splitList(match[2]) {
		if i < len(names) && sqlPlaceholder.MatchString(item) {
			filled = append(filled, strings.Trim(names[i], "\"`[] \t\r\n"))
		}
	}
	return filled
}
