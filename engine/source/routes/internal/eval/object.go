package eval

import "slices"

// Object is an object, a dict, a Map, an instance, a module's exports or a scope's variables.
type Object struct {
	// Class is set for an instance.
	Class *Class

	keys   []string
	values []Value
	// index is made once there are too many keys to search.
	index map[string]int
	// open says that it may have keys that are not known.
	open bool
	// missing supplies what it does not hold itself.
	missing func(name string) (Value, bool)
	// inner is what the constructor of an outside base class made, or the Host that it is a copy of.
	inner Value
	// born is the step at which it was made.
	born int
}

// lazy is a value that is looked up when it is read, as an import is.
type lazy struct {
	read func() Value
	busy bool
}

func (m *Machine) newObject() *Object { return &Object{born: m.steps} }

// ObjectOf makes an object of the given properties.
func ObjectOf(names []string, values ...Value) *Object {
	o := &Object{open: true}
	for i, name := range names {
		o.set(name, values[i])
	}
	return o
}

// Keys lists the known keys in the order in which they were set. It works on nil.
func (o *Object) Keys() []string {
	if o == nil {
		return nil
	}
	return o.keys
}

// Get gives one of the object's own properties: Nothing when it surely has none. It works on nil.
func (o *Object) Get(name string) Value {
	if o == nil {
		return Nothing{}
	}
	if v, ok := o.lookup(name); ok || o.open {
		return v
	}
	return Nothing{}
}

// Has says whether the object is known to have a property. It works on nil.
func (o *Object) Has(name string) bool { return o != nil && o.position(name) >= 0 }

func (o *Object) position(name string) int {
	if o.index == nil {
		return slices.Index(o.keys, name)
	}
	if i, ok := o.index[name]; ok {
		return i
	}
	return -1
}

func (o *Object) lookup(name string) (Value, bool) {
	i := o.position(name)
	if i < 0 {
		if o.missing != nil {
			return o.missing(name)
		}
		return nil, false
	}
	link, isLazy := o.values[i].(*lazy)
	if !isLazy {
		return o.values[i], true
	}
	if link.busy {
		return nil, true
	}
	link.busy = true
	defer func() { link.busy = false }()
	return link.read(), true
}

func (o *Object) set(name string, v Value) {
	if i := o.position(name); i >= 0 {
		o.values[i] = v
		return
	}
	o.keys, o.values = append(o.keys, name), append(o.values, v)
	const searchable = 16
	if o.index == nil && len(o.keys) > searchable {
		o.index = map[string]int{}
		for i, key := range o.keys {
			o.index[key] = i
		}
	}
	if o.index != nil {
		o.index[name] = len(o.keys) - 1
	}
}

// spread copies another value's properties in.
func (o *Object) spread(from Value) {
	if host, ok := from.(Copied); ok {
		for i, key := range o.keys {
			o.values[i] = host.Get(key)
		}
		o.inner = host
	}
	other, ok := from.(*Object)
	if !ok {
		o.open = o.open || from != (Nothing{})
		return
	}
	o.open = o.open || other.open
	for _, key := range other.keys {
		o.set(key, other.Get(key))
	}
}

func (o *Object) entries(item func(key string, v Value) Value) *List {
	list := &List{}
	for _, key := range o.keys {
		list.Items = append(list.Items, item(key, o.Get(key)))
	}
	if o.open {
		list.Items = append(list.Items, nil)
	}
	return list
}

// view gives an object's "keys", its "values", or else its pairs.
func (o *Object) view(which string) *List {
	return o.entries(func(key string, v Value) Value {
		switch which {
		case "keys":
			return Text{S: key}
		case "values":
			return v
		}
		return &List{[]Value{Text{S: key}, v}}
	})
}

// Inner gives the Host that an instance's outside base class made, or else the value itself.
func Inner(v Value) Value {
	if o, ok := v.(*Object); ok {
		if host, ok := o.inner.(Host); ok {
			return host
		}
	}
	return v
}

// objectMethod answers the methods of a dict and of a Map.
func (m *Machine) objectMethod(o *Object, method string, c *Call) Value {
	key, known := StringOf(c.Arg(0))
	switch method {
	case "keys", "values", "items", "entries":
		return o.view(method)
	case "forEach":
		m.each(o.view("entries"), func(pair Value, _ int) bool {
			m.Call(c.Arg(0), &Call{Node: c.Node, Args: []Value{m.Get(pair, "1"), m.Get(pair, "0")}})
			return true
		})
	case "get", "pop", "setdefault":
		v := m.index(o, c.Arg(0))
		switch v.(type) {
		case Nothing:
			v = c.Arg(1)
		case nil:
			v = guess(c.Arg(1))
		}
		if known && method == "setdefault" {
			o.set(key, v)
		}
		return v
	case "set":
		m.setIndex(o, c.Arg(0), c.Arg(1))
		return o
	case "has", "hasOwnProperty":
		return m.contains(o, c.Arg(0))
	case "update":
		o.spread(c.Arg(0))
		o.spread(c.named())
	case "copy":
		return o
	}
	return nil
}
