package flow

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"reprobe/engine/source/syntax"
)

// settingsPackages give values that the environment sets or can override.
var settingsPackages = []string{"convict", "nconf", "env-var", "envalid", "env-schema", "getenv", "dotenv"}

// isEnvironment recognises process.env and import.meta.env, however they were imported.
func (c *Code) isEnvironment(n syntax.Node) bool {
	if object, name := n.Member(); name == "env" && (object.Text() == "process" || object.Text() == "import.meta") {
		return true
	}
	pkg, name := c.Origin(n)
	return pkg == "process" && name == "env"
}

// FromEnvironment says whether the environment has a part in a value.
func (c *Code) FromEnvironment(n syntax.Node) bool {
	return slices.ContainsFunc(c.Ingredients(n), func(ingredient syntax.Node) bool {
		if ingredient.IsCall() {
			ingredient = ingredient.Callee()
		}
		pkg, _ := c.Origin(ingredient)
		return c.isEnvironment(ingredient) || slices.Contains(settingsPackages, pkg) || pkg == "config" && c.ConfigFromEnvironment
	})
}

var keyName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)

// EnvKeysIn names the keys of the environment that a value seems to be made from.
func (c *Code) EnvKeysIn(n syntax.Node) (keys []string) {
	for _, ingredient := range c.Ingredients(n) {
		text, _ := ingredient.Literal()
		object, member := ingredient.Member()
		for _, name := range append([]string{text, Name(ingredient)}, ingredient.Declaration().Path...) {
			if keyName.MatchString(name) || name != "" && name == member && c.isEnvironment(c.Resolve(object)) {
				keys = append(keys, name)
			}
		}
	}
	return keys
}

// standsForEnvironment recognises a parameter that is given the whole environment, and a copy of it.
func (c *Code) standsForEnvironment(n syntax.Node) bool {
	if !n.Is("identifier") || n.Declaration().Kind != syntax.BoundParameter && !c.Resolve(n).ChildOf("spread_element").Exists() {
		return false
	}
	return slices.ContainsFunc(c.Ingredients(n), func(ingredient syntax.Node) bool {
		return c.isEnvironment(ingredient) && ingredient.FieldName() != "object"
	})
}

// EnvRead is one place where the code reads a key of the environment. Key is empty when it cannot be worked out.
type EnvRead struct {
	Key  string
	Node syntax.Node
}

// EnvReads lists the keys that the app reads: as members, by destructuring, or
// through a schema that it holds the whole environment against.
func (c *Code) EnvReads() []EnvRead {
	var reads []EnvRead
	for _, file := range c.Own {
		if !bytes.Contains(file.Source, []byte("env")) {
			continue
		}
		for n := range file.Root().Find("member_expression", "subscript_expression", "variable_declarator", "call_expression") {
			reads = append(reads, c.envReadsAt(n)...)
		}
	}
	return reads
}

func (c *Code) envReadsAt(n syntax.Node) []EnvRead {
	isEnv := func(n syntax.Node) bool {
		return (n.Is("identifier") || Name(n) == "env") && c.isEnvironment(c.Resolve(n))
	}
	switch object, key := n.Member(); {
	case object.Exists():
		written := n.FieldName() == "left" && n.Parent().Is("assignment_expression")
		if written || n.FieldName() == "function" {
			return nil
		}
		if !isEnv(object) && (!keyName.MatchString(key) || !c.standsForEnvironment(object) || c.Option(object, key).Exists()) {
			return nil
		}
		if key == "" {
			return c.computedReads(n.Field("index"))
		}
		return []EnvRead{{key, n}}
	case n.Is("variable_declarator") && n.Field("name").Is("object_pattern") && isEnv(n.Field("value").Unwrap()):
		return keysOf(n.Field("name"))
	case n.IsCall() && slices.Contains([]string{"cleanEnv", "parse", "safeParse", "validate"}, Name(n.Callee())) && isEnv(n.Argument(0)):
		for _, ingredient := range slices.Concat(c.Ingredients(n.Argument(1)), c.Ingredients(n.Receiver())) {
			if keys := keysOf(ingredient); len(keys) > 0 && keys[0].Key == strings.ToUpper(keys[0].Key) {
				return keys
			}
		}
	}
	return nil
}

// computedReads finds the keys behind env[name], such as those that callers pass to a helper.
func (c *Code) computedReads(index syntax.Node) []EnvRead {
	if key, ok := c.StringValue(index); ok {
		return []EnvRead{{key, index}}
	}
	var reads []EnvRead
	for _, literal := range c.Literals(index) {
		if key, ok := literal.Literal(); ok && index.Is("identifier") && key != strings.ToLower(key) && key == strings.ToUpper(key) {
			reads = append(reads, EnvRead{key, literal})
		}
	}
	listsAll := slices.ContainsFunc(c.Ingredients(index), c.isEnvironment)
	if len(reads) == 0 && !listsAll {
		return []EnvRead{{"", index}}
	}
	return reads
}

func keysOf(object syntax.Node) []EnvRead {
	if !object.Is("object", "object_pattern") {
		return nil
	}
	var reads []EnvRead
	for entry := range object.Each() {
		if key := entry.Key() + entry.Field("key").Key() + entry.Field("left").Key(); key != "" {
			reads = append(reads, EnvRead{key, entry})
		}
	}
	return reads
}

// OffInProduction says whether a node lies in a branch that production does not take.
func (c *Code) OffInProduction(n syntax.Node) bool {
	for at := n; at.Exists(); at = at.Parent() {
		field, parent := at.FieldName(), at.Parent()
		switch {
		case field == "consequence" && c.inProduction(parent.Field("condition"), 0) < 0,
			field == "alternative" && c.inProduction(parent.Field("condition"), 0) > 0,
			field == "right" && parent.HasToken("&&") && c.inProduction(parent.Field("left"), 0) < 0:
			return true
		}
	}
	return false
}

// inProduction is 1 for a condition that holds in production, -1 for one that does not, and otherwise 0.
func (c *Code) inProduction(condition syntax.Node, depth int) int {
	if depth > maxValueDepth {
		return 0
	}
	switch Name(condition) {
	case "isDev", "isDevelopment", "isTest", "DEV":
		return -1
	case "isProd", "isProduction", "PROD":
		return 1
	}
	n := c.Resolve(condition)
	left, right := n.Field("left"), n.Field("right")
	switch operator := n.Field("operator").Kind(); {
	case n.Is("true"):
		return 1
	case n.Is("false"):
		return -1
	case operator == "!":
		return -c.inProduction(n.Field("argument"), depth+1)
	case operator == "&&":
		return min(c.inProduction(left, depth+1), c.inProduction(right, depth+1))
	case operator == "||":
		return max(c.inProduction(left, depth+1), c.inProduction(right, depth+1))
	case operator == "===" || operator == "==":
		return c.mode(left, right) + c.mode(right, left)
	case operator == "!==" || operator == "!=":
		return -c.mode(left, right) - c.mode(right, left)
	}
	return 0
}

var (
	modes     = map[string]int{"production": 1, "prod": 1, "development": -1, "dev": -1, "test": -1, "testing": -1, "staging": -1, "local": -1}
	namesMode = regexp.MustCompile(`(?i)^(.*_)?(\w*env(ironment)?|mode|stage)$`)
)

// mode reads a name such as "production", if what it is compared with is the app's mode and not, say, a user's role.
func (c *Code) mode(name, subject syntax.Node) int {
	value, _ := c.StringValue(name)
	if modes[value] == 0 || strings.HasPrefix(subject.Dotted(), "req.") {
		return 0
	}
	source := c.Resolve(subject)
	for source.IsFallback() {
		source = source.Field("left").Unwrap()
	}
	key, _ := source.Argument(0).Literal() // As in app.get('env').
	if slices.ContainsFunc([]string{Name(subject), Name(source), Name(source.Receiver()), Name(source.Callee()), key}, namesMode.MatchString) {
		return modes[value]
	}
	return 0
}
