package config

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"reprobe/engine/textfile"
)

type node = textfile.Node

type decoder struct {
	textfile.Reader
	lookup  func(string) (string, bool)
	root    *node
	secrets []string
}

func decode(root *node, lookup func(string) (string, bool)) (Config, error) {
	d := &decoder{lookup: lookup, root: root}
	var c Config
	d.object(root, textfile.Fields{
		"dir":                 func(n *node) { c.Dir = d.localPath(n) },
		"install":             func(n *node) { c.Install = d.command(n) },
		"build":               func(n *node) { c.Build = d.command(n) },
		"setup":               func(n *node) { c.Setup = list(n, d.command) },
		"start":               func(n *node) { c.Start = d.command(n) },
		"env":                 func(n *node) { c.Env = d.env(n) },
		"services":            func(n *node) { c.Services = list(n, d.service) },
		"headers":             func(n *node) { c.Headers = d.headers(n) },
		"login":               func(n *node) { c.Login = d.login(n) },
		"actors":              func(n *node) { c.Actors = d.actors(n) },
		"readOnly":            func(n *node) { c.ReadOnly = d.Bool(n) },
		"network":             func(n *node) { c.Network.Open = d.network(n) },
		"allowHosts":          func(n *node) { c.Network.AllowHosts = list(n, d.host) },
		"stubs":               func(n *node) { c.Network.Stubs = d.stubs(n) },
		"params":              func(n *node) { c.Params = d.params(n) },
		"allow":               func(n *node) { c.Allow = list(n, d.pattern) },
		"exclude":             func(n *node) { c.Exclude = list(n, d.pattern) },
		"allowRemoteDatabase": func(n *node) { c.AllowRemoteDatabase = d.Bool(n) },
		"openapi":             func(n *node) { c.OpenAPI = strings.ReplaceAll(d.text(n), `\`, "/") },
		"waive":               func(n *node) { c.Waive = d.waivers(n) },
		"accept":              func(n *node) { c.Accept = d.accepted(n) },
		"timeouts": func(n *node) {
			d.object(n, textfile.Fields{
				"boot":    func(n *node) { c.Timeouts.Boot = d.duration(n) },
				"request": func(n *node) { c.Timeouts.Request = d.duration(n) },
				"probe":   func(n *node) { c.Timeouts.Probe = d.duration(n) },
			})
		},
	})
	if d.Err != nil {
		return Config{}, d.Err
	}
	c.Secrets = d.secrets
	return c, nil
}

// object takes a known key without a value as not set.
func (d *decoder) object(n *node, fields textfile.Fields) {
	for key, read := range fields {
		fields[key] = func(n *node) {
			if n.Kind != textfile.Null {
				read(n)
			}
		}
	}
	d.Object(n, fields)
}

func list(n *node, read func(*node) string) []string {
	var values []string
	for _, item := range textfile.Each(n) {
		if item.Kind != textfile.Null {
			values = append(values, read(item))
		}
	}
	return values
}

func (d *decoder) textMap(n *node) map[string]string {
	values := map[string]string{}
	for _, member := range d.Members(n) {
		values[member.Key] = ""
		if member.Kind != textfile.Null {
			values[member.Key] = d.text(member)
		}
	}
	return values
}

func (d *decoder) localPath(n *node) string {
	cleaned := path.Clean(strings.ReplaceAll(d.text(n), `\`, "/"))
	if !filepath.IsLocal(cleaned) {
		d.Failf(n, "%q must be a relative path inside the app's folder, not %s", n.Key, n.Text)
	}
	if cleaned == "." && n.Text == "" {
		return ""
	}
	return cleaned
}

func (d *decoder) env(n *node) map[string]string {
	members := d.Members(n)
	if len(members) > maxVariables {
		d.Failf(n, "env has %d variables, and may have at most %d", len(members), maxVariables)
		return nil
	}
	for _, member := range members {
		if member.Key == "" || strings.ContainsAny(member.Key, "= \x00") {
			d.Failf(member, "%q cannot be the name of an environment variable; write NAME: value", member.Key)
		}
	}
	env := d.textMap(n)
	for _, member := range members {
		if len(member.Key)+len(env[member.Key]) > maxVariableBytes {
			d.Failf(member, "a variable may have at most %d KB; put a longer value in a file", maxVariableBytes>>10)
		}
	}
	return env
}

func (d *decoder) headers(n *node) map[string]string {
	values := d.textMap(n)
	earlier := map[string]*node{}
	for _, member := range d.Members(n) {
		name := strings.ToLower(member.Key)
		if twin := earlier[name]; twin != nil && twin.File == member.File {
			d.Failf(member, "duplicate key %q; it is also on line %d", member.Key, twin.Line)
		} else if twin != nil {
			delete(values, twin.Key)
		}
		earlier[name] = member
		values[member.Key] = strings.TrimSpace(values[member.Key])
		if !httpguts.ValidHeaderFieldName(member.Key) || !httpguts.ValidHeaderFieldValue(values[member.Key]) {
			d.Failf(member, "%q cannot be sent as a header: its name or value holds a character that HTTP forbids", member.Key)
		}
	}
	return values
}

func (d *decoder) waivers(n *node) map[string]string {
	reasons := d.textMap(n)
	for _, member := range d.Members(n) {
		if strings.TrimSpace(reasons[member.Key]) == "" {
			d.Failf(member, "the waiver of %s needs a reason", member.Key)
		}
	}
	return reasons
}

func (d *decoder) route(n *node, text string) string {
	if !strings.HasPrefix(text, "/") || strings.HasPrefix(text, "//") {
		d.Failf(n, "%q must be a path of the app, beginning with one /", text)
	}
	return text
}

func (d *decoder) pattern(n *node) string {
	text := strings.TrimPrefix(d.text(n), "GET ")
	if path := writeMethod.ReplaceAllString(text, ""); !strings.HasPrefix(path, "*") && !d.unexpanded(path) {
		d.route(n, path)
	}
	return text
}

// writeMethod narrows a pattern to one method. GET does not, since it once stood for all that was sent.
var writeMethod = regexp.MustCompile(`^(POST|PUT|PATCH|DELETE) `)

func (d *decoder) params(n *node) map[string]map[string]string {
	values := map[string]map[string]string{}
	for _, member := range d.Members(n) {
		values[d.route(member, strings.TrimPrefix(member.Key, "GET "))] = d.textMap(member)
	}
	return values
}

func (d *decoder) jsonObject(n *node) map[string]any {
	object := map[string]any{}
	for _, member := range d.Members(n) {
		object[member.Key] = d.jsonValue(member)
	}
	return object
}

func (d *decoder) jsonValue(n *node) any {
	switch n.Kind {
	case textfile.String:
		return d.text(n)
	case textfile.Object:
		return d.jsonObject(n)
	case textfile.List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = d.jsonValue(item)
		}
		return items
	default:
		return n.Value()
	}
}

func (d *decoder) duration(n *node) time.Duration {
	text := strings.ReplaceAll(d.text(n), " ", "")
	if d.unexpanded(text) {
		return 0
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		d.Failf(n, "%q must be a length of time with its unit, such as 30s or 2m, not %s", n.Key, n.Text)
	}
	return duration
}
