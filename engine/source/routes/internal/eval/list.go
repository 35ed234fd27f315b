package eval

import "slices"

func (m *Machine) listMethod(list *List, method string, c *Call) Value {
	switch method {
	case "push", "append", "add", "unshift":
		m.extend(list, c.Args)
	case "insert":
		m.extend(list, c.From(1))
	case "extend":
		m.extend(list, itemsOrOne(c.Arg(0)))
	case "concat":
		joined := &List{}
		for _, argument := range slices.Concat([]Value{list}, c.Args) {
			m.extend(joined, itemsOrOne(argument))
		}
		return joined
	case "slice":
		if from, to, ok := bounds(len(list.Items), c); ok {
			return &List{list.Items[from:to:to]}
		}
	case "pop", "shift", "at":
		return list.take(method, c)
	case "sort", "reverse", "values", "copy", "toSorted":
		m.visitCallbacks(c)
		return list
	case "flat":
		return &List{Items(list)}
	case "includes", "has":
		return m.contains(list, c.Arg(0))
	case "join":
		return joinItems(list, TextOf(c.Arg(0), c.Node.Argument(0)))
	case "keys", "entries":
		pairs := &List{}
		for i, item := range list.Items {
			if method == "keys" {
				pairs.Items = append(pairs.Items, Number(i))
			} else {
				pairs.Items = append(pairs.Items, &List{[]Value{Number(i), item}})
			}
		}
		return pairs
	case "reduce", "reduceRight":
		return m.reduce(slices.Clone(list.Items), method == "reduceRight", c)
	case "forEach", "map", "flatMap", "filter", "find", "some", "every", "findIndex":
		return m.visitItems(list, method, c)
	}
	return nil
}

func (m *Machine) reduce(items []Value, backward bool, c *Call) Value {
	if backward {
		slices.Reverse(items)
	}
	total := c.Arg(1)
	if len(c.Args) < 2 && len(items) > 0 {
		total, items = items[0], items[1:]
	}
	m.each(&List{items}, func(item Value, i int) bool {
		total = m.Call(c.Arg(0), c.with(total, item, Number(i)))
		return true
	})
	return total
}

func itemsOrOne(v Value) []Value {
	if list, ok := v.(*List); ok {
		return list.Items
	}
	return []Value{v}
}

func (m *Machine) extend(list *List, items []Value) {
	if m.steps += len(items); len(list.Items)+len(items) < maxItems {
		list.Items = append(list.Items, items...)
	}
}

func (l *List) take(method string, c *Call) Value {
	last := len(l.Items) - 1
	switch position, hasPosition := StringOf(c.Arg(0)); {
	case hasPosition:
		return l.get(position)
	case last < 0:
		return nil
	case method == "shift":
		defer func() { l.Items = l.Items[1:] }()
		return l.Items[0]
	}
	defer func() { l.Items = l.Items[:last:last] }()
	return l.Items[last]
}

func (m *Machine) visitItems(list *List, method string, c *Call) Value {
	results, found := &List{}, &choice{}
	var first Value
	m.each(list, func(item Value, i int) bool {
		result := m.Call(c.Arg(0), c.with(item, Number(i)))
		holds, known := truth(result)
		switch {
		case method == "map":
			results.Items = append(results.Items, result)
		case method == "flatMap":
			m.extend(results, itemsOrOne(result))
		case method == "find" && conditionOf(result) != unknownCondition:
			found.options = append(found.options, option{conditionOf(result), item})
		case method == "find" && known && holds:
			first = item
			return false
		case holds || !known:
			results.Items = append(results.Items, item)
		}
		return true
	})
	switch {
	case len(found.options) > 0:
		return found
	case method == "map" || method == "flatMap" || method == "filter":
		return results
	}
	return first
}
