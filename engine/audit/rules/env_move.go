package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"reprobe/engine/audit/rules/internal/flow"
	"reprobe/engine/source/syntax"
)

// moveToEnvironment makes a string, or the secret part of it, be read from the environment.
func (d *draft) moveToEnvironment(literal syntax.Node, secret, wanted string) {
	value, _ := literal.Literal()
	if !strings.Contains(value, " ") || strings.Contains(value, "\n") || !strings.Contains(value, secret) {
		// A URL or a key is a setting as a whole; of "Bearer xyz", only a part is.
		secret = value
	}
	if fallback := literal.Parent(); fallback.IsFallback() && literal.FieldName() == "right" && d.code.FromEnvironment(fallback.Field("left")) {
		key := flow.Name(fallback.Field("left"))
		d.splice(literal.File().Path, fallback.Field("left").End(), fallback.End(), written(literal.File(), "«!»"))
		if key == strings.ToUpper(key) && key != "" {
			d.needEnv(envKey{name: key, was: secret})
		}
		d.assume("%s is set in the environment, since the value to fall back on is gone.", key)
		return
	}
	key := d.freshKey(wanted, secret)
	read := written(literal.File(), "process.env.%s«!»", key)
	if secret != value {
		before, after, _ := strings.Cut(value, secret)
		escape := strings.NewReplacer(`\`, `\\`, "`", "\\`", "${", `\${`).Replace
		read = fmt.Sprintf("`%s${process.env.%s}%s`", escape(before), key, escape(after))
	}
	d.replace(literal, read)
	d.needEnv(envKey{name: key, was: secret})
	d.assume("%s is set in the environment before the app starts, to a new value if the old one was ever pushed.", key)
}

// freshKey gives one key to each value, and none that the app already reads.
func (d *draft) freshKey(wanted, value string) string {
	taken := map[string]bool{}
	for _, key := range d.env {
		if key.was == value && (value != "" || key.name == wanted) {
			return key.name
		}
		taken[key.name] = true
	}
	for _, read := range d.code.EnvReads() {
		taken[read.Key] = true
	}
	key := wanted
	for n := 2; taken[key]; n++ {
		key = fmt.Sprintf("%s_%d", wanted, n)
	}
	return key
}

// keyNameFor names a key after what holds the value: STRIPE_KEY for stripeKey.
func keyNameFor(literal syntax.Node) string {
	holder := literal.Ancestor("variable_declarator", "pair", "assignment_expression", "call_expression", "new_expression")
	name := cmp.Or(holder.Field("key").Key(), flow.Name(holder.Field("name")), flow.Name(holder.Field("left")))
	if holder.IsCall() {
		name = cmp.Or(flow.Name(holder.Receiver()), flow.Name(holder.Callee()), "app") + "Secret"
	} else if slices.Contains([]string{"secret", "key", "token", "password", "pass"}, name) {
		owner := holder.Ancestor("variable_declarator", "pair", "call_expression", "new_expression")
		name = cmp.Or(owner.Field("key").Key(), flow.Name(owner.Field("name")), flow.Name(owner.Callee()), "app") + "_" + name
	}
	var key strings.Builder
	var last rune
	for _, r := range cmp.Or(name, "appSecret") {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && (!unicode.IsDigit(r) || last == 0) {
			r = '_'
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToUpper(r))
		last = r
	}
	return key.String()
}
