package secret

import (
	"encoding/json"
	"reflect"
	"slices"

	"reprobe/engine/report"
	"reprobe/engine/scenario"
)

var (
	// verbatimFields are worthless once changed: a patch would not apply, nor an id match. A patch is written without secrets.
	verbatimFields = []string{"Patch", "Fingerprint", "ID", "Commit"}
	nameFields     = []string{
		"Route", "Path", "Method", "AlsoAt", "StatusOnly", "At", "File", "Function", "DeclaredAt", "Origin", "Dir", "Branch",
		"As", "Name", "Capture", "Strategy", "Language", "Frameworks", "Sandbox", "Addresses", "OutsideHosts", "BlockedHosts",
	}
	requestFields = []string{"Request", "Also", "Headers", "Curl"}
	// recheckKeys go back as the caller gave them, who knows its recheck by them.
	recheckKeys = []string{"Request", "Headers", "Steps", "Route"}
)

// Masked gives a deep copy of value that is fit to leave the run. It masks every
// exported field, so that none which is added later is forgotten.
func Masked[T any](m *Masker, value T) T {
	switch value := any(value).(type) {
	case *report.Report:
		if value != nil {
			m.learnRoutes(value.Routes...)
		}
	case report.Event:
		if value.Route != nil {
			m.learnRoutes(*value.Route)
		}
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	m.rewrite(reflect.ValueOf(&value).Elem(), inProse, "")
	return value
}

// learnRoutes leaves out what is only linked to, since a link's path may hold a value.
func (m *Masker) learnRoutes(routes ...report.Route) {
	var paths []string
	for _, route := range routes {
		if !slices.Equal(route.Sources, []report.Source{report.FromLink}) {
			paths = append(paths, route.Path)
		}
	}
	m.learnNames(nil, paths)
}

// rewrite replaces v, which stands under key in a map, with its masked copy.
func (m *Masker) rewrite(v reflect.Value, in place, key string) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(m.member(key, v.String(), in))
	case kind == reflect.Struct:
		m.rewriteFields(v, in)
	case kind == reflect.Array:
		for i := range v.Len() {
			m.rewrite(v.Index(i), in, key)
		}
	case v.IsZero():
	case kind == reflect.Pointer:
		v.Set(m.copyOf(v.Elem(), in, key).Addr())
	case kind == reflect.Interface:
		if text, isNumber := numberText(v.Interface()); isNumber && m.member(key, text, in) == Mask {
			v.Set(reflect.ValueOf(Mask))
		} else {
			v.Set(m.copyOf(v.Elem(), in, key))
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		text := string(v.Bytes())
		v.SetBytes([]byte(cover(text, m.find(text, in))))
	case kind == reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(items, v) {
			m.rewrite(items.Index(i), in, key)
		}
		v.Set(items)
	case kind == reflect.Map:
		members := reflect.MakeMapWithSize(v.Type(), v.Len())
		for name, member := range v.Seq2() {
			members.SetMapIndex(m.copyOf(name, inName, ""), m.copyOf(member, in, name.String()))
		}
		v.Set(members)
	}
}

func (m *Masker) copyOf(v reflect.Value, in place, key string) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	m.rewrite(copied, in, key)
	return copied
}

func (m *Masker) rewriteFields(v reflect.Value, in place) {
	isStep := v.Type() == reflect.TypeFor[scenario.Step]()
	if isStep || v.Type() == reflect.TypeFor[scenario.Actor]() {
		in = inStep
	}
	for i := range v.NumField() {
		switch field := v.Type().Field(i); {
		case !field.IsExported(), slices.Contains(verbatimFields, field.Name):
		case v.Type() == reflect.TypeFor[report.Recheck]() && slices.Contains(recheckKeys, field.Name):
		case slices.Contains(nameFields, field.Name) && (!isStep || field.Name != "Route"):
			m.rewrite(v.Field(i), inName, "")
		case slices.Contains(requestFields, field.Name) && in == inProse:
			m.rewrite(v.Field(i), inRequest, "")
		default:
			m.rewrite(v.Field(i), in, "")
		}
	}
}

// member also masks a common or short secret that is the whole value of a key such as "password".
func (m *Masker) member(key, text string, in place) string {
	if s := m.secrets[text]; s != nil && !s.guessed && in != inName && NamesCredential(key) {
		return Mask
	}
	return m.text(text, in)
}

func numberText(value any) (text string, isNumber bool) {
	switch value.(type) {
	case json.Number, float64, int, int64:
		return scenario.Text(value), true
	}
	return "", false
}
