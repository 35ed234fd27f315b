package engine

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

const (
	mask = "***"
	// A shorter value stands in too much else to be masked, and guards nothing.
	shortestSecret = 4
)

// censor makes text fit to leave the run: without secrets, the throwaway copy's path, NUL or invalid UTF-8.
type censor struct{ replacer *strings.Replacer }

func newCensor(secrets []string, root string) censor {
	var spellings []string
	for _, secret := range secrets {
		// Output is masked line by line, and a request holds its values escaped.
		spellings = append(append(spellings, strings.Split(secret, "\n")...), url.QueryEscape(secret), url.PathEscape(secret))
	}
	spellings = slices.DeleteFunc(spellings, func(s string) bool { return len(s) < shortestSecret })
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := []string{"\x00", "\uFFFD"}
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, mask)
	}
	if root != "" {
		pairs = append(pairs, "file://"+root+"/", "", root+"/", "", root, ".")
	}
	return censor{strings.NewReplacer(pairs...)}
}

func (c censor) text(text string) string {
	return strings.ToValidUTF8(c.replacer.Replace(text), "\uFFFD")
}

// verbatimFields are worthless once changed: a patch would not apply, nor an id match.
var verbatimFields = []string{"Patch", "Fingerprint", "ID", "Commit", "Method"}

// censored gives a deep copy with every plain string censored, so that no field added later is forgotten.
func censored[T any](c censor, value T) T {
	c.rewrite(reflect.ValueOf(&value).Elem())
	return value
}

func (c censor) rewrite(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(c.text(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if !slices.Contains(verbatimFields, v.Type().Field(i).Name) {
				c.rewrite(v.Field(i))
			}
		}
	case v.Kind() == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		c.rewrite(copied.Elem())
		v.Set(copied)
	case v.Kind() == reflect.Slice && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			c.rewrite(v.Index(i))
		}
	case v.Type() == reflect.TypeFor[map[string]string]() && v.Len() > 0:
		copied := map[string]string{}
		for key, text := range v.Interface().(map[string]string) {
			copied[key] = c.text(text)
		}
		v.Set(reflect.ValueOf(copied))
	}
}
