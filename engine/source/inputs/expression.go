package inputs

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

func (r *reader) eval(n syntax.Node, s *scope) value {
	if !n.Exists() || r.spent() || r.nesting > maxNesting {
		return nil
	}
	r.nesting++
	v := r.evalKind(n, s)
	r.nesting--
	if p, ok := v.(*place); ok {
		r.see(p)
	}
	return v
}

func (r *reader) evalKind(n syntax.Node, s *scope) value {
	switch {
	case n.Is("as_expression"):
		v := r.eval(n.Child(0), s)
		r.annotate(v, n.Child(1))
		return v
	case n.Unwrap() != n:
		return r.eval(n.Unwrap(), s)
	case n.IsCall():
		return r.evalCall(n, s)
	case n.IsFunction():
		return &closure{node: n, scope: s}
	case n.IsClass():
		return class{n}
	case n.IsString():
		return r.evalString(n, s)
	}
	switch n.Kind() {
	case "identifier", "shorthand_property_identifier", "type_identifier":
		return r.lookUp(n, s)
	case "this":
		return r.thisOf(n, s)
	case "member_expression", "attribute", "subscript_expression", "subscript":
		return r.evalMember(n, s)
	case "number", "integer", "float":
		if number, err := strconv.ParseFloat(strings.ReplaceAll(n.Text(), "_", ""), 64); err == nil {
			return number
		}
	case "true", "false":
		return n.Is("true")
	case "null", "undefined", "none":
		return null{}
	case "regex":
		return pattern(n.Field("pattern").Text())
	case "array", "list", "tuple", "set", "expression_list":
		return &list{r.evalItems(n.Children(), s)}
	case "object", "dictionary":
		return r.evalObject(n.Children(), s)
	case "enum_declaration":
		return r.evalEnum(n)
	case "list_comprehension", "set_comprehension", "generator_expression", "dictionary_comprehension":
		return r.evalComprehension(n, s)
	case "assignment_expression", "assignment", "named_expression":
		v := r.eval(cmp.Or(n.Field("right"), n.Field("value")), s)
		r.bind(n.Child(0), v, s, false)
		return v
	case "augmented_assignment_expression", "augmented_assignment":
		r.bind(n.Child(0), r.arithmetic(r.eval(n.Child(0), s), "+", r.eval(n.Field("right"), s)), s, false)
	case "program", "module":
	default:
		return r.evalOperator(n, s)
	}
	return nil
}

func (r *reader) evalString(n syntax.Node, s *scope) value {
	var text strings.Builder
	for _, part := range n.StringParts() {
		text.WriteString(part.Text)
		if part.Expression.Exists() {
			switch v := r.eval(part.Expression, s).(type) {
			case string:
				text.WriteString(v[:min(len(v), maxText)])
			case float64:
				text.WriteString(strconv.FormatFloat(v, 'f', -1, 64))
			default:
				return nil
			}
		}
	}
	return text.String()
}

func (r *reader) evalItems(nodes []syntax.Node, s *scope) []value {
	var items []value
	for _, n := range nodes[:min(len(nodes), maxItems)] {
		if n.Is("spread_element", "list_splat") {
			items = append(items, itemsOf(r.eval(n.Child(0), s))...)
		} else {
			items = append(items, r.eval(n, s))
		}
	}
	return items[:min(len(items), maxItems)]
}

// evalObject reads the entries of an object or a dict, or the keywords among a call's arguments.
func (r *reader) evalObject(entries []syntax.Node, s *scope) *object {
	o := &object{}
	for _, entry := range entries[:min(len(entries), maxItems)] {
		switch entry.Kind() {
		case "spread_element", "dictionary_splat":
			o.include(r.eval(entry.Child(0), s))
		case "pair":
			key := entry.Field("key").Key()
			if key == "" {
				key, _ = r.eval(entry.Field("key"), s).(string)
			}
			o.set(key, r.eval(entry.Field("value"), s))
		case "keyword_argument":
			o.set(entry.Field("name").Text(), r.eval(entry.Field("value"), s))
		case "shorthand_property_identifier":
			o.set(entry.Text(), r.eval(entry, s))
		case "method_definition":
			o.set(entry.Field("name").Key(), &closure{node: entry, scope: s, this: o})
		}
	}
	return o
}

// evalComprehension gives a list, or with a filter on the request the test that any item passes it.
func (r *reader) evalComprehension(n syntax.Node, s *scope) value {
	loop, filter := n.ChildOf("for_in_clause"), n.ChildOf("if_clause")
	items, entries := &list{}, &object{}
	var passes []value
	r.each(r.eval(loop.Field("right"), s), func(item value) {
		r.bind(loop.Field("left"), item, s, true)
		passes = append(passes, r.eval(filter.Child(0), s))
		r.guarded(nil, func() bool {
			if body := n.Field("body"); body.Is("pair") {
				entries.include(r.evalObject([]syntax.Node{body}, s))
			} else {
				items.items = append(items.items, r.eval(body, s))
			}
			return false
		})
	})
	switch {
	case n.Is("dictionary_comprehension"):
		return entries
	case filter.Exists():
		return anyOf(passes)
	}
	return items
}

func anyOf(values []value) value {
	if !fromRequest(&list{values}, 0) {
		return nil
	}
	t := testOf(values[0])
	for _, v := range values[1:] {
		t = t.or(testOf(v))
	}
	return t
}

func everyOf(values []value) value {
	negated := make([]value, len(values))
	for i, v := range values {
		negated[i] = negate(v)
	}
	return negate(anyOf(negated))
}

func (r *reader) lookUp(n syntax.Node, s *scope) value {
	binding := n.Declaration()
	if holder := s.holder(binding.Name); holder != nil {
		return holder.variables[binding.Name]
	}
	v := r.resolve(n)
	if v == nil && !binding.Exists() {
		return &outside{name: n.Text()}
	}
	return v
}

// resolve gives what a name or a member stands for in the project, or in a library.
func (r *reader) resolve(n syntax.Node) value {
	if pkg, name := r.project.Origin(n); (pkg == "flask" || pkg == "quart") && strings.HasPrefix(name+".", "request.") {
		var v value = request{}
		for _, word := range strings.Split(name, ".")[1:] {
			v = r.member(v, word)
		}
		return v
	} else if pkg != "" {
		var link *outside
		for word := range strings.SplitSeq(name, ".") {
			link = &outside{pkg: pkg, name: word, from: link}
		}
		return link
	}
	if definition := r.project.Resolve(n); definition != n {
		return r.global(definition)
	}
	return nil
}

// global evaluates an expression that lies outside the code that is running, once.
func (r *reader) global(n syntax.Node) value {
	v, known := r.globals[n]
	if !known {
		r.globals[n] = nil // It may be defined by itself.
		v = r.eval(n, newScope(nil, nil))
		r.globals[n] = v
	}
	return v
}

func (r *reader) thisOf(n syntax.Node, s *scope) value {
	for ; s != nil; s = s.outer {
		if s.this != nil {
			return s.this
		}
	}
	return &object{class: n.Ancestor("class_body").Parent()}
}

// memberParts is Node.Member with a computed key worked out. A number is given as its digits.
func (r *reader) memberParts(n syntax.Node, s *scope) (owner syntax.Node, name string) {
	owner, name = n.Member()
	if name == "" {
		switch key := r.eval(cmp.Or(n.Field("index"), n.Field("subscript")), s).(type) {
		case string:
			name = key
		case float64:
			name = strconv.Itoa(int(key))
		}
	}
	return owner, name
}

func (r *reader) evalMember(n syntax.Node, s *scope) value {
	ownerNode, name := r.memberParts(n, s)
	owner := r.eval(ownerNode, s)
	p, isPlace := owner.(*place)
	switch {
	case isPlace && n.Is("subscript") && n.Field("subscript").Is("slice"):
		return p
	case isPlace && n.Is("subscript") && name != "" && !isIndex(name):
		field := r.getField(p, "get", &call{args: []value{name}})
		if field, ok := field.(*place); ok {
			r.require(field) // Python raises KeyError.
		}
		return field
	case isPlace && name == "" && n.Field("index").Text() == "i":
		return p.item()
	case name == "":
		key := r.eval(cmp.Or(n.Field("index"), n.Field("subscript")), s)
		if t, ok := r.contains(owner, key).(*test); ok { // PRICES[size]
			r.consider(t)
			return t
		}
		return nil
	}
	if v := r.member(owner, name); v != nil || fromRequest(owner, 0) {
		return v
	}
	return r.resolve(n)
}

func isIndex(name string) bool {
	_, err := strconv.Atoi(name)
	return err == nil
}

func (r *reader) member(owner value, name string) value {
	switch owner := owner.(type) {
	case request:
		return r.requestMember(name)
	case *place:
		return r.placeMember(owner, name)
	case *test:
		if slices.Contains([]string{"length", "size"}, name) {
			return owner
		}
	case *list:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(owner.items) {
			return owner.items[i]
		}
	case *object:
		if v, has := owner.values[name]; has {
			return v
		} else if len(owner.spread) > 0 {
			return r.placeMember(owner.spread[0], name)
		}
		return r.classMember(owner.class, owner, name, 0)
	case class:
		if name == "choices" || name == "values" {
			return owner
		}
		return r.classMember(owner.node, nil, name, 0)
	case *outside:
		return &outside{pkg: owner.pkg, name: name, from: owner}
	case string:
		if name == "value" { // of an enum's member
			return owner
		}
	}
	return nil
}
