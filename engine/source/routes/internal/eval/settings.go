package eval

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/envfile"
	"reprobe/engine/textfile"
)

// pathSetting matches a line of an env file that may be part of a route's path,
// and nothing that may be a secret.
var pathSetting = regexp.MustCompile(
	`(?m)^(?:export +)?(\w*(?:PREFIX|BASE_?PATH|ROOT_PATH|API_(?:VERSION|PATH|ROOT|BASE|URL|V\d_STR)))\s*=\s*["']?(/[\w/.-]{0,60}|api[\w/.-]{0,20}|v?\d{1,2})["']?\s*(?:#.*)?$`,
)

// setting gives what the app's env file says of a variable, as a guess, or nil.
func (m *Machine) setting(name string) Value {
	if m.dotenv == nil {
		m.dotenv = map[string]string{}
		for _, file := range append([]string{".env"}, envfile.ExamplesIn(filepath.Join(m.project.Root(), m.dir))...) {
			if content, err := m.project.Read(path.Join(m.dir, file)); err == nil {
				for _, line := range pathSetting.FindAllStringSubmatch(textfile.Decode(content), -1) {
					m.dotenv[line[1]] = line[2]
				}
				break
			}
		}
	}
	if value, ok := m.dotenv[name]; ok {
		return Text{value, true}
	}
	return nil
}

// Setting guesses at an environment variable, from the env file or else from its default. It may give nil.
func (m *Machine) Setting(name string, fallback Value) Value {
	if v := m.setting(name); v != nil {
		return v
	}
	if text, ok := fallback.(Text); ok {
		return guess(text)
	}
	return nil
}

// nodeConfig looks a dotted key up as the package config does, in the app's config/default file.
func (m *Machine) nodeConfig(key string) Value {
	file := m.project.Script(path.Join(m.dir, "config/default"))
	if file == "" {
		return nil
	}
	v := DefaultOf(m.Module(file))
	for word := range strings.SplitSeq(key, ".") {
		v = m.Get(v, word)
	}
	return guess(v)
}

// readSettings makes guesses of a pydantic settings object's fields, which the environment overrides.
func (m *Machine) readSettings(instance *Object) {
	for _, class := range slices.Backward(instance.Class.Lineage()) {
		for _, name := range class.members.keys {
			v := class.members.Get(name)
			if field, ok := v.(*Outside); ok && field.Last() == "Field" && field.Call != nil {
				v = field.Call.Arg(0, "default")
			}
			if _, isMethod := v.(*Function); !isMethod {
				instance.set(name, either(m.setting(strings.ToUpper(name)), guess(v)))
			}
		}
	}
}

func (m *Machine) readJSON(file string) Value {
	const largest = 256 << 10 // more is data, not settings
	var document any
	content, err := m.project.Read(file)
	if err != nil || len(content) > largest || json.Unmarshal([]byte(textfile.Decode(content)), &document) != nil {
		return nil
	}
	return fromJSON(document)
}

func fromJSON(document any) Value {
	switch document := document.(type) {
	case string:
		return Text{S: document}
	case float64:
		return Number(document)
	case bool:
		return Bool(document)
	case []any:
		list := &List{}
		for _, item := range document {
			list.Items = append(list.Items, fromJSON(item))
		}
		return list
	case map[string]any:
		object := &Object{}
		for _, key := range slices.Sorted(maps.Keys(document)) {
			object.set(key, fromJSON(document[key]))
		}
		return object
	}
	return Nothing{}
}
