// Package envfile knows the names under which an app keeps an example of its .env.
package envfile

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

const exampleWord = `(?:example|sample|template|dist|defaults?|tpl)`

var (
	// exampleName takes the variant, which may stand on either side of the word.
	exampleName = regexp.MustCompile(
		`(?i)^[._]?(?:dot)?env(?:[._-](\w+))?[._-]` + exampleWord + `(?:[._-]([\w-]+))?$|^\.?` + exampleWord + `[._-]env$`,
	)
	// otherKinds end the names of code and documents.
	otherKinds = []string{"js", "cjs", "mjs", "ts", "py", "json", "yml", "yaml", "toml", "md", "sh"}
)

// IsExample reports whether a file of this name is an example of a .env.
func IsExample(name string) bool {
	return exampleName.MatchString(name) && !slices.Contains(otherKinds, name[strings.LastIndexByte(name, '.')+1:])
}

// Variant gives "relational" for env-example-relational, and "" for an example that is for every use.
func Variant(name string) string {
	if match := exampleName.FindStringSubmatch(name); match != nil {
		return strings.ToLower(match[1] + match[2])
	}
	return ""
}

// ExamplesIn names the examples in a folder, the best for a developer's machine first.
func ExamplesIn(dir string) (examples []string) {
	rank := func(name string) int {
		switch variant := Variant(name); {
		case name == ".env.example":
			return 0
		case variant == "":
			return 1
		case variant == "local" || strings.HasPrefix(variant, "dev"):
			return 2
		case strings.HasPrefix(variant, "prod") || strings.HasPrefix(variant, "test") || variant == "staging" || variant == "ci":
			return 4
		default:
			return 3
		}
	}
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none.
	for _, entry := range entries {
		if !entry.IsDir() && IsExample(entry.Name()) {
			examples = append(examples, entry.Name())
		}
	}
	slices.SortStableFunc(examples, func(a, b string) int { return rank(a) - rank(b) })
	return examples
}
