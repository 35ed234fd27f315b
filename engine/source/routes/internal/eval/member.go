package eval

import (
	"strconv"
	"strings"

	"reprobe/engine/source/syntax"
)

// Get gives a value's property.
func (m *Machine) Get(v Value, name string) Value {
	switch v := v.(type) {
	case *Object:
		if v == nil {
			return Nothing{}
		}
		return m.property(v, name)
	case *Class:
		if name == "name" && !v.Node.File().IsPython() || name == "__name__" {
			return Text{S: v.Node.Field("name").Text()}
		}
		found, _ := v.member(name)
		return m.bound(found, v)
	case *Function:
		found, _ := v.properties.lookup(name)
		return found
	case *List:
		return v.get(name)
	case Text:
		if name == "value" || name == "href" || name == "pathname" {
			return v // a member of a Python enum, or a file's URL
		} else if name == "length" && isSettled(v) {
			return Number(len(v.S))
		}
	case *Outside:
		return m.outsideMember(v, name)
	case *choice:
		return v.through(func(entry Value) Value { return m.Get(entry, name) })
	case Host:
		return v.Get(name)
	case Nothing:
		return v
	}
	return nil
}

func (l *List) get(name string) Value {
	i, err := strconv.Atoi(name)
	switch {
	case name == "length" && (len(l.Items) == 0 || l.Items[len(l.Items)-1] != nil):
		return Number(len(l.Items))
	case err != nil || i < -len(l.Items):
		return nil
	case i < 0:
		return l.Items[len(l.Items)+i]
	case i < len(l.Items):
		return l.Items[i]
	case len(l.Items) > 0 && l.Items[len(l.Items)-1] == nil:
		return nil
	}
	return Nothing{}
}

func (m *Machine) property(o *Object, name string) Value {
	if v, ok := m.ownProperty(o, name); ok {
		return v
	}
	if o.Class == nil && !isHost(o) {
		return o.Get(name)
	}
	return m.Get(o.inner, name)
}

// ownProperty gives what an object or its class holds.
func (m *Machine) ownProperty(o *Object, name string) (Value, bool) {
	v, ok := o.lookup(name)
	if !ok && o.Class != nil {
		v, ok = o.Class.member(name)
	}
	return m.bound(v, o), ok
}

// bound ties a method to the object from which it was taken, and calls a getter.
func (m *Machine) bound(v, receiver Value) Value {
	function, ok := v.(*Function)
	if !ok || function.this != nil || !function.takesReceiver(receiver) {
		return v
	}
	method := *function
	method.this = receiver
	if function.Node.HasToken("get") || function.isDecorated("property", "cached_property") {
		return m.Call(&method, &Call{})
	}
	return &method
}

func (m *Machine) outsideMember(o *Outside, name string) Value {
	member := &Outside{Package: o.Package, Name: name, From: o}
	switch {
	case o.Is("process", "env"), o.Is("os", "environ"), strings.Contains(name, "_") && m.setting(name) != nil:
		if v := m.setting(name); v != nil {
			return v
		}
	case o.Call == nil && name == "default" && o.Name == "":
		return o
	case o.Call == nil && len(o.Name) < maxTextBytes:
		member.Name, member.From = strings.TrimPrefix(o.Name+"."+name, "."), o.From
	}
	return m.outside(member)
}

func (m *Machine) outside(name *Outside) Value {
	if v := m.hooks.Name(name); v != nil {
		return v
	}
	return name
}

// global gives a name that no scope holds.
func (m *Machine) global(n syntax.Node) Value {
	switch name, file := n.Text(), n.File(); name {
	case "undefined":
		return Nothing{}
	case "process":
		return &Outside{Package: name}
	case "__dirname":
		return importMeta(file).Get("dirname")
	case "__filename", "__file__":
		return importMeta(file).Get("filename")
	case "require":
		return m.requireFrom(file)
	default:
		return &Outside{Name: name}
	}
}

func (m *Machine) index(v, key Value) Value {
	if name, ok := StringOf(key); ok {
		return m.Get(v, name)
	}
	switch v := v.(type) {
	case *choice:
		return v.through(func(entry Value) Value { return m.index(entry, key) })
	case *Object:
		if compared, ok := key.(Compared); ok {
			return choose(v, compared)
		}
		return commonEntry(v)
	case *List:
		if m.pursuit != nil {
			return anyStep(v)
		}
	}
	return nil
}

// commonEntry guesses at configs[env]: the entry for development, which is how an app starts unless told.
func commonEntry(table *Object) Value {
	for _, name := range []string{"development", "dev", "default"} {
		if table.Has(name) {
			return table.Get(name)
		}
	}
	return nil
}

func (m *Machine) setIndex(target, key, v Value) {
	name, known := StringOf(key)
	switch target := target.(type) {
	case *Object:
		if known {
			m.write(target, name, v)
		} else {
			target.open = true
		}
	case *Class:
		m.setIndex(&target.members, key, v)
	case *Function:
		m.setIndex(target.properties, key, v)
	case Setter:
		target.Set(name, v)
	}
}
