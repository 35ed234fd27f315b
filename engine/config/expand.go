package config

import (
	"regexp"
	"slices"
	"strings"
)

// reference matches ${NAME}, ${NAME:-default}, and either behind a second $.
var reference = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

func (d *decoder) text(n *node) string {
	return d.expand(n, d.handsOver)
}

// command leaves to the shell the variables that the run itself sets.
func (d *decoder) command(n *node) string {
	return d.expand(n, func(name string) bool {
		return name == "PORT" || d.root.Get("env").Get(name) != nil || d.handsOver(name)
	})
}

func (d *decoder) expand(n *node, keep func(name string) bool) string {
	return reference.ReplaceAllStringFunc(d.Text(n), func(written string) string {
		parts := reference.FindStringSubmatch(written)
		name, fallback := parts[1], parts[2]
		if strings.HasPrefix(written, "$$") {
			return written[1:]
		}
		if d.lookup == nil || keep(name) {
			return written
		}
		value, set := d.lookup(name)
		switch {
		case value == "" && fallback != "":
			return strings.TrimPrefix(fallback, ":-")
		case !set:
			d.Failf(n, "${%s} is not set; set it in the environment, or as a secret of the project", name)
		case value != "" && !slices.Contains(d.secrets, value):
			d.secrets = append(d.secrets, value)
		}
		return value
	})
}

// unexpanded says that text cannot be judged yet.
func (d *decoder) unexpanded(text string) bool {
	return d.lookup == nil && reference.MatchString(text)
}
