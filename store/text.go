package store

import (
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"reprobe/engine/scenario"
	"reprobe/store/incident"
)

// storable replaces what Postgres cannot keep as text: NUL, and bytes that are not UTF-8.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// makeStorable applies storable to every string that value's exported fields lead to.
func makeStorable(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if clean := storable(value.String()); clean != value.String() && value.CanSet() {
			value.SetString(clean)
		}
	case reflect.Pointer:
		makeStorable(value.Elem())
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[scenario.Step]() && value.CanSet() {
			value.Set(reflect.ValueOf(incident.StorableStep(value.Interface().(scenario.Step))))
		}
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				makeStorable(value.Field(i))
			}
		}
	case reflect.Map:
		if texts, ok := value.Interface().(map[string]string); ok && value.CanSet() && texts != nil {
			clean := make(map[string]string, len(texts))
			for key, text := range texts {
				clean[storable(key)] = storable(text)
			}
			value.Set(reflect.ValueOf(clean))
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		for i := range value.Len() {
			makeStorable(value.Index(i))
		}
	}
}

// oneLine trims a short value that somebody typed, and refuses what cannot be one.
func oneLine(field, value string, limit int) (string, error) {
	value = strings.TrimSpace(value)
	switch {
	case value == "":
		return "", invalid(field, "The %s is missing.", field)
	case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return "", invalid(field, "The %s must be one line of plain text.", field)
	case utf8.RuneCountInString(value) > limit:
		return "", invalid(field, "The %s is longer than %d characters.", field, limit)
	}
	return value, nil
}
